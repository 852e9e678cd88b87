package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A build step has moved the classes with the native methods from user to uber. */
class ShadingTest extends Sandbox {
  private Command relocated(Path... more) throws Exception {
    Map<String, byte[]> entries = new LinkedHashMap<>();
    for (Map.Entry<String, byte[]> entry : Zips.read(Build.USER).entrySet()) {
      String bytes = new String(entry.getValue(), StandardCharsets.ISO_8859_1);
      entries.put(
          entry.getKey().replace("user/", "uber/"),
          bytes.replace("user/", "uber/").getBytes(StandardCharsets.ISO_8859_1));
    }
    Path jar = Zips.write(folder.resolve("uber.jar"), entries);
    return java().with("-cp", Command.pathList(Build.SHIM, jar) + ":" + Command.pathList(more));
  }

  @Test
  void theWarningNamesTheClassThatIsGone() throws Exception {
    Command steps = relocated(packAnswer()).with("uber.Steps");
    assertContains(
        steps.with("open=answer", "library=answer", "value").failure(),
        "methods in libanswer.so will not bind",
        "named for user.Natives, but its class loader has no such class",
        "exclude its package from the relocation");
  }

  @Test
  void theOriginalClassBesideItDoesNotHideTheCause() throws Exception {
    assertContains(
        relocated(packAnswer(), Build.USER).with("uber.Main").failure(),
        "named for user.Natives, but the class that loads it is uber.Natives");
  }

  @Test
  void librariesForTwoClassesOfOneNameAreNoCauseForAWarning() throws Exception {
    Command main = relocated(packAnswer(library("namesake")), Build.USER).with("user.Main");
    assertEquals("", main.run().err);
  }

  @Test
  void aJniOnLoadThatMissesItsClassIsExplained() throws Exception {
    assertContains(
        relocated(pack("hook.jar", library("hook"))).with("uber.Steps", "load=hook").failure(),
        "its JNI_OnLoad needs a class that is not there",
        "user/Natives",
        "relocation");
  }

  @Test
  void aLoadFromAnotherClassIsNoCauseForAWarning() throws Exception {
    assertEquals("", runSteps(java(), packAnswer()).with("load=answer", "value").run().err);
  }
}
