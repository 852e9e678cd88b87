package org.nativebundle;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Needs Java 22 or later. */
class FfmTest extends Sandbox {
  private Command runSource(String file, Path bundle) {
    return java().with("-cp", Command.pathList(Build.SHIM, bundle), Build.SOURCE.resolve(file));
  }

  @Test
  void theExampleAdds() throws Exception {
    Path jar = pack("calc.jar", Build.BINARY.resolve("examples/calc/libcalc.so"));
    assertPrints(runSource("examples/java/ffm/Add.java", jar), "2 + 3 = 5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"load", "open"})
  void bothLookupsGetTheBundledCopyOverAnInstalledOne(String call) throws Exception {
    Path versionedOnly = folder.resolve("libdependency.so.1");
    Files.copy(Build.fixture("v1/libdependency.so.1"), versionedOnly);
    Path jar = pack("dependency.jar", versionedOnly);
    Command program = runSource("tests/java/ffm/Lookups.java", jar);
    assertPrints(program.with(call).env("LD_LIBRARY_PATH", Build.fixture("v2")), 1, 1);
    assertRootIsEmpty();
  }
}
