package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

class OptionsTest extends Sandbox {
  /** No host has the driver that the first variant asks for. */
  private Path packVariants() throws Exception {
    Path dependency = Build.fixture("v1/libdependency.so.1");
    String inputs = "inputs = ['" + library("answer") + "', '" + dependency + "']";
    Path config =
        write(
            "nbpack.toml",
            "name = 'answer'",
            "[[variant]]\nname = 'cuda'\nrequires = { cuda = '99.0' }", inputs,
            "[[variant]]\nname = 'fast'", inputs,
            "[[variant]]\nname = 'plain'", inputs);
    return pack("answer.jar", "-c", config);
  }

  @Test
  void trustedKeysRefuseWhatNoneOfThemSigned() throws Exception {
    Path jar = packAnswer();
    String ours = newKey("ours");
    String theirs = newKey("theirs");
    Options none = Options.defaults();
    App app = new App(jar);
    assertFails(ErrorCode.UNTRUSTED, () -> app.load(none.withTrustedKeys(ours)));
    assertFails(ErrorCode.INVALID_ARGUMENT, () -> app.load(none.withTrustedKeys()), "no key");
    assertRootIsEmpty();

    Path signed = Files.copy(jar, folder.resolve("signed.jar"));
    new Command(Build.NBPACK, "sign", signed, "--key", folder.resolve("ours.pem")).output();
    App other = new App(signed);
    assertFails(ErrorCode.UNTRUSTED, () -> other.load(none.withTrustedKeys(theirs)));
    other.load(none.withTrustedKeys(ours));
    other.load(none.withTrustedKeys(theirs, ours));
    assertEquals(1, other.call("value"));
    assertFails(ErrorCode.UNTRUSTED, () -> other.load(none.withTrustedKeys(theirs)), "already");

    app.load();
    assertFails(ErrorCode.UNTRUSTED, () -> app.load(none.withTrustedKeys(ours)), "already");
    assertFails(
        ErrorCode.INVALID_ARGUMENT, () -> app.load(none.withRefuseSystemCopies(true)), "already");
  }

  @Test
  void theCacheCheckAndMemoryComeFromCode() throws Exception {
    Path jar = packAnswer();
    Options stamped =
        Options.defaults().withCache(folder.resolve("cache")).withCacheCheck(CacheCheck.STAMP);
    NativeBundle bundle = NativeBundle.open(new App(jar).lookup(), "answer", stamped);
    assertTrue(Files.exists(bundle.directory().resolve(".nb-stamps")));
    assertFalse(bundle.report().inMemory());
    Options memory = Options.defaults().withMemory(MemoryMode.ALWAYS);
    assertTrue(NativeBundle.open(new App(jar).lookup(), "answer", memory).report().inMemory());
  }

  @Test
  void codeWinsOverAPropertyForTheRoot() throws Exception {
    Path other = Files.createDirectory(folder.resolve("other"));
    Path jar = packAnswer();
    assertEquals(root, rootOf(new App(jar).load().directory()));
    Options options = Options.defaults().withTmpdir(other);
    assertEquals(other, rootOf(new App(jar).load(options).directory()));
  }

  @Test
  void anOverrideComesFromCodeAPropertyOrTheEnvironment() throws Exception {
    Path jar = packAnswer(library("extra"));
    Path fresh = Files.createDirectory(folder.resolve("fresh"));
    Files.copy(library("answer"), fresh.resolve("libanswer.so"));
    Files.copy(library("extra"), fresh.resolve("libextra.so"));
    Files.copy(Build.fixture("v2/libdependency.so.1"), fresh.resolve("libdependency.so.1"));
    String setting = "answer=" + fresh;
    assertPrints(runMain(jar, "-Dnativebundle.override=" + setting).with("by-name"), 2, fresh);
    assertPrints(runMain(jar).env("NATIVEBUNDLE_OVERRIDE", setting), 2, fresh);
    Command off = runMain(jar, "-Dnativebundle.override=").env("NATIVEBUNDLE_OVERRIDE", setting);
    assertEquals("1", off.output().get(0));

    Options options = Options.defaults().withOverride(setting).withLog(LogLevel.OFF);
    NativeBundle bundle = NativeBundle.open(new App(jar).lookup(), "answer", options);
    assertEquals(fresh, bundle.directory());
    assertTrue(bundle.report().overridden());
    assertFalse(new App(jar).load().report().overridden());
  }

  @Test
  void aPropertyWinsOverTheEnvironment() throws Exception {
    Path fromProperty = Files.createDirectory(folder.resolve("property"));
    Path fromVariable = Files.createDirectory(folder.resolve("variable"));
    Path jar = packAnswer();
    assertEquals(fromVariable, rootOf(runMain(jar), fromVariable));
    assertEquals(
        fromProperty, rootOf(runMain(jar, "-Dnativebundle.tmpdir=" + fromProperty), fromVariable));
    assertEquals(root, rootOf(runMain(jar, "-Dnativebundle.tmpdir="), fromVariable));
  }

  private static Path rootOf(Command main, Path variable) throws Exception {
    return rootOf(main.env("NATIVEBUNDLE_TMPDIR", variable).output().get(1));
  }

  @Test
  void theCacheComesFromCodeOrAPropertyAndCanBeTurnedOff() throws Exception {
    Path jar = packAnswer();
    Options inCode = Options.defaults().withCache(folder.resolve("code"));
    System.setProperty("nativebundle.cache", folder.resolve("property").toString());
    assertTrue(new App(jar).load().directory().startsWith(folder.resolve("property")));
    assertTrue(new App(jar).load(inCode).directory().startsWith(folder.resolve("code")));
    NativeBundle off = new App(jar).load(inCode.withCache(Paths.get("")));
    assertEquals(root, rootOf(off.directory()));
    assertFalse(off.report().cached());
  }

  @Test
  void aVariantIsForcedInCodeOrByAProperty() throws Exception {
    Path jar = packVariants();
    assertEquals("fast", new App(jar).load().variant());
    System.setProperty("nativebundle.variant", "answer=plain");
    assertEquals("plain", new App(jar).load().variant());
    assertEquals("fast", new App(jar).load(Options.defaults().withVariant("fast")).variant());
  }

  @Test
  void theReportHasVariantsFilesAndTimings() throws Exception {
    NativeBundle bundle = new App(packVariants()).load();
    LoadReport report = bundle.report();
    assertEquals("fast", report.variant());
    assertEquals(Collections.singleton("cuda"), report.passedOver().keySet());
    assertContains(report.passedOver().get("cuda"), "CUDA");

    assertEquals(2, report.files().size());
    assertEquals("libdependency.so.1", report.files().get(0).name());
    assertFalse(report.files().get(0).jni());
    LoadReport.File jni = report.files().get(1);
    assertEquals(bundle.directory().resolve("libanswer.so"), jni.path());
    assertEquals(Files.size(jni.path()), jni.size());
    assertContains(new Command("sha256sum", jni.path()).output().get(0), jni.sha256() + " ");
    assertEquals(LoadReport.Role.ENTRY, jni.role());
    assertTrue(jni.jni() && jni.loaded());

    for (LoadReport.Stage stage : LoadReport.Stage.values()) {
      assertTrue(report.timings().get(stage).compareTo(Duration.ZERO) > 0, stage.name());
    }
    assertContains(report.toString(), "passed over cuda: ", "libanswer.so (entry, ", "unpack: ");
  }

  @Test
  void theLogGoesToTheApplicationsLogger() throws Exception {
    List<LogRecord> records = new ArrayList<>();
    Logger logger = Logger.getAnonymousLogger();
    logger.setLevel(Level.ALL);
    logger.setFilter(record -> !records.add(record));

    Options options =
        Options.defaults()
            .withLog(LogLevel.DEBUG)
            .withLogSink(
                (level, message) ->
                    logger.log(level == LogLevel.WARN ? Level.WARNING : Level.FINE, message));
    NativeBundle bundle = new App(packAnswer()).load(options);
    String directory = bundle.directory().toString();
    assertTrue(records.stream().anyMatch(record -> record.getMessage().contains(directory)));
  }

  @Test
  void theLogLevelComesFromCodeOrAProperty() throws Exception {
    Path jar = packAnswer();
    List<LogLevel> levels = new ArrayList<>();
    Options sink = Options.defaults().withLogSink((level, message) -> levels.add(level));
    System.setProperty("nativebundle.log", "debug");
    new App(jar).load(sink.withLog(LogLevel.OFF));
    assertEquals(Collections.emptyList(), levels);
    new App(jar).load(sink);
    assertTrue(levels.contains(LogLevel.DEBUG));
  }

  @Test
  void withoutASinkTheLogGoesToStandardError() throws Exception {
    assertContains(runMain(packAnswer(), "-Dnativebundle.log=debug").run().err, root);
  }

  @Test
  void anUnknownLogLevelGetsAWarning() throws Exception {
    Command.Result result = runMain(packAnswer(), "-Dnativebundle.log=loud").run();
    assertEquals(0, result.status);
    assertContains(result.err, "nativebundle.log is \"loud\"");
  }

  @Test
  void aSinkThatThrowsDoesNotFailTheLoad() throws Exception {
    App app = new App(packAnswer());
    List<String> messages = new ArrayList<>();
    LogSink broken =
        (level, message) -> {
          messages.add(message);
          throw new IllegalStateException("the logger is shut down");
        };
    app.load(Options.defaults().withLog(LogLevel.DEBUG).withLogSink(broken));
    assertFalse(messages.isEmpty());
    assertEquals(1, app.call("value"));
  }

  @Test
  void systemSearchFindsALibraryThatWasNotPacked() throws Exception {
    App app = new App(pack("answer.jar", library("elsewhere_user"), "--system", "libelsewhere.so"));
    assertFails(ErrorCode.NO_VARIANT, app::load, "libelsewhere.so");
    NativeBundle bundle = app.load(Options.defaults().withSystemSearch(Build.fixture("elsewhere")));
    assertTrue(bundle.report().files().get(0).loaded());
  }

  @Test
  void theJdksOwnLibrariesAreFound() throws Exception {
    Path jar = packAnswer(library("jdk_user"), "--system", "libinstrument.so");
    assertEquals("1", runMain(jar).output().get(0));
  }

  @Test
  void aHostsLibraryOfTheSameNameStaysTheHosts() throws Exception {
    String hosts = "path=" + Build.fixture("v2/libdependency.so.1");
    assertPrints(runSteps(java(), packAnswer()).with(hosts, "load-refusing=answer", "value"), 1);
  }

  @Test
  void aPreloadedCopyComesFirstUnlessThatIsRefused() throws Exception {
    Path jar = packAnswer();
    Path preloaded = Build.fixture("v2/libdependency.so.1");
    assertEquals("2", runMain(jar).env("LD_PRELOAD", preloaded).output().get(0));

    Command refusing = runSteps(java(), jar).with("load-refusing=answer");
    assertContains(refusing.env("LD_PRELOAD", preloaded).failure(), "NativeBundleError", preloaded);
  }
}
