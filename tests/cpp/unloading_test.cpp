// What stays loaded keeps its bindings, whatever goes, and whoever else is loading.
#include <dlfcn.h>

#include <barrier>
#include <thread>

#include "support/in_process.hpp"
#include "support/workspace.hpp"

using namespace test;
using nativebundle::Bundle;
TEST_SUITE_BEGIN("native");

namespace {

/// <value>.nbundle: the entries libone.so and libtwo.so over libmiddle.so, over libdep.so.
void pack_two_entries(const std::string& value) {
  library(value + "/libdep.so", "int dep(void) { return " + value + "; } int only" + value + ';');
  library(value + "/libmiddle.so", "int dep(void); int middle(void) { return dep(); }",
          {value + "/libdep.so"});
  for (const std::string entry : {"one", "two"}) {
    library(value + "/lib" + entry + ".so", "int middle(void); int run(void) { return middle(); }",
            {value + "/libmiddle.so"});
  }
  pack({value, "-o", value + ".nbundle"});
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "unloading an entry leaves its sibling bound to its own dependency") {
  pack_two_entries("1");
  pack_two_entries("2");
  Bundle::open("1.nbundle", in_tmp()).load();
  const Bundle bundle = Bundle::open("2.nbundle", in_tmp());
  const auto one = bundle.load("one");
  const auto two = bundle.load("two");
  one.unload();
  CHECK_LACKS(read_file("/proc/self/maps"), (bundle.directory() / "libone.so").string());
  CHECK(two.symbol<int()>("run")() == 2);
  CHECK_HAS(failure_of([&] { return two.symbol<int>("only1"); }), "no_symbol: ");
}

TEST_CASE_FIXTURE(Workspace, "an entry that cannot be unloaded keeps its override") {
  library("libdep.so", "int hook(void) { return 1; } int dep(void) { return hook(); }");
  library("libtop.so",
          "int dep(void); int hook(void) { return 2; } int top(void) { return dep(); }",
          {"libdep.so", "-Wl,-z,nodelete"});
  pack({"libtop.so", "-o", "app.nbundle"});
  const Bundle bundle = Bundle::open("app.nbundle", in_tmp());
  bundle.load("top").unload();
  CHECK(bundle.load("top").symbol<int()>("top")() == 2);
}

TEST_CASE_FIXTURE(Workspace, "a handle reaches the indirect imports of a library with two names") {
  library("libdeep.so", "int deep = 3;");
  library("libdep.so", "", {"libdeep.so"});
  library("libmiddle.so", "", {"libdep.so", "-Wl,-soname=libmiddle.so.1"});
  library("libtop.so", "", {"libmiddle.so"});
  pack({"libtop.so", "libmiddle.so", "-o", "app.nbundle"});
  const Bundle bundle = Bundle::open("app.nbundle", in_tmp());
  bundle.load("top");
  CHECK(*bundle.load("middle").symbol<int>("deep") == 3);
}

TEST_CASE_FIXTURE(Workspace, "start-up code can load and unload another library of its bundle") {
  library("libcall.so", "void (*at_start)(void);");
  library("lib/libdep.so", "int dep(void) { return 4; }");
  library("lib/libtop.so",
          "extern void (*at_start)(void); int dep(void); int top(void) { return dep(); }\n"
          "__attribute__((constructor)) static void start(void) { at_start(); }",
          {"lib/libdep.so"});
  library("lib/libother.so", "");
  pack({"lib", "-o", "app.nbundle"});
  static const Bundle bundle = Bundle::open("app.nbundle", in_tmp());
  void* call = ::dlopen("./libcall.so", RTLD_NOW | RTLD_GLOBAL);
  *static_cast<void (**)()>(::dlsym(call, "at_start")) = [] { bundle.load("other").unload(); };
  CHECK(bundle.load("top").symbol<int()>("top")() == 4);
  CHECK_LACKS(read_file("/proc/self/maps"), "libother.so");
}

TEST_SUITE_BEGIN("concurrent");

TEST_CASE_FIXTURE(Workspace, "two threads that load the same names at once each get their own") {
  pack_two_entries("1");
  pack_two_entries("2");
  for (int round = 0; round < 20; ++round) {
    const std::array bundles{Bundle::open("1.nbundle", in_tmp()),
                             Bundle::open("2.nbundle", in_tmp())};
    std::array<int, 2> answers{};
    std::barrier start(2);
    const auto load = [&](std::size_t index) {
      start.arrive_and_wait();
      answers.at(index) = bundles.at(index).load("one").symbol<int()>("dep")();
    };
    std::thread other(load, 1);
    load(0);
    other.join();
    REQUIRE((answers == std::array{1, 2}));
    bundles[0].close();
    bundles[1].close();
  }
}
