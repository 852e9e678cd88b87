package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class OpenCvTest extends Sandbox {
  /** Covers each packed file with /dev/null, in one call: mount needs some of them itself. */
  private static final String HIDE_ORIGINALS =
      "awk '/^ / { print $1 }' packed.d | xargs realpath | sort -u"
          + " | sed 's|.*|/dev/null & none bind|' > fstab\n"
          + "mount --all --fstab fstab\n"
          + "test ! -s /usr/lib/x86_64-linux-gnu/libopencv_core.so.406";

  @Test
  void debiansOpenCvRunsFromOneJarWithTheSystemsCopiesHidden() throws Exception {
    runFrom(pack("opencv.jar", library(), "--level=1", "--depfile", folder.resolve("packed.d")));
  }

  @Test
  void itRunsWithEveryLibraryIsolated() throws Exception {
    Path depfile = folder.resolve("packed.d");
    runFrom(pack("opencv.jar", library(), "--level=1", "--isolate", "--depfile", depfile));
  }

  private static Path library() {
    return Build.installed("/usr/lib/jni/libopencv_java460.so");
  }

  private void runFrom(Path jar) throws Exception {
    Path classes = Files.createDirectory(folder.resolve("classes"));
    Path wrapper = Build.installed("/usr/share/java/opencv.jar");
    String classPath =
        Command.pathList(Build.SHIM, jar, wrapper, Build.fixture("programs.jar"), classes);
    Path source = Build.SOURCE.resolve("tests/java/opencv/CountWithOpenCv.java");
    jdkTool("javac")
        .with("-Xlint:all,-path", "-Werror", "-sourcepath", classes) // not the sources in its JAR
        .with("-cp", classPath, "-d", classes, source)
        .output();

    Command program = java().with("-cp", classPath, "programs.CountWithOpenCv");
    List<String> lines = program.in(folder).afterMounting(HIDE_ORIGINALS).output();
    assertEquals("9", lines.get(0));
    Path directory = Paths.get(lines.get(1));
    List<Path> mapped = mapped(lines);

    long bundled = lines.stream().filter(line -> line.startsWith("bundled ")).count();
    assertTrue(bundled > 200, "only " + bundled + " files were packed");
    assertEquals(bundled, mapped.stream().filter(path -> path.startsWith(directory)).count());
    assertEquals(Collections.emptyList(), systemCopies(lines));
    assertRootIsEmpty();
  }
}
