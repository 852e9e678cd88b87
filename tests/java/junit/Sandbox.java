package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a folder and a root of its own, and the tools that most tests need. */
abstract class Sandbox {
  static final int JAVA =
      Integer.parseInt(System.getProperty("java.specification.version").replace("1.8", "8"));

  /** What a bundle leaves to the system, and what the JVM has loaded before it. */
  private static final String BASELINE =
      "(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|z|gcc_s|stdc\\+\\+))\\.so.*";

  Path folder;
  /** Where bundles are unpacked, in this JVM and in those that a test starts. */
  Path root;

  @BeforeEach
  void makeRoot(@TempDir Path temp) throws IOException {
    folder = temp.toRealPath();
    root = Files.createDirectory(folder.resolve("root"));
    System.setProperty("nativebundle.tmpdir", root.toString());
  }

  @AfterEach
  void clearSettings() {
    for (String setting : new String[] {"tmpdir", "cache", "variant", "log"}) {
      System.clearProperty("nativebundle." + setting);
    }
  }

  Path pack(String output, Object... arguments) throws Exception {
    Path file = folder.resolve(output);
    new Command(Build.NBPACK, "build", "-o", file).with(arguments).output();
    return file;
  }

  /** Packs the bundle "answer", whose dependency returns {@code value}, 1 or 2. */
  Path packAnswerAs(String output, int value, Object... more) throws Exception {
    Object[] inputs = {"--name", "answer", library("answer"), "-L", Build.fixture("v" + value)};
    return pack(output, concat(inputs, more));
  }

  static Object[] concat(Object[] first, Object... second) {
    return Stream.concat(Stream.of(first), Stream.of(second)).toArray();
  }

  Path packAnswer(Object... more) throws Exception {
    return packAnswerAs("answer.jar", 1, more);
  }

  /** Makes NAME.pem, and returns its public key. */
  String newKey(String name) throws Exception {
    Path key = folder.resolve(name + ".pem");
    new Command("openssl", "genpkey", "-algorithm", "ed25519", "-out", key).output();
    return String.join("\n", new Command("openssl", "pkey", "-in", key, "-pubout").output());
  }

  /** The extraction root or the cache that holds a bundle's directory. */
  static Path rootOf(Object directory) {
    return Paths.get(directory.toString()).getParent().getParent().getParent();
  }

  static Path library(String name) {
    return Build.fixture("lib/lib" + name + ".so");
  }

  Path write(String name, String... lines) throws IOException {
    byte[] text = (String.join("\n", lines) + "\n").getBytes(StandardCharsets.UTF_8);
    return Files.write(folder.resolve(name), text);
  }

  /** A new JVM of the kind that runs these tests, which has not been given native access. */
  Command bareJava(Path home) {
    return new Command(home.resolve("bin/java"), "-Xcheck:jni", "-XX:-UsePerfData")
        .with("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir=" + root);
  }

  Command bareJava() {
    return bareJava(Paths.get(System.getProperty("java.home")));
  }

  Command java() {
    return JAVA < 24 ? bareJava() : bareJava().with("--enable-native-access=ALL-UNNAMED");
  }

  /** Returns the JVM option under which a class of the JDK has a member renamed. */
  String patchJdk(String classFile, String from, String to) throws IOException {
    byte[] bytes = Zips.bytes(ClassLoader.getSystemResourceAsStream(classFile));
    String renamed = new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to);
    Path patch = folder.resolve("patch");
    Files.createDirectories(patch.resolve(classFile).getParent());
    Files.write(patch.resolve(classFile), renamed.getBytes(StandardCharsets.ISO_8859_1));
    return (JAVA == 8 ? "-Xbootclasspath/p:" : "--patch-module=java.base=") + patch;
  }

  /** A new JVM that runs user.Main, which prints the dependency's value and the directory. */
  Command runMain(Path bundle, Object... jvmOptions) {
    return java()
        .with(jvmOptions)
        .with("-cp", Command.pathList(Build.SHIM, Build.USER, bundle), "user.Main");
  }

  /** Has a JVM run user.Steps, which does what its arguments say. */
  static Command runSteps(Command java, Path bundle) {
    return java.with("-cp", Command.pathList(Build.SHIM, Build.USER, bundle), "user.Steps");
  }

  static void assertPrints(Command command, Object... lines) throws Exception {
    assertEquals(
        Stream.of(lines).map(Object::toString).collect(Collectors.toList()), command.output());
  }

  static Command jdkTool(String name) {
    return new Command(Build.JDK.resolve("bin").resolve(name), "-J-XX:TieredStopAtLevel=1");
  }

  static List<String> names(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.map(file -> file.getFileName().toString()).sorted().collect(Collectors.toList());
    }
  }

  /** The libraries that a program listed through programs.Maps. */
  static List<Path> mapped(List<String> lines) {
    return lines.stream()
        .filter(line -> line.startsWith("mapped "))
        .map(line -> Paths.get(line.substring("mapped ".length())))
        .collect(Collectors.toList());
  }

  /** Those of them that should have come from a bundle, and did not. */
  List<Path> systemCopies(List<String> lines) throws IOException {
    Path jdk = Paths.get(System.getProperty("java.home")).toRealPath();
    return mapped(lines).stream()
        .filter(path -> !path.startsWith(root) && !path.startsWith(jdk))
        .filter(path -> !path.getFileName().toString().matches(BASELINE))
        .collect(Collectors.toList());
  }

  void assertRootIsEmpty() throws IOException {
    assertEquals(Collections.emptyList(), names(root));
  }

  static void assertContains(String text, Object... parts) {
    for (Object part : parts) {
      assertTrue(text.contains(part.toString()), "no \"" + part + "\" in:\n" + text);
    }
  }

  static NativeBundleError assertFails(ErrorCode code, Executable call, Object... messageParts) {
    NativeBundleError error = assertThrows(NativeBundleError.class, call);
    assertEquals(code, error.code(), error.getMessage());
    assertContains(error.getMessage(), messageParts);
    return error;
  }

  void collectUntilRootIsEmpty() throws Exception {
    collectUntil("the root is empty", () -> names(root).isEmpty());
  }

  /** Collects garbage until a condition holds. The JVM unloads libraries some time after that. */
  static void collectUntil(String expectation, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
    for (long pause = 10; !condition.call(); pause = Math.min(2 * pause, 1000)) {
      assertTrue(System.nanoTime() < deadline, "never came true: " + expectation);
      System.gc();
      Thread.sleep(pause);
    }
  }
}
