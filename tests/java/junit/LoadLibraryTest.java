package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A wrapper's own System.loadLibrary. The bundled libanswer gives 1, and the installed one 9. */
class LoadLibraryTest extends Sandbox {
  private static final Path INSTALLED = Build.fixture("installed");
  private static final Path DEPENDENCY = Build.fixture("v1/libdependency.so.1");

  private Command steps(Path bundle, Object... jvmOptions) {
    return runSteps(java().with("-Djava.library.path=" + INSTALLED).with(jvmOptions), bundle);
  }

  private Path packEager(Object... more) throws Exception {
    Object[] inputs = {library("eager"), "-L", Build.fixture("v2")};
    return pack("eager.jar", concat(inputs, more));
  }

  @ParameterizedTest
  @ValueSource(strings = {"open", "load", "preload"})
  void getsTheBundledLibraryAndOthersKeepLoading(String call) throws Exception {
    Command command =
        steps(packAnswer())
            .with(call + "=answer", "library=answer", "value", "count", "library=answer", "count")
            .with("library=extra", "extra")
            .env("LD_DEBUG", "files");
    Command.Result result = command.run();
    assertEquals(Arrays.asList("1", "1", "2", "7"), result.lines());
    assertContains(result.err, INSTALLED.resolve("libextra.so"));
    assertFalse(result.err.contains(INSTALLED.resolve("libanswer.so").toString()));
    assertFalse(result.err.contains("nativebundle: "));
    assertRootIsEmpty();
  }

  @Test
  void holdsAfterTheJitHasWarmedUpAndThroughAMethodReference() throws Exception {
    Command command =
        steps(packAnswer(), "-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=500")
            .without("-XX:TieredStopAtLevel=1")
            .with("warm-up", "open=answer", "warm-up", "library-by-reference=answer", "value");
    assertPrints(command, 1);
  }

  @Test
  void holdsWhenAskedAsOpenJ9Asks() throws Exception {
    assumeTrue(JAVA >= 17, "older JDKs have no such method");
    Command command = steps(packAnswer(), "--add-opens=java.base/java.lang=ALL-UNNAMED");
    assertPrints(command.with("open=answer", "library-as-openj9=answer", "value"), 1);
  }

  @Test
  void holdsForAWrapperOnTheBootClassPath() throws Exception {
    Path wrapper = folder.resolve("boot.jar");
    Map<String, byte[]> entries = Zips.read(Build.USER);
    entries.keySet().retainAll(Collections.singleton("user/Eager.class"));
    Command command = steps(packEager(), "-Xbootclasspath/a:" + Zips.write(wrapper, entries));
    assertPrints(command.with("open=eager", "eager"), 12);
  }

  @Test
  void holdsOnAVirtualThreadOrFailsWithTheCause() throws Exception {
    assumeTrue(JAVA >= 21, "older JDKs have no virtual threads");
    Path jar = packAnswer();
    Object[] steps = {"open=answer", "library-on-virtual-thread=answer", "value"};
    assertPrints(steps(jar).with(steps), 1);
    assertContains(
        steps(jar, "-XX:-StackTraceInThrowable").with(steps).failure(), "has no stack trace");
  }

  @Test
  void unpacksALibraryOnDemandRatherThanTakeTheInstalledOne() throws Exception {
    Object[] inputs = {library("eager"), "--plugin", library("answer"), "-L", Build.fixture("v1")};
    Path jar = pack("app.jar", concat(inputs, "--on-demand", "libanswer.so"));
    assertPrints(steps(jar).with("open=app", "library=answer", "value"), 1);
  }

  @Test
  void findsVersionedFilesAndAliases() throws Exception {
    Path jar = packAnswer("--alias", "reply=libanswer.so", "--plugin", DEPENDENCY);
    assertPrints(steps(jar).with("open=answer", "library=dependency", "library=reply", "value"), 1);
  }

  @Test
  void aMereDependencyLeavesItsShortNameToTheApplication() throws Exception {
    renamed("extra", "dependency");
    Command command = runSteps(java().with("-Djava.library.path=" + folder), packAnswer());
    assertPrints(command.with("load=answer", "library=dependency", "extra"), 7);
  }

  @Test
  void anExactNameWinsOverAnotherBundlesVersionedFile() throws Exception {
    Path exact = pack("x.jar", renamed("extra", "dependency"));
    App app = new App(pack("answer.jar", DEPENDENCY), exact);
    app.call("open");
    NativeBundle.open(app.lookup(), "x");
    app.loadLibrary("dependency");
    assertEquals(7, app.call("extra"));
  }

  @Test
  void aDependencyDoesNotServeOtherLibrariesUnderItsPlainName() throws Exception {
    Path user = Build.fixture("unversioned/libunversioned_user.so");
    Command command = steps(packAnswer()).env("LD_LIBRARY_PATH", user.getParent());
    assertPrints(command.with("preload=answer", "path=" + user, "value"), 9);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-XX:+StackTraceInThrowable", "-XX:-StackTraceInThrowable"})
  void aPathGetsThatFileAndNothingOfTheBundle(String traces) throws Exception {
    Path jar = packAnswer();
    Command command = steps(jar, traces).env("LD_DEBUG", "files");
    Command.Result result =
        command.with("open=answer", "path=" + INSTALLED.resolve("libanswer.so"), "value").run();
    assertEquals(Arrays.asList("9"), result.lines());
    assertFalse(result.err.contains("libdependency"));
    assertPrints(steps(jar, traces).with("open=answer", "library=answer", "value"), 1);
  }

  @Test
  void aDeclaredPathIntoAnotherLoadersCopyIsRefused() throws Exception {
    Object[] declared = {"--property", "swapped.path=${BUNDLE}/libanswer.so"};
    App first = new App(packAnswerAs("old.jar", 1, declared));
    App second = new App(packAnswerAs("new.jar", 2, declared));
    NativeBundle own = NativeBundle.open(first.lookup(), "answer");
    NativeBundle.open(second.lookup(), "answer");
    String path = System.getProperty("swapped.path");
    assertFails(ErrorCode.CLASH, () -> first.loadPath(path), "another class loader's copy");
    second.loadPath(path);
    own.preload();
    first.loadPath(System.getProperty("swapped.path"));
    assertEquals(1, first.call("value"));
    assertEquals(2, second.call("value"));
  }

  @Test
  void oneLoadersVersionIsNotAskedOfAnothersBundle() throws Exception {
    App first = new App(packAnswerAs("old.jar", 1, "--version", "1"));
    first.load(Options.defaults().withVersion("1"));
    App second = new App(packAnswerAs("new.jar", 2, "--version", "2"));
    second.loadLibrary("answer");
    assertEquals(2, second.call("value"));
    assertEquals(1, first.call("value"));
  }

  @Test
  void theJdkKeepsItsOwnLibraries() throws Exception {
    Path jar = pack("net.jar", Files.copy(library("extra"), folder.resolve("libnio.so")));
    App app = new App(jar);
    NativeBundle bundle = NativeBundle.open(app.lookup(), "net");
    UnsatisfiedLinkError refusal =
        assertThrows(UnsatisfiedLinkError.class, () -> app.loadLibrary("nio"));
    assertContains(refusal.getMessage(), "already loaded in another classloader");
    assertFalse(bundle.report().files().get(0).loaded());
  }

  @Test
  void aSettingTurnsItOff() throws Exception {
    Path jar = packAnswer();
    Object[] steps = {"open=answer", "library=answer", "value"};
    assertPrints(steps(jar, "-Dnativebundle.hook=off").with(steps), 9);
    assertPrints(steps(jar).env("NATIVEBUNDLE_HOOK", "off").with(steps), 9);
    Command.Result misspelt = steps(jar, "-Dnativebundle.hook=of").with(steps).run();
    assertEquals(Arrays.asList("1"), misspelt.lines());
    assertContains(misspelt.err, "nativebundle.hook is \"of\", not on or off");

    App app = new App(jar);
    app.load(Options.defaults().withHook(false));
    Throwable missed = assertThrows(UnsatisfiedLinkError.class, () -> app.loadLibrary("answer"));
    assertContains(missed.getMessage(), "no answer in java.library.path");
  }

  @Test
  void anUnknownJvmIsToldOfAndStillLoads() throws Exception {
    Command steps = runSteps(java().with(withoutHookedMethod()), packAnswer());
    Command.Result result = steps.with("load=answer", "value").run();
    assertEquals(Arrays.asList("1"), result.lines());
    assertContains(result.err, "System.loadLibrary will not find", "latestUserDefinedLoader");
  }

  @Test
  void anUnknownJvmIsRefusedIfItWouldFindAnInstalledCopy() throws Exception {
    Path jar = packAnswer();
    Command open = steps(jar, withoutHookedMethod()).with("open=answer", "library=answer", "value");
    assertContains(
        open.failure(), "latestUserDefinedLoader", INSTALLED.resolve("libanswer.so"), "hook=off");
    assertRootIsEmpty();
    Command mended = steps(jar, withoutHookedMethod(), "-Dnativebundle.hook=off");
    assertPrints(mended.with("load=answer", "value"), 1);
  }

  private String withoutHookedMethod() throws Exception {
    String name = (JAVA == 8 ? "sun" : "jdk/internal") + "/misc/VM.class";
    return patchJdk(name, "latestUser", "newestUser");
  }

  @Test
  void aFailureReachesTheWrapperAndNoOtherCopyIsTried() throws Exception {
    Path twice = Build.fixture("lib/libelsewhere_user.so");
    Path jar = packAnswer("--plugin", twice, "--system", "libelsewhere.so");
    App app = new App(jar);
    app.load();
    assertFails(ErrorCode.LOAD_FAILED, () -> app.loadLibrary("elsewhere_user"), "libelsewhere.so");
  }

  @Test
  void aNameThatTwoBundlesHaveIsRefusedUnlessTheyAgree() throws Exception {
    Path extra = Files.copy(library("extra"), folder.resolve("libanswer.so"));
    Path same = pack("same.jar", library("answer"), "-L", Build.fixture("v1"));
    App app = new App(packAnswer(), same, pack("other.jar", extra));
    NativeBundle.open(app.lookup(), "same");
    app.load();
    app.loadLibrary("answer");
    assertEquals(1, app.call("value"));
    assertFalse(NativeBundle.open(app.lookup(), "same").report().files().get(1).loaded());
    NativeBundle.open(app.lookup(), "other");
    assertFails(ErrorCode.AMBIGUOUS, () -> app.loadLibrary("answer"), "\"other\"");
  }

  @ParameterizedTest(name = "a shim in each: {0}, cache: {1}")
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void eachLoaderGetsItsOwnCopy(boolean ownShim, boolean cache) throws Exception {
    if (cache) {
      System.setProperty("nativebundle.cache", folder.resolve("cache").toString());
    }
    Path jar = packAnswer("--alias", "base=libdependency.so.1");
    App[] apps = new App[3];
    for (int i = 0; i < apps.length; i++) {
      apps[i] = ownShim ? App.withItsOwnShim(jar) : new App(jar);
      apps[i].call("open");
    }
    for (App app : apps) {
      app.loadLibrary("answer");
      app.loadLibrary("base");
      assertEquals(1, app.call("count"));
    }
    assertEquals(2, apps[0].call("count"));
  }

  @Test
  void aChildOfTheLoaderThatOpenedGetsItsOwnCopy() throws Exception {
    Command command =
        steps(packAnswer())
            .with("load=answer", "count", "in-child=library:answer,value,count", "count");
    assertPrints(command, 1, 1, 1, 2);
    assertRootIsEmpty();
  }

  @Test
  void aSiblingThatSeesTheBundleGetsItsOwnCopy() throws Exception {
    Path jar = packAnswer();
    App first = new App(jar);
    first.load();
    assertEquals(1, first.call("count"));
    App second = new App(jar);
    second.loadLibrary("answer");
    assertEquals(1, second.call("count"));
    assertEquals(2, first.call("count"));
  }

  @Test
  void aParentThatCannotSeeTheBundleIsToldSo() throws Exception {
    App parent = new App();
    App child = App.before(parent, pack("lone.jar", renamed("extra", "lone")));
    NativeBundle bundle = NativeBundle.open(child.lookup(), "lone");
    assertFails(ErrorCode.NO_BUNDLE, () -> parent.loadLibrary("lone"), "out of its reach");

    App stranger = new App();
    Throwable missed = assertThrows(UnsatisfiedLinkError.class, () -> stranger.loadLibrary("lone"));
    assertContains(missed.getMessage(), "no lone in java.library.path");
    assertFalse(bundle.report().files().get(0).loaded());
  }

  private Path renamed(String library, String name) throws Exception {
    return Files.copy(library(library), folder.resolve("lib" + name + ".so"));
  }

  @ParameterizedTest(name = "a shim of its own: {0}")
  @ValueSource(booleans = {false, true})
  void doesNotKeepALoaderAlive(boolean ownShim) throws Exception {
    Path jar = packAnswer();
    App app = ownShim ? App.withItsOwnShim(jar) : new App(jar);
    app.call("open");
    app.loadLibrary("answer");
    WeakReference<App> weak = new WeakReference<>(app);
    app = null;
    collectUntil("the loader is collected", () -> weak.get() == null);
  }

  @Test
  void theHookOutlivesTheShimThatInstalledIt() throws Exception {
    String classPath = Command.pathList(Build.fixture("programs.jar"));
    Command command =
        java().with("-cp", classPath, "programs.Redeploy", Build.SHIM, Build.USER, packAnswer());
    assertPrints(command, 1, 1, 1);
  }

  @Test
  void aRequestFromInsideJniOnLoadIsServed() throws Exception {
    App app = new App(packAnswer(library("hook")));
    app.runInsideJniOnLoad(
        () -> {
          app.loadLibrary("hook");
          app.loadLibrary("answer");
          assertEquals(1, app.call("count"));
        });
    NativeBundle.open(app.lookup(), "answer").load("hook");
    assertEquals(2, app.call("count"));
  }

  @ParameterizedTest
  @CsvSource({"hook,hook_user", "hook_user,hook"})
  void aDependencysJniOnLoadRunsOnceInEitherOrder(String first, String second) throws Exception {
    App app = new App(packAnswer(library("hook_user"), "-L", Build.fixture("lib")));
    AtomicInteger runs = new AtomicInteger();
    app.runInsideJniOnLoad(runs::incrementAndGet);
    app.call("open");
    app.loadLibrary(first);
    app.loadLibrary(second);
    app.loadLibrary(first);
    assertEquals(7, app.call("extra"));
    assertEquals(1, runs.get());
  }

  @Test
  void aJniOnLoadCanWaitForAThreadThatAsksForAnotherLibrary() throws Exception {
    assumeTrue(JAVA >= 21, "older JDKs load one library at a time, installed or not");
    App app = new App(packAnswer(library("hook")));
    FutureTask<Object> other =
        new FutureTask<>(
            () -> {
              app.loadLibrary("answer");
              return app.call("value");
            });
    AtomicReference<Object> seen = new AtomicReference<>();
    app.runInsideJniOnLoad(
        () -> {
          new Thread(other).start();
          seen.set(assertDoesNotThrow(() -> other.get(60, TimeUnit.SECONDS)));
        });
    app.call("open");
    app.loadLibrary("hook");
    assertEquals(1, seen.get());
  }

  @Test
  void anotherLoaderCanLoadAPlainEntryByItsPath() throws Exception {
    Path jar = pack("answer.jar", Build.fixture("v1/libdependency.so.1"));
    Object steps = new String[] {"path=" + new App(jar).load().find("dependency")};
    Method main = new App().loadClass("user.Steps").getMethod("main", String[].class);
    assertDoesNotThrow(() -> main.invoke(null, steps));
  }

  @Test
  void twoLoadersWithDifferingDependenciesEachRunTheirOwn() throws Exception {
    Object[] alias = {"--alias", "base=libdependency.so.1"};
    App[] apps = {
      new App(packAnswerAs("old.jar", 1, alias)), new App(packAnswerAs("new.jar", 2, alias))
    };
    for (App app : apps) {
      app.call("open");
      app.loadLibrary("base");
      app.loadLibrary("answer");
    }
    assertEquals(1, apps[0].call("value"));
    assertEquals(2, apps[1].call("value"));
  }

  @Test
  void threadsThatAskAtOnceAllGetTheOneCopy() throws Exception {
    App app = new App(packAnswer());
    app.call("open");
    Callable<Object> ask =
        () -> {
          app.loadLibrary("answer");
          synchronized (app) {
            return app.call("count");
          }
        };
    ExecutorService threads = Executors.newFixedThreadPool(8);
    for (Future<Object> result : threads.invokeAll(Collections.nCopies(8, ask))) {
      result.get();
    }
    threads.shutdown();
    assertEquals(9, app.call("count"));
  }

  @Test
  void aWrapperThatMustDoItsOwnLoadCan() throws Exception {
    Path jar = packEager();
    assertPrints(steps(jar).with("open=eager", "eager"), 12);
    assertContains(
        steps(jar).with("load=eager").failure(), "initialized user.Eager", "open in place of load");
  }

  @Test
  void aWrapperThatLoadsByPathFindsItsDependencies() throws Exception {
    Path jar = packEager("--property", "eager.path=${BUNDLE}/libeager.so");
    assertPrints(steps(jar).with("open=eager", "eager", "load=eager", "eager"), 12, 12);
    assertPrints(steps(jar, "-Dnativebundle.hook=off").with("preload=eager", "eager"), 12);
  }

  @ParameterizedTest
  @ValueSource(strings = {"open", "preload"})
  void anExecutableStackLeavesTheJvmItsGuards(String call) throws Exception {
    Command command = steps(pack("stack.jar", library("stack_user")), "-XX:-PrintWarnings");
    command.with(call + "=stack", "overflow", "library=stack_user", "extra", "overflow");
    // Since 2.41, glibc otherwise refuses such a library.
    command.env("GLIBC_TUNABLES", "glibc.rtld.execstack=2");
    assertPrints(command.in(folder), "caught", 7, "caught");
  }

  @Test
  void preloadBindsNothingUntilALaterLoad() throws Exception {
    App app = new App(packAnswer(library("extra")));
    NativeBundle bundle = NativeBundle.open(app.lookup(), "answer");
    bundle.preload();
    String maps = String.join("\n", Files.readAllLines(Paths.get("/proc/self/maps")));
    assertContains(maps, bundle.find("answer"), bundle.find("extra"));
    assertThrows(UnsatisfiedLinkError.class, () -> app.call("value"));
    bundle.load();
    assertEquals(1, app.call("value"));
    assertEquals(7, app.call("extra"));
  }
}
