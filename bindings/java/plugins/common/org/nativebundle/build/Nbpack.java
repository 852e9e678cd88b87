package org.nativebundle.build;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Runs the nbpack that a plug-in carries, and passes its findings to the build tool's log. */
public final class Nbpack {
  private static final String OS = System.getProperty("os.name").toLowerCase(Locale.ROOT);
  private static final boolean WINDOWS = OS.startsWith("windows");

  private final Path project;
  private final Path work;
  private final Consumer<String> info;
  private final Consumer<String> warn;

  /**
   * Prepares to run nbpack in the folder {@code project}, with its scratch files in {@code work}.
   * Summaries and notes go to {@code info}, and warnings to {@code warn}.
   */
  public Nbpack(Path project, Path work, Consumer<String> info, Consumer<String> warn) {
    this.project = project;
    this.work = work;
    this.info = info;
    this.warn = warn;
  }

  /** Runs nbpack. If that fails, the exception's message holds its errors. */
  void run(List<String> arguments, boolean showSummary) throws IOException {
    Path scratch = Files.createTempDirectory(Files.createDirectories(work), "nbpack");
    try {
      List<String> command = new ArrayList<>();
      command.add(unpackInto(scratch).toString());
      arguments.forEach(argument -> command.add(WINDOWS ? quoted(argument) : argument));
      int status =
          await(
              new ProcessBuilder(command)
                  .directory(project.toFile())
                  .redirectOutput(scratch.resolve("out").toFile())
                  .redirectError(scratch.resolve("err").toFile()));
      String errors = logFindings(read(scratch.resolve("err")));
      if (status != 0) {
        throw new IOException(errors.isEmpty() ? "nbpack ended with status " + status : errors);
      }
      if (showSummary) {
        info.accept(read(scratch.resolve("out")));
      }
    } finally {
      remove(scratch);
    }
  }

  /** Deletes a folder, with retries, as Windows keeps a program locked briefly after it exits. */
  private static void remove(Path scratch) throws IOException {
    for (int attempt = 1; Files.exists(scratch); attempt++) {
      try {
        Folders.delete(scratch);
      } catch (IOException e) {
        if (!WINDOWS || attempt == 200) {
          throw e;
        }
        LockSupport.parkNanos(50_000_000);
      }
    }
  }

  static String read(Path file) throws IOException {
    return new String(Files.readAllBytes(file), StandardCharsets.UTF_8).trim();
  }

  /** Logs nbpack's notes and warnings, and returns its errors. */
  private String logFindings(String findings) {
    List<String> errors = new ArrayList<>();
    for (String finding : findings.split("(^|\n)nbpack: ")) {
      if (finding.startsWith("note: ")) {
        info.accept(finding);
      } else if (finding.startsWith("warning: ")) {
        warn.accept(finding.substring("warning: ".length()));
      } else if (!finding.isEmpty()) {
        errors.add(finding.replaceFirst("^error: ", ""));
      }
    }
    return String.join("\n", errors);
  }

  private static Path unpackInto(Path folder) throws IOException {
    String arch = System.getProperty("os.arch").replaceAll("amd64|x86_64", "x64");
    // Windows on arm64 runs x64 programs.
    String host =
        WINDOWS ? "win-x64" : OS.replace("mac os x", "osx") + "-" + arch.replace("aarch", "arm");
    Path program = folder.resolve(WINDOWS ? "nbpack.exe" : "nbpack");
    try (InputStream in = Nbpack.class.getResourceAsStream(host + "/" + program.getFileName())) {
      if (in == null) {
        throw new IOException("this plug-in carries no nbpack for " + host);
      }
      Files.copy(in, program);
    }
    program.toFile().setExecutable(true);
    return program;
  }

  private static int await(ProcessBuilder builder) throws IOException {
    Process process = null;
    try {
      // A process that another thread forked may still have the new program open for writing. The
      // start then fails with ETXTBSY, which is error 26.
      for (int attempt = 1; process == null; attempt++) {
        try {
          process = builder.start();
        } catch (IOException e) {
          if (attempt == 50 || !String.valueOf(e.getMessage()).matches(".*error(=|: )26.*")) {
            throw e;
          }
          Thread.sleep(20);
        }
      }
      return process.waitFor();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("the build was cancelled", e);
    } finally {
      if (process != null) {
        process.destroy();
      }
    }
  }

  /** Quotes an argument as Windows' C runtime reads it. The JDK does not escape inner quotes. */
  private static String quoted(String argument) {
    String escaped = argument.replaceAll("(\\\\*)\"", "$1$1\\\\\"");
    return '"' + escaped.replaceAll("(\\\\+)$", "$1$1") + '"';
  }
}
