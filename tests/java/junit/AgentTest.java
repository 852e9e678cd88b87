package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class AgentTest extends Sandbox {
  /** The shim is not on the class path, and an installed libanswer would give 9. */
  private Command app(String items, Path... bundles) {
    return java()
        .with("-javaagent:" + Build.SHIM + items)
        .with("-Djava.library.path=" + Build.fixture("installed"))
        .with("-cp", Command.pathList(bundles) + ":" + Build.USER, "user.Steps");
  }

  private Path packEager() throws Exception {
    return pack("eager.jar", library("eager"), "-L", Build.fixture("v1"));
  }

  @Test
  void servesWrappersFromBundlesByNameAndByPath() throws Exception {
    Command app = app("=answer," + packEager(), packAnswer());
    assertPrints(app.with("library=answer", "value", "eager"), 1, 11);
    assertRootIsEmpty();
  }

  @Test
  void bindsTheMethodsOfAWrapperThatLoadsNothing() throws Exception {
    assertPrints(app("=answer", packAnswer()).with("value"), 1);
  }

  @Test
  void findsAClassWhoseMethodsLieFarFromTheOthers() throws Exception {
    String padding = String.join("", Collections.nCopies(2 << 20, "x"));
    String[] names = {
      "Java_absent_First_f", "a" + padding, "Java_user_Natives_extra", "b" + padding,
      "Java_absent_Last_f"
    };
    Path source =
        write("wide.c", "int " + String.join("(void) { return 7; }\nint ", names) + "(void) {}");
    Path library = folder.resolve("libwide.so");
    new Command("cc", "-shared", "-fPIC", "-s", source, "-o", library).output();
    Command.Result result = app("=" + pack("wide.jar", library)).with("extra").run();
    assertEquals("[7]", result.lines().toString());
    assertEquals("", result.err);
  }

  @Test
  void servesAnApplicationInALoaderOfItsOwn() throws Exception {
    Command app = app("=" + packAnswer() + "," + packEager());
    Command.Result result = app.with("in-child=library:answer,value,eager").run();
    assertEquals("[1, 11]", result.lines().toString());
    assertEquals("", result.err);
  }

  @Test
  void servesALoaderThatHasNoParent() throws Exception {
    assertPrints(app("=" + packAnswer()).with("isolated=library:answer,value"), 1);
    assertRootIsEmpty();
  }

  @Test
  void anotherReleaseOnTheClassPathIsNamed() throws Exception {
    String name = "org/nativebundle/NativeBundle.class";
    String bytes = new String(Zips.read(Build.SHIM).get(name), StandardCharsets.ISO_8859_1);
    byte[] older = bytes.replace("openBundle", "somethings").getBytes(StandardCharsets.ISO_8859_1);
    Path jar = Zips.write(folder.resolve("older.jar"), Collections.singletonMap(name, older));
    assertContains(app("=answer", jar, packAnswer()).failure(), "another release", jar);
  }

  @Test
  void aMistakeEndsTheProgramWithAMessage() throws Exception {
    assertContains(app("").failure(), "needs the name or the JAR of each bundle");
    assertContains(app("=absent").failure(), "cannot load bundle \"absent\"");
    assertContains(app("=" + folder.resolve("absent.jar")).failure(), "absent.jar", "cannot read");
    assertContains(app("=" + Build.USER).failure(), "it holds no bundle");
    assertRootIsEmpty();
  }
}
