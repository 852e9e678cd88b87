#include "support/workspace.hpp"

using namespace test;
TEST_SUITE_BEGIN("hosts");

namespace {

Words both_bundles() { return {"load=one.nbundle", "load=two.nbundle"}; }

}  // namespace

TEST_CASE_FIXTURE(Workspace, "a dependency with the same content is shared") {
  top_and_dep("lib");
  pack({"lib", "-o", "one.nbundle"});
  pack({"lib", "-o", "two.nbundle"});
  Words environment;
  SUBCASE("in private directories") {}
  SUBCASE("in a stamped cache") {
    library("lib/libtop.so", printing("top", "dep()", "int dep(void), second;"),
            {"lib/libdep.so.1"});
    pack({"lib", "-o", "two.nbundle"});
    environment = {"NATIVEBUNDLE_CACHE=cache", "NATIVEBUNDLE_CACHE_CHECK=stamp"};
  }
  Child host(probe(both_bundles() + Words{"wait"}, environment));
  const std::string out = host.await_ready();
  CHECK(count_of(out, "top 42\n") == 2);
  const std::string maps = read_file("/proc/" + std::to_string(host.id()) + "/maps");
  CHECK(count_of(maps, "/libdep.so.1") ==
        count_of(maps, line_after(out, "directory ") + "/libdep.so.1"));
  CHECK(host.finish().err == "");
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(Workspace, "two bundles each run their own dependency of one name") {
  top_and_dep("old", 1);
  top_and_dep("new", 2);
  pack({"old", "-o", "one.nbundle"});
  pack({"new", "-o", "two.nbundle"});
  Words environment;
  SUBCASE("private directories") {}
  SUBCASE("a cache") { environment = {"NATIVEBUNDLE_CACHE=cache"}; }
  const Result result = run(probe(both_bundles(), environment));
  CHECK(lines_with(result.out, "top ") == Words{"top 1", "top 2"});
  CHECK(result.err == "");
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
  SUBCASE("the first of its name") {
    CHECK(lines_with(output_of(probe(both_bundles())), "top ") == Words{"top 1", "top 2"});
  }
  SUBCASE("one that ran beside the first") {
    pack({"old/libleaf.so", "-o", "leaf.nbundle"});
    CHECK(
        lines_with(output_of(probe({"load=leaf.nbundle", "load=two.nbundle", "load=one.nbundle"})),
                   "top ") == Words{"top 2", "top 1"});
  }
}

TEST_CASE_FIXTURE(Workspace, "a dependency that runs beside another starts before its importers") {
  for (const std::string bundle : {"one", "two"}) {
    library(bundle + "/libdep.so.1",
            "int ready; __attribute__((constructor)) static void start(void) { ready = '" +
                bundle.substr(0, 1) + "'; }");
    library(bundle + "/libuser.so", printing("ready", "ready", "extern int ready;"),
            {bundle + "/libdep.so.1"});
    library(bundle + "/libtop.so", "", {bundle + "/libdep.so.1", bundle + "/libuser.so"});
    pack({bundle, "-o", bundle + ".nbundle"});
  }
  CHECK(lines_with(output_of(probe(both_bundles())), "ready ") == Words{"ready 111", "ready 116"});
}

TEST_CASE_FIXTURE(Workspace, "another's plug-in of the same name counts before it is unpacked") {
  for (const auto& [bundle, value] : {std::pair<std::string, int>{"one", 1}, {"two", 2}}) {
    top_and_dep(bundle, value);
    library(bundle + "/libtop.so",
            "#include <dlfcn.h>\nvoid* get(char* p) { return dlopen(p, 1); }",
            {bundle + "/libdep.so.1"});
    library(bundle + "/libextra.so", "int " + bundle + ";");
    pack({bundle, "--on-demand", "libextra.so", "-o", bundle + ".nbundle"});
  }
  CHECK_HAS(run(probe(both_bundles())).err, "a dlopen of the plug-in libextra.so could run");
}

TEST_CASE_FIXTURE(Workspace, "a dependency that cannot run beside another's fails the load") {
  top_and_dep("old", 1);
  top_and_dep("new", 2);
  Words more;
  std::string why;
  const std::string calls_dep = "int dep(void); int top(void) { return dep(); }";
  const std::string opens = "#include <dlfcn.h>\nvoid* get(void) { return dlopen(NAME, 1); }";
  SUBCASE("a symbol version") {
    for (const std::string folder : {"old", "new"}) {
      write_file("versions", "DEP_" + folder + " { global: dep; };");
      library(folder + "/libdep.so.1", "int dep(void) { return 1; }",
              {"-Wl,--version-script=versions"});
    }
    library("new/libtop.so", calls_dep, {"new/libdep.so.1"});
    why = "glibc would look for the version DEP_new, which libtop.so needs, in the loaded one";
  }
  SUBCASE("a C++ static") {
    for (const std::string folder : {"old", "new"}) {
      cpp_library(folder + "/libdep.so.1",
                  "inline int " + folder + ", count; extern \"C\" int dep() { return ++count + " +
                      folder + "; }",
                  {"-Dnew=newer"});
    }
    why = "they would share the C++ static count";
  }
  SUBCASE("a weak use of what only the other has") {
    library("old/libdep.so.1", "int dep(void) { return 1; } void extra(void) {}");
    library("new/libtop.so",
            "__attribute__((weak)) void extra(void); int has(void) { return !!extra; }",
            {"new/libdep.so.1"});
    why = "the loaded one would supply extra, which the bundle lacks";
  }
  SUBCASE("a dlopen of its name") {
    library("new/libtop.so", replaced(opens, "NAME", "\"libdep.so.1\""), {"new/libdep.so.1"});
    why = "libtop.so may open it by name";
  }
  SUBCASE("a plug-in that imports it") {
    library("new/libtop.so", replaced(opens, "NAME", "\"libextra.so\""), {"new/libdep.so.1"});
    library("new/libextra.so", calls_dep, {"new/libdep.so.1"});
    more = {"--plugin", "libextra.so"};
    why = "a dlopen of the plug-in libextra.so could run the other's code";
  }
  pack({"old", "-o", "one.nbundle"});
  pack(Words{"new", "-o", "two.nbundle"} + more);
  const Result result = run(probe(both_bundles()));
  CHECK(count_of(result.out, "top ") == 1);
  CHECK_HAS(result.err, "error clash: cannot load bundle \"two\"");
  CHECK_HAS(result.err, "a different libdep.so.1 is already loaded, from another bundle");
  CHECK_HAS(result.err, "loaded:    " + line_after(result.out, "directory ") + "/libdep.so.1");
  CHECK_HAS(result.err, "needed by: libtop.so -> libdep.so.1");
  CHECK_HAS(result.err, "not both:  " + why);
  CHECK_HAS(result.err, "--isolate");
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(Workspace, "a plug-in that would import another bundle's library is warned of") {
  for (const std::string bundle : {"one", "two"}) {
    library(bundle + "/libtop.so",
            "#include <dlfcn.h>\nvoid* " + bundle + "(char* path) { return dlopen(path, 1); }");
    library(bundle + "/lib" + bundle + ".so", "", {bundle + "/libtop.so"});
    pack({bundle + "/libtop.so", "--plugin", "lib" + bundle + ".so", "-o", bundle + ".nbundle"});
  }
  const Result result = run(probe(both_bundles()));
  CHECK(result.status == 0);
  CHECK_HAS(result.err, "warning: a different libtop.so is already loaded\n");
}

TEST_CASE_FIXTURE(Workspace, "an equal library is not shared if it could open another sibling") {
  library("libcore.so", R"(
    #include <dlfcn.h>
    #include <string.h>
    int core(void) {
      Dl_info own;
      char path[4096];
      dladdr(core, &own);
      strcpy(strrchr(strcpy(path, own.dli_fname), '/'), "/libbackend.so");
      return *(int*)dlsym(dlopen(path, RTLD_LAZY), "value");
    })",
          {"-D_GNU_SOURCE"});
  library("libtop.so", printing("top", "core()", "int core(void);"), {"libcore.so"});
  for (const std::string bundle : {"one", "two"}) {
    library("libbackend.so", "int value = '" + bundle.substr(0, 1) + "';");
    pack({"libtop.so", "libbackend.so", "-o", bundle + ".nbundle"});
  }
  CHECK(lines_with(output_of(probe(both_bundles())), "top ") == Words{"top 111", "top 116"});
}

TEST_CASE_FIXTURE(Workspace, "an equal library is not shared if other data lies beside it") {
  const std::string reads_model = R"(
    #include <dlfcn.h>
    #include <stdio.h>
    #include <string.h>
    static int read_model(void) {
      Dl_info own;
      char path[4096];
      dladdr((void*)read_model, &own);
      strcpy(strrchr(strcpy(path, own.dli_fname), '/'), "/model");
      FILE* file = fopen(path, "r");
      return file ? getc(file) - '0' : 0;
    })";
  library("lib/libdep.so.1", reads_model + "int dep(void) { return read_model(); }",
          {"-D_GNU_SOURCE"});
  library("lib/libtop.so", printing("top", "dep()", "int dep(void);"), {"lib/libdep.so.1"});
  write_file("1/model", "1");
  write_file("2/model", "2");
  const auto run_both = [](const Words& first, const Words& second) {
    pack(Words{"lib", "-o", "one.nbundle"} + first);
    pack(Words{"lib", "-o", "two.nbundle"} + second);
    return run(probe(both_bundles()));
  };
  const Words one{"--data", "1/model"};
  const Words two{"--data", "2/model"};
  const Words isolate{"--isolate"};
  CHECK(lines_with(run_both(one + isolate, two + isolate).out, "top ") == Words{"top 1", "top 2"});
  CHECK(lines_with(run_both({}, two).out, "top ") == Words{"top 0", "top 2"});
  CHECK(lines_with(run_both(one, {}).out, "top ") == Words{"top 1", "top 0"});

  cpp_library(
      "lib/libdep.so.1",
      reads_model + "inline int calls; extern \"C\" int dep() { ++calls; return read_model(); }");
  CHECK_HAS(run_both(one, two).err, "error clash: ");
  CHECK_HAS(run_both(one, {}).err,
            "warning: an equal libdep.so.1 is already loaded, but it has other data");
  CHECK(run_both(one, one).err == "");
}

TEST_CASE_FIXTURE(Workspace, "an equal library is not shared if only one bundle overrides it") {
  library("libdep.so.1", "int hook(void) { return 0; } int dep(void) { return hook(); }");
  library("libone.so", printing("top", "dep()", "int dep(void); int hook(void) { return 1; }"),
          {"libdep.so.1"});
  library("libtwo.so", printing("top", "dep()", "int dep(void);"), {"libdep.so.1"});
  pack({"libone.so", "-o", "one.nbundle"});
  pack({"libtwo.so", "-o", "two.nbundle"});
  CHECK(lines_with(output_of(probe(both_bundles())), "top ") == Words{"top 1", "top 0"});
  CHECK(lines_with(output_of(probe({"load=two.nbundle", "load=one.nbundle"})), "top ") ==
        Words{"top 0", "top 1"});
}

TEST_CASE_FIXTURE(Workspace, "a definition in the global scope that beats a bundled one is named") {
  top_and_dep("lib", 2);
  pack({"lib", "-o", "app.nbundle"});
  const auto run_under = [&](const std::string& source) {
    library("libother.so", source);
    return run(probe({"load=app.nbundle"}, {"LD_PRELOAD=" + here + "/libother.so"}));
  };
  const Result result = run_under("int dep(void) { return 9; }");
  CHECK_HAS(result.out, "top 9\n");
  CHECK_HAS(result.err,
            "warning: the global scope already defines 1 symbol of libdep.so.1\n"
            "  symbols:   dep\n  loaded:    " +
                here + "/libother.so\n");
  CHECK(run_under("int top(void) { return 9; }").err == "");  // nothing looks that one up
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
