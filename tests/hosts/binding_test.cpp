// A bundle binds its symbols as one dlopen of the original files does, which is the oracle here.
#include <algorithm>
#include <filesystem>

#include "support/graphs.hpp"
#include "support/manifests.hpp"

using namespace test;

namespace {

Result run_graph(const std::string& folder, const Words& flags, const Words& environment = {}) {
  pack(Words{folder + "/libtop.so", "--plugin", folder + "/libplug.so", "-o", "app.nbundle",
             "--level", "1"} +
       flags);
  return run(probe({"load=app.nbundle"}, environment));
}

/// The first line that differs, which says more than two long lists.
std::string difference_in_sight(const std::string& out, const std::string& installed) {
  const Words got = lines_with(out, "sees ") + Words{"the end"};
  const Words expected = lines_with(installed, "sees ") + Words{"the end"};
  const auto [ours, theirs] =
      std::mismatch(got.begin(), got.end(), expected.begin(), expected.end());
  return ours == got.end() ? "" : *ours + ", and not " + *theirs;
}

void check_random_graphs(const std::string& compiler, unsigned seed, int rounds) {
  std::mt19937 random(seed);
  for (int round = 0; round < rounds; ++round) {
    CAPTURE(round);
    const std::string folder = compiler + std::to_string(round);
    // A sanitizer intercepts dlopen, and so takes the place of the caller whose run path counts.
    const bool top_is_imported = build_random_graph({folder, compiler, {}, !sanitized()}, random);
    const std::string installed = output_when_installed(folder);
    REQUIRE(lines_with(installed, "sees ").size() > 4);
    for (const bool isolate : {false, true}) {
      CAPTURE(isolate);
      const Result result =
          run_graph(folder, isolate ? Words{"--isolate"} : Words{},
                    {round % 2 == 0 ? "NATIVEBUNDLE_CACHE=" : "NATIVEBUNDLE_CACHE=cache"});
      CHECK(result.err == "");
      CHECK(difference_in_sight(result.out, installed) == "");
      // In a cycle through the entry, the others may start in another order, but all before it.
      const auto starts = [&](const std::string& out) {
        Words lines = lines_with(out, "start ");
        std::sort(lines.begin(), top_is_imported ? std::find(lines.begin(), lines.end(), "start 0")
                                                 : lines.begin());
        return lines;
      };
      CHECK(starts(result.out) == starts(installed));
    }
  }
}

/// Enough libraries and lookups that nbpack finds a shortcut worth its while.
Words build_ballast() {
  std::string table;
  for (int number = 0; number < 8000; ++number) {
    table += "int b" + std::to_string(number) + "; int* p" + std::to_string(number) + " = &b" +
             std::to_string(number) + ";\n";
  }
  library("ballast/libheavy.so", table);
  library("ballast/libfiller.so", "", {"ballast/libheavy.so"});
  Words fillers;
  for (int number = 10; number < 50; ++number) {
    const std::string name = "libfill" + std::to_string(number) + ".so";
    write_file("ballast/" + name,
               replaced(read_file("ballast/libfiller.so"), "libfiller.so", name));
    fillers.push_back("ballast/" + name);
  }
  return fillers;
}

}  // namespace

TEST_SUITE_BEGIN("hosts");

TEST_CASE_FIXTURE(Workspace, "a library overrides what its dependency defines and uses") {
  library("libsolver.so",
          "int count = 10; int on_error(void) { return 1; }\n"
          "int solve(void) { return on_error() + ++count; }");
  library("libapp.so",
          printing("solved", "solve() + count",
                   "int count = 100; int solve(void); int on_error(void) { return 2; }"),
          {"libsolver.so"});
  Words system;
  SUBCASE("a bundled one") {}
  SUBCASE("the system's") {
    system = {"--system", "libsolver.so", "-L", here, "--system-search", here};
  }
  pack(Words{"libapp.so", "--strict", "-o", "app.nbundle"} + system);
  CHECK(manifest_of().format() == 2);
  CHECK_HAS(output_of(probe({"load=app.nbundle"})), "solved 204\n");
}

TEST_CASE_FIXTURE(Workspace, "a group loads from a path with a colon in it") {
  write_file("dep.c", "int dep(void) { return 42; }");
  output_of({"gcc", "-shared", "dep.c", "-o", "libdep.so"});
  library("libtop.so", printing("top", "dep()", "int dep(void);"), {"-L.", "-ldep"});
  pack({"libtop.so", "-o", "app.nbundle"});
  std::filesystem::create_directory("a:b");
  for (const std::string setting : {"NATIVEBUNDLE_TMPDIR=", "NATIVEBUNDLE_CACHE="}) {
    CHECK_HAS(output_of(probe({"load=app.nbundle"}, {setting + here + "/a:b"})), "top 42\n");
  }
}

TEST_CASE_FIXTURE(Workspace, "a sample of random graphs binds as it does when installed") {
  check_random_graphs("gcc", 1, 2);
  check_random_graphs("clang++-14", 2, 2);
}

TEST_SUITE_BEGIN("unsanitized");

TEST_CASE_FIXTURE(Workspace, "a read-only cache serves where a stub has few places or none") {
  top_and_dep("lib");
  pack({"lib", "-o", "plain.nbundle"});
  library("lib/libtop.so", printing("top", "dep()", "int dep(void) { return 7; }"),
          {"lib/libdep.so.1"});
  library("lib/libdep.so.1", printing("dep", "dep()", "int dep(void) { return 42; }"));
  pack({"lib", "-o", "grouped.nbundle"});
  const auto run_with = [](const std::string& bundle, const std::string& mounts,
                           const std::string& root) {
    output_of({built("NBPACK"), "extract", bundle, "--cache", "cache"});
    return run(with_mounts(
        "mount --bind -o ro cache cache; " + mounts,
        probe({"load=" + bundle}, {"NATIVEBUNDLE_CACHE=cache", "NATIVEBUNDLE_TMPDIR=" + root})));
  };
  const std::string no_proc = "mount -t tmpfs none /proc";
  CHECK_HAS(run_with("grouped.nbundle", "true", "missing").out, "dep 7\n");
  CHECK_HAS(run_with("grouped.nbundle", no_proc + "; mount -t tmpfs -o noexec none tmp", "tmp").out,
            "dep 7\n");
  CHECK_HAS(run_with("grouped.nbundle", no_proc, "missing").err, "error no_root: ");
  CHECK_HAS(run_with("plain.nbundle", no_proc, "missing").out, "top 42\n");
}

TEST_CASE_FIXTURE(Workspace, "random graphs of C bind as they do when installed") {
  check_random_graphs("gcc", 3, 20);
  check_random_graphs("clang-14", 4, 6);
}

TEST_CASE_FIXTURE(Workspace, "random graphs of C++ bind as they do when installed") {
  check_random_graphs("g++", 5, 8);
  check_random_graphs("clang++-14", 6, 5);
  check_random_graphs("libc++", 7, 3);
}

TEST_CASE_FIXTURE(Workspace, "random graphs bind as they do when installed through a shortcut") {
  const Words ballast = build_ballast();
  std::mt19937 random(8);
  for (int round = 0; round < 10; ++round) {
    CAPTURE(round);
    const std::string folder = std::to_string(round);
    build_random_graph({folder, round % 3 == 0 ? "clang++-14" : "gcc", ballast}, random);
    const Result result = run_graph(folder, {"-L", "ballast"}, {"NATIVEBUNDLE_LOG=debug"});
    REQUIRE(file_named(variant_of(), "libtop.so").shortcut.alone.size() > ballast.size());
    REQUIRE_MESSAGE(result.status == 0, result.err);
    CHECK_HAS(result.err, "/libheavy.so\n");  // by itself, not "in the group"
    CHECK(difference_in_sight(result.out, output_when_installed(folder)) == "");
  }
}

TEST_CASE_FIXTURE(Workspace, "random graphs with the same names run side by side or are refused") {
  std::mt19937 random(9);
  int side_by_side = 0;
  for (int round = 0; round < 13; ++round) {
    CAPTURE(round);
    const std::string folder = std::to_string(round);
    build_random_graph({folder, "gcc", {}, false}, random);
    pack({folder + "/libtop.so", "-o", folder + ".nbundle"});
    if (round == 0) {
      continue;
    }
    const std::string first = std::to_string(round - 1);
    const Result result = run(probe({"load=" + first + ".nbundle", "load=" + folder + ".nbundle"}));
    if (result.status == 0) {
      ++side_by_side;
      CHECK(difference_in_sight(
                result.out, output_when_installed(first) + output_when_installed(folder)) == "");
    } else {
      CHECK_HAS(result.err, "error clash: ");
    }
  }
  CHECK(side_by_side >= 6);
}
