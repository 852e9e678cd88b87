package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What a bundle declares with --env and --property. */
class DeclarationsTest extends Sandbox {
  private static final String DATA = "=${BUNDLE}/data";

  private Path packDeclaring() throws Exception {
    return packAnswer(
        library("variable"), "--env", "ANSWER_DATA" + DATA, "--property", "answer.data" + DATA);
  }

  private static List<String> report(Command command) throws Exception {
    return command
        .with("getenv=ANSWER_DATA", "load=answer", "variable", "getenv=ANSWER_DATA")
        .with("property=answer.data", "directory=answer")
        .output();
  }

  @Test
  void nativeAndJavaCodeSeeThem() throws Exception {
    List<String> lines = report(runSteps(java(), packDeclaring()));
    String data = lines.get(4) + "/data";
    assertEquals(Arrays.asList("null null", data, data + " " + data, data), lines.subList(0, 4));
  }

  @Test
  void theUsersValuesWin() throws Exception {
    Command java = java().with("-Danswer.data=mine").env("ANSWER_DATA", "own");
    List<String> lines = report(runSteps(java, packDeclaring()));
    assertEquals(Arrays.asList("own own", "own", "own own", "mine"), lines.subList(0, 4));
  }

  @Test
  void theUsersBytesReachAChildInAnyLocale() throws Exception {
    String script = "ANSWER_DATA=$(printf 'jos\\303\\251') LC_ALL=C \"$@\" | od -An -tx1";
    Command java =
        new Command("sh", "-c", script, "sh", System.getProperty("java.home") + "/bin/java")
            .with("-Djava.io.tmpdir=" + root);
    Command steps = runSteps(java, packDeclaring()).with("open=answer", "printenv=ANSWER_DATA");
    assertEquals("6a 6f 73 c3 a9 0a", steps.output().get(0).trim());
  }

  @Test
  void anIterationOverTheEnvironmentSurvivesAnOpen() throws Exception {
    Path jar = packAnswer("--env", "SET_MEANWHILE=yes");
    Iterator<String> names = System.getenv().keySet().iterator();
    App app = new App(jar);
    NativeBundle.open(app.lookup(), "answer", Options.defaults());
    assertNotNull(names.next());
    assertEquals("yes", System.getenv("SET_MEANWHILE"));
    assertEquals("yes", new ProcessBuilder().environment().get("SET_MEANWHILE"));
    app.lookup(); // keeps the loader, and so the bundle, until here
  }

  @Test
  void aCollectedLoaderHandsAPropertyBack() throws Exception {
    Path jar = packAnswer("--property", "handed.back=${BUNDLE}");
    NativeBundle kept = NativeBundle.open(new App(jar).lookup(), "answer");
    Path gone = NativeBundle.open(new App(jar).lookup(), "answer").directory();
    collectUntil("the second directory is gone", () -> !Files.exists(gone));
    assertEquals(kept.directory().toString(), System.getProperty("handed.back"));
  }

  @Test
  void twoBundlesThatDisagreeOnAPropertyAreRefusedUnlessTheUserSetsIt() throws Exception {
    Path answer = packAnswer("--property", "contested=one");
    Path same = pack("same.jar", library("extra"), "--property", "contested=one");
    Path other =
        pack("other.jar", library("extra"), "--property", "a=1", "--property", "contested=two");
    App app = new App(answer, same, other);
    app.load();
    NativeBundle.open(app.lookup(), "same");
    Executable openOther = () -> NativeBundle.open(app.lookup(), "other");
    assertFails(ErrorCode.CLASH, openOther, "\"other\" and \"same\"", "property contested");
    assertEquals("one", System.getProperty("contested"));
    assertNull(System.getProperty("a"));
    assertEquals(2, names(root).size());

    System.setProperty("contested", "mine");
    assertDoesNotThrow(openOther);
    assertEquals("mine", System.getProperty("contested"));
  }

  @Test
  void aJvmThatHidesItsEnvironmentIsRefusedUnlessTheUserSetsTheVariable() throws Exception {
    String patch = patchJdk("java/lang/ProcessEnvironment.class", "theUnmod", "ourUnmod");
    Path jar = packDeclaring();
    Command open = runSteps(java().with(patch), jar).with("open=answer", "getenv=ANSWER_DATA");
    assertContains(open.failure(), "Java code would not see", "ANSWER_DATA");
    assertRootIsEmpty();
    assertPrints(open.env("ANSWER_DATA", "own"), "own own");
  }

  @Test
  void aLaterLoaderReplacesThemAndTheyGoWithTheDirectory() throws Exception {
    Path jar = packDeclaring();
    App first = App.withItsOwnShim(jar);
    assertEquals(first.call("load") + "/data", System.getProperty("answer.data"));
    App second = new App(jar);
    String data = second.load().directory() + "/data";
    assertEquals(data, System.getProperty("answer.data"));
    assertEquals(data, System.getenv("ANSWER_DATA"));
    assertEquals(data, new Command("printenv", "ANSWER_DATA").output().get(0));

    first = null;
    second = null;
    collectUntilRootIsEmpty();
    assertNull(System.getProperty("answer.data"));
    assertNull(System.getenv("ANSWER_DATA"));
  }
}
