package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** For Java 24 and later. */
class NativeAccessTest extends Sandbox {
  private static final String DENY = "--illegal-native-access=deny";

  /** The flag that the error gives must be the one that mends it. */
  private void assertAdvises(String flag, Supplier<Command> jvm, Object... program)
      throws Exception {
    assertContains(jvm.get().with(program).failure(), "LOAD_FAILED: ", flag + "\n");
    assertRootIsEmpty();
    Command.Result mended = jvm.get().with(flag).with(program).run();
    assertEquals("", mended.err);
    assertContains(mended.out, "1\n" + root);
  }

  @Test
  void onTheClassPathTheErrorGivesTheFlag() throws Exception {
    Object[] program = {"-cp", Command.pathList(Build.SHIM, Build.USER, packAnswer()), "user.Main"};
    assertAdvises("--enable-native-access=ALL-UNNAMED", () -> bareJava().with(DENY), program);
  }

  @Test
  void onTheModulePathTheFlagNamesTheShimAndTheCaller() throws Exception {
    String modulePath = Command.pathList(Build.SHIM, ModulesTest.userModule(this));
    Object[] program = {"-p", modulePath, "-m", ModulesTest.MAIN};
    String both = "--enable-native-access=org.nativebundle,user.app";
    assertAdvises(both, () -> bareJava().with(DENY), program);
    assertAdvises(
        both, () -> bareJava().with(DENY, "--enable-native-access=org.nativebundle"), program);
  }
}
