// Private names and --isolate for ELF, judged by loading two versions in one process.
#include "support/in_process.hpp"
#include "support/manifests.hpp"

using namespace test;
using nativebundle::Bundle;
TEST_SUITE_BEGIN("native");

namespace {

/// The header that a version's libraries share: an inline static with a guard, and one per thread.
std::string header(int version) {
  return "static int start() { return " + std::to_string(version * 100) + "; }\n" +
         "inline int& counter() { static int value = start(); return value; }\n" +
         "inline int& calls() { static thread_local int value; return value; }\n";
}

/// libtop.so over two siblings, which have no library in common. All three count.
void build_version(const std::string& folder, int version, const Words& link = {}) {
  for (const std::string side : {"left", "right"}) {
    cpp_library(folder + "/lib" + side + ".so.1",
                header(version) + "int " + side + "() { ++calls(); return ++counter(); }", link);
  }
  cpp_library(folder + "/libtop.so",
              header(version) +
                  "int left(); int right();\n"
                  "extern \"C\" int top() { left(); right(); return ++counter() * 10 + calls(); }",
              {folder + "/libleft.so.1", folder + "/libright.so.1"});
}

int top_of(const std::string& file) {
  return Bundle::open(file, in_tmp()).load("top").symbol<int()>("top")();
}

}  // namespace

TEST_CASE_FIXTURE(Workspace,
                  "two versions with one SONAME and inline statics each give their own answer") {
  build_version("one", 1);
  build_version("two", 2);
  REQUIRE(count_of(output_of({"readelf", "--dyn-syms", "-W", "one/libleft.so.1"}), "UNIQUE") == 3);
  CHECK(pack({"one", "-o", "one.nbundle"}).err == "");
  CHECK(pack({"two", "--isolate", "--no-repair", "-o", "two.nbundle"}).err == "");
  CHECK(top_of("one.nbundle") == 1032);
  CHECK(top_of("two.nbundle") == 2032);
  CHECK(exists(Bundle::open("two.nbundle", in_tmp()).load("right").path().parent_path() /
               "libleft.so.1"));
}

TEST_CASE_FIXTURE(Workspace, "statics that have symbol versions stay apart too") {
  // Each sibling gives its symbols a version that is named after it.
  build_version("one", 1, {"-Wl,--default-symver"});
  build_version("two", 2, {"-Wl,--default-symver"});
  REQUIRE(nb::contains(output_of({"readelf", "--dyn-syms", "-W", "one/libright.so.1"}),
                       "value@@libright.so.1"));
  CHECK(pack({"one", "-o", "one.nbundle"}).err == "");
  CHECK(pack({"two", "-o", "two.nbundle"}).err == "");
  CHECK(top_of("one.nbundle") == 1032);
  CHECK(top_of("two.nbundle") == 2032);
}

TEST_CASE_FIXTURE(Workspace, "a static keeps its version beside an ordinary symbol of its name") {
  build_version("lib", 1, {"-Wl,--default-symver"});
  cpp_library("lib/libother.so", header(2) + "int other() { ++calls(); return ++counter(); }",
              {"-Wl,--default-symver", "-fno-gnu-unique"});
  CHECK_HAS(pack({"lib", "-o", "app.nbundle"}).err, "nbpack cannot keep");
  output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
  CHECK_HAS(output_of({"readelf", "--dyn-syms", "-W", "out/libright.so.1"}),
            "value@@libright.so.1");
}

TEST_CASE_FIXTURE(Workspace, "an isolated SONAME changes with a dependency and with nothing else") {
  top_and_dep("lib", 1);
  library("libunrelated.so", "");
  const auto names = [](const Words& more) {
    pack(Words{"lib", "--isolate", "-o", "app.nbundle"} + more);
    return file_named(variant_of(), "libtop.so").other_names;
  };
  const Words first = names({});
  REQUIRE(first.size() == 1);
  CHECK(names({"libunrelated.so", "--version", "2"}) == first);
  library("lib/libdep.so.1", "int dep(void) { return 2; }");
  CHECK(names({}) != first);
}

TEST_CASE_FIXTURE(Workspace, "an extracted bundle can be packed again under its own names") {
  library("lib/libdep.so.1", "int dep(void) { return 7; }");
  library("lib/libtop.so", "int dep(void); int top(void) { return dep(); }", {"lib/libdep.so.1"});
  for (const std::string flag : {"--strict", "--isolate"}) {
    pack({"lib", flag, "-o", "first.nbundle"});
    const std::string out = "out" + flag;
    output_of({built("NBPACK"), "extract", "first.nbundle", "-o", out});
    for (const std::string& input : {out, out + "/libtop.so"}) {
      CAPTURE(input);
      pack({input, flag, "-o", "app.nbundle"});
      CHECK(file_names(variant_of()) == Words{"libdep.so.1", "libtop.so"});
      const Words links = file_named(variant_of(), "libdep.so.1").other_names;
      REQUIRE(links.size() == 1);
      CHECK(links[0].substr(20) == "-libdep");
      CHECK(top_of("app.nbundle") == 7);
    }
  }
}

TEST_CASE_FIXTURE(Workspace, "isolation keeps the symbol versions of a bundled dependency") {
  write_file("versions", "DEP_1 { global: dep; };");
  for (const int version : {1, 2}) {
    const std::string folder = std::to_string(version);
    library(folder + "/libdep.so.1", "int dep(void) { return " + folder + "; }",
            {"-Wl,--version-script=versions"});
    library(folder + "/libtop.so", "int dep(void); int top(void) { return dep(); }",
            {folder + "/libdep.so.1"});
    pack({folder, "--isolate", "-o", "app.nbundle"});
    CHECK(top_of("app.nbundle") == version);
  }
}

TEST_CASE_FIXTURE(Workspace, "isolation shows no library twice to a host that scans the folder") {
  top_and_dep("lib");
  library("lib/plug_base.so", "", {"lib/libdep.so.1"});
  library("lib/plug_more.so", "", {"lib/plug_base.so"});
  pack({"lib", "--plugin", "plug_*", "--isolate", "-o", "app.nbundle"});
  const Bundle bundle = Bundle::open("app.nbundle", in_tmp());
  Words names = names_in(bundle.directory());
  std::erase_if(names, [](const std::string& name) { return !nb::contains(name, ".so"); });
  CHECK(names == names_in("lib"));
}

TEST_CASE_FIXTURE(Workspace, "statics that cannot be isolated are named and stay shared") {
  build_version("lib", 1);
  const Result result = pack({"lib/libleft.so.1", "lib/libright.so.1", "--plugin", "lib*",
                              "--isolate", "-o", "app.nbundle"});
  CHECK_HAS(result.err, "warning: lib/libleft.so.1: nbpack cannot keep 3 C++ statics apart");
  CHECK_HAS(result.err, "counter()::value");
  const Bundle bundle = Bundle::open("app.nbundle", in_tmp());
  CHECK(bundle.load("right").symbol<int()>("_Z5rightv")() == 101);
  CHECK(bundle.load("left").symbol<int()>("_Z4leftv")() == 102);
}
