package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;

import java.io.InputStream;
import java.net.Proxy;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test runs with the shim in Tomcat's own class loader, and with one in each web app. */
class TomcatTest extends Sandbox {
  private static final Logger TOMCAT_LOG = Logger.getLogger("org.apache");

  private Tomcat tomcat;

  @BeforeEach
  void startTomcat() throws Exception {
    TOMCAT_LOG.setLevel(Level.SEVERE);
    System.setProperty("catalina.home", folder.toString());
    tomcat = new Tomcat();
    tomcat.setBaseDir(folder.toString());
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", "127.0.0.1");
    tomcat.getHost();
    tomcat.start();
  }

  @AfterEach
  void stopTomcat() throws Exception {
    tomcat.stop();
    tomcat.destroy();
    tomcat = null;
    // The next test may bring another libdependency.
    collectUntil(
        "the web apps' libraries are unloaded",
        () ->
            Files.readAllLines(Paths.get("/proc/self/maps")).stream()
                .noneMatch(line -> line.contains("libdependency")));
  }

  private Path webApp(String name, Path bundle, boolean ownShim) throws Exception {
    Path lib = Files.createDirectories(folder.resolve(name + "/WEB-INF/lib"));
    for (Path jar : new Path[] {Build.USER, Build.fixture("webapp.jar"), bundle}) {
      Files.copy(jar, lib.resolve(jar.getFileName()));
    }
    if (ownShim) {
      Files.copy(Build.SHIM, lib.resolve("nativebundle.jar"));
    }
    return folder.resolve(name);
  }

  private void deploy(String path, Path webApp) {
    Context context = tomcat.addContext(path, webApp.toString());
    Tomcat.addServlet(context, "answer", "webapp.AnswerServlet").addMapping("/");
  }

  private void undeploy(String path) {
    tomcat.getHost().removeChild(tomcat.getHost().findChild(path));
  }

  private ClassLoader loaderOf(String path) {
    return ((Context) tomcat.getHost().findChild(path)).getLoader().getClassLoader();
  }

  private String get(String path) throws Exception {
    URL url = new URL("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + path + "/");
    try (InputStream in = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(Zips.bytes(in), StandardCharsets.UTF_8);
    }
  }

  @ParameterizedTest(name = "a shim in each: {0}, cache: {1}")
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void twoAppsShareABundleAndFiftyRedeploysLeaveNothing(boolean ownShim, boolean cache)
      throws Exception {
    System.setProperty("nativebundle.cache", cache ? folder.resolve("cache").toString() : "");
    Path app = webApp("app", packAnswer(), ownShim);
    deploy("/steady", app);
    assertEquals("value 1, call 1", get("/steady"));
    for (int round = 0; round <= 50; round++) {
      deploy("/changing", app);
      assertEquals("value 1, call 1", get("/changing"), "round " + round);
      undeploy("/changing");
    }
    int steady = cache ? 0 : 1;
    collectUntil("only the steady app has a directory", () -> names(root).size() == steady);
    assertEquals("value 1, call 2", get("/steady"));
  }

  @ParameterizedTest(name = "a shim in each: {0}")
  @ValueSource(booleans = {false, true})
  void anIsolatedRedeployRunsTheNewDependency(boolean ownShim) throws Exception {
    Path old = packAnswerAs("old.jar", 1, "--isolate");
    Path changed = packAnswerAs("new.jar", 2, "--isolate");
    assertEquals("value 2, call 1", redeploy(old, changed, ownShim));
  }

  @ParameterizedTest(name = "a shim in each: {0}")
  @ValueSource(booleans = {false, true})
  void aPlainRedeployRunsTheNewDependency(boolean ownShim) throws Exception {
    Path old = packAnswerAs("old.jar", 1);
    assertEquals("value 2, call 1", redeploy(old, packAnswerAs("new.jar", 2), ownShim));
  }

  /** Returns the new app's first answer, while the old one's loader has not been collected. */
  private String redeploy(Path oldBundle, Path newBundle, boolean ownShim) throws Exception {
    deploy("/app", webApp("old", oldBundle, ownShim));
    assertEquals("value 1, call 1", get("/app"));
    ClassLoader old = loaderOf("/app");
    undeploy("/app");
    deploy("/app", webApp("new", newBundle, ownShim));
    String answer = get("/app");
    assertNotSame(old, loaderOf("/app"));
    return answer;
  }
}
