package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A real process to run. */
final class Command {
  private static final int TIME_LIMIT_SECONDS = 600;

  private final ProcessBuilder builder = new ProcessBuilder(new ArrayList<>());

  Command(Object... words) {
    builder.environment().keySet().removeIf(name -> name.startsWith("NATIVEBUNDLE_"));
    with(words);
  }

  static String pathList(Path... paths) {
    return Stream.of(paths).map(Path::toString).collect(Collectors.joining(File.pathSeparator));
  }

  Command with(Object... words) {
    Stream.of(words).map(Object::toString).forEach(builder.command()::add);
    return this;
  }

  Command without(String word) {
    builder.command().remove(word);
    return this;
  }

  Command env(String name, Object value) {
    builder.environment().put(name, value.toString());
    return this;
  }

  Command in(Path folder) {
    builder.directory(folder.toFile());
    return this;
  }

  /** Runs shell code first, in the same process. It takes paths from the environment. */
  Command after(String script) {
    builder.command().addAll(0, Arrays.asList("sh", "-ec", script + "\nexec \"$@\"", "sh"));
    return this;
  }

  /** As {@link #after}, in a mount namespace that ends with the process. */
  Command afterMounting(String script) {
    after(script).builder.command().addAll(0, Arrays.asList("unshare", "-rm"));
    return this;
  }

  /** Requires success, with no complaint from -Xcheck:jni, and returns the lines of stdout. */
  List<String> output() throws IOException, InterruptedException {
    return run().lines();
  }

  /** Requires exit status 1, and returns stderr. */
  String failure() throws IOException, InterruptedException {
    Result result = run();
    assertEquals(1, result.status, result.toString());
    return result.err;
  }

  Result run() throws IOException, InterruptedException {
    Path out = Files.createTempFile("test", ".out");
    Path err = Files.createTempFile("test", ".err");
    Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      process.getOutputStream().close();
      assertTrue(process.waitFor(TIME_LIMIT_SECONDS, TimeUnit.SECONDS), "hung: " + this);
      return new Result(process.exitValue(), text(out), text(err));
    } finally {
      process.destroyForcibly();
      Files.delete(out);
      Files.delete(err);
    }
  }

  @Override
  public String toString() {
    return String.join(" ", builder.command());
  }

  private static String text(Path file) throws IOException {
    return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
  }

  /** How a process ended. */
  final class Result {
    final int status;
    final String out;
    final String err;

    Result(int status, String out, String err) {
      this.status = status;
      this.out = out;
      this.err = err;
    }

    /** As {@link #output}. */
    List<String> lines() {
      assertEquals(0, status, toString());
      // Java 8's own launcher earns a warning for each argument. Only those come with no stack.
      String own = out.replaceAll("WARNING in native method: .*\n(?!\tat )", "");
      assertFalse(own.contains("WARNING"), toString());
      return Arrays.asList(own.split("\n"));
    }

    @Override
    public String toString() {
      return Command.this + "\nstdout:\n" + out + "\nstderr:\n" + err;
    }
  }
}
