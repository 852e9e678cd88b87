#include "support/workspace.hpp"

using namespace test;
TEST_SUITE_BEGIN("hosts");

TEST_CASE_FIXTURE(Workspace, "a dependency with the same content is shared") {
  top_and_dep("lib");
  pack({"lib", "-o", "one.nbundle"});
  pack({"lib", "-o", "two.nbundle"});
  Child host(probe({"load=one.nbundle", "load=two.nbundle", "wait"}));
  const std::string out = host.await_ready();
  CHECK(count_of(out, "top 42\n") == 2);
  const std::string maps = read_file("/proc/" + std::to_string(host.id()) + "/maps");
  CHECK(count_of(maps, "/libdep.so.1") ==
        count_of(maps, line_after(out, "directory ") + "/libdep.so.1"));
  CHECK(host.finish().err == "");
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(Workspace, "a different dependency from another bundle fails the load") {
  top_and_dep("old", 1);
  top_and_dep("new", 2);
  pack({"old", "-o", "one.nbundle"});
  pack({"new", "-o", "two.nbundle"});
  Words environment;
  SUBCASE("private directories") {}
  SUBCASE("a cache") { environment = {"NATIVEBUNDLE_CACHE=cache"}; }
  const Result result = run(probe({"load=one.nbundle", "load=two.nbundle"}, environment));
  CHECK(count_of(result.out, "top ") == 1);
  CHECK_HAS(result.err, "error clash: cannot load bundle \"two\"");
  CHECK_HAS(result.err, "a different libdep.so.1 is already loaded, from another bundle");
  CHECK_HAS(result.err, "loaded:    " + line_after(result.out, "directory ") + "/libdep.so.1");
  CHECK_HAS(result.err, "needed by: libtop.so -> libdep.so.1");
  CHECK_HAS(result.err, "--isolate");
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(Workspace, "the same library over a different dependency is not shared") {
  library("old/libleaf.so", "int leaf(void) { return 1; }");
  library("new/libleaf.so", "int leaf(void) { return 2; }");
  library("libmiddle.so", "int leaf(void); int middle(void) { return leaf(); }",
          {"old/libleaf.so"});
  library("libtop.so", printing("top", "middle()", "int middle(void);"), {"libmiddle.so"});
  pack({"libtop.so", "-L", "old", "-o", "one.nbundle"});
  pack({"libtop.so", "-L", "new", "-o", "two.nbundle"});
  const Result result = run(probe({"load=one.nbundle", "load=two.nbundle"}));
  CHECK(count_of(result.out, "top ") == 1);
  CHECK_HAS(result.err, "needed by: libtop.so -> libmiddle.so -> libleaf.so");
}

TEST_CASE_FIXTURE(Workspace, "the system's copy is used with a warning that names both") {
  top_and_dep("system", 1);
  top_and_dep("lib", 2);
  pack({"lib", "-o", "app.nbundle"});
  const Result result =
      run(probe({"load=app.nbundle"}, {"LD_PRELOAD=" + here + "/system/libdep.so.1"}));
  CHECK_HAS(result.out, "top 1\n");
  CHECK(count_of(result.err,
                 "warning: a different libdep.so.1 is already loaded, from the system") == 1);
  CHECK_HAS(result.err, "loaded:    " + here + "/system/libdep.so.1");
  CHECK_HAS(result.err, "bundled:   " + line_after(result.out, "directory ") + "/libdep.so.1");
}

TEST_CASE_FIXTURE(Workspace, "a copy on the library path does not beat the bundle's") {
  top_and_dep("system", 1);
  top_and_dep("lib", 2);
  pack({"lib", "-o", "app.nbundle"});
  const Result result = run(probe({"load=app.nbundle"}, {"LD_LIBRARY_PATH=" + here + "/system"}));
  CHECK_HAS(result.out, "top 2\n");
  CHECK(result.err == "");
}

TEST_SUITE_BEGIN("unsanitized");

TEST_CASE_FIXTURE(Workspace, "a loader that is redirected to another file is reported") {
  top_and_dep("lib", 2);
  library("system/libtop.so", printing("top", "1"));
  library("libaudit.so", R"(
    #include <string.h>
    unsigned la_version(unsigned version) { return 1; }
    const char* la_objsearch(const char* name, void* cookie, unsigned flag) {
      return strstr(name, "/libtop.so") ? "system/libtop.so" : name;
    })");
  pack({"lib", "-o", "app.nbundle"});
  const Words redirected{"LD_AUDIT=" + here + "/libaudit.so"};
  const Result result = run(probe({"load=app.nbundle"}, redirected));
  CHECK_HAS(result.out, "top 1\n");
  CHECK_HAS(result.err, "warning: the OS loaded a different libtop.so in place of the bundled one");
  CHECK_HAS(result.err, "loaded:    system/libtop.so");

  write_file("system/libtop.so", read_file("lib/libtop.so"));
  CHECK(run(probe({"load=app.nbundle"}, redirected)).err == "");
}
