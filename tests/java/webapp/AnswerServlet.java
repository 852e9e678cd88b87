package webapp;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import user.Natives;

/** Answers with the results of two native methods, or with why they cannot be loaded. */
public final class AnswerServlet extends HttpServlet {
  private static final long serialVersionUID = 1L;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    try {
      Natives.load();
      response.getWriter().print("value " + Natives.value() + ", call " + Natives.count());
    } catch (UnsatisfiedLinkError e) {
      response.getWriter().print(e);
    }
  }
}
