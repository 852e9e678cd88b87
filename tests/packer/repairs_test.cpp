// The repairs that nbpack makes to its copies of ELF libraries.
#include <algorithm>
#include <filesystem>
#include <random>

#include "plan/order.hpp"
#include "support/in_process.hpp"
#include "support/manifests.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

namespace {

/// lib/ must pack with no repair and no word, and load. So it must with no file edited at all.
void check_unedited(bool dep_works_alone = false) {
  CHECK(pack({"lib", "--no-repair", "--strict", "-o", "app.nbundle"}).err == "");
  pack({"lib", "--keep", "*", "--strict", "-o", "kept/app.nbundle"});
  const nb::Manifest kept = manifest_of("kept/app.nbundle");
  for (const nb::File& file : kept.variants.at(0).files) {
    CHECK(file.content.sha256 == sha256_of("lib/" + file.name));
  }
  CHECK_HAS(output_of(probe({"load=kept/app.nbundle"})), "top 42\n");
  fs::remove_all("lib");
  CHECK_HAS(output_of(probe({"load=app.nbundle"})), "top 42\n");
  if (dep_works_alone) {
    const auto bundle = nativebundle::Bundle::open("app.nbundle", in_tmp());
    CHECK(bundle.load("dep").symbol<int()>("dep")() == 42);
  }
}

/// lib/ must fail under --no-repair, and otherwise load with `changed` edited, in our copy.
void check_repaired(const std::string& fault, const std::string& changed,
                    const Words& inputs = {"lib"}) {
  const Words arguments = inputs + Words{"-o", "app.nbundle"};
  const Result refused = nbpack(Words{"build", "--no-repair"} + arguments);
  CHECK(refused.status == 1);
  CHECK_HAS(refused.err, fault);
  const Result kept = nbpack(Words{"build", "--strict", "--keep", changed} + arguments);
  CHECK(kept.status == 1);
  CHECK_HAS(kept.err, "--keep");

  const std::string before = output_of({"sh", "-c", "sha256sum lib/*"});
  const Result result = pack(arguments + Words{"--strict"});
  CHECK_HAS(result.err, fault);
  CHECK_HAS(result.err, "  repaired:  ");
  CHECK(output_of({"sh", "-c", "sha256sum lib/*"}) == before);
  CHECK(file_named(variant_of(), changed).original_sha256 == sha256_of("lib/" + changed));
  fs::remove_all("lib");
  CHECK_HAS(output_of(probe({"load=app.nbundle"})), "top 42\n");
}

std::string prints_dep() { return printing("top", "dep()", "int dep(void);"); }

/// libtop.so, which prints what the function `dep` of the plug-in libdep.so gives.
void build_opener(const Words& link = {}) {
  library(
      "lib/libtop.so",
      printing(
          "top", "call()",
          "#include <dlfcn.h>\nstatic int call(void) { void* h = dlopen(\"libdep.so\", RTLD_NOW);"
          " return h ? ((int (*)(void))dlsym(h, \"dep\"))() : -1; } int table = 42;"),
      link);
}

void library_without_soname(const std::string& path, const std::string& source) {
  write_file("lib/source.c", source);
  output_of({"gcc", "-shared", "-fPIC", "lib/source.c", "-o", path});
}

/// Each library's random imports. With `cycles`, they may point either way.
std::vector<std::vector<std::size_t>> random_graph(std::mt19937& random, std::size_t size,
                                                   bool cycles) {
  std::vector<std::vector<std::size_t>> imports(size);
  for (std::size_t from = 0; from < size; ++from) {
    for (std::size_t to = 0; to < (cycles ? size : from); ++to) {
      if (to != from && random() % (2 * size) < 3) {
        imports[from].push_back(to);
      }
    }
  }
  return imports;
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "a dependency with no SONAME needs no edit") {
  library_without_soname("lib/libdep.so", "int dep(void) { return 42; }");
  SUBCASE("by name") {
    library("lib/libtop.so", prints_dep(), {"-Llib", "-ldep"});
    check_unedited();
  }
  SUBCASE("unless the linker was given its path") {
    library("lib/libtop.so", prints_dep(), {here + "/lib/libdep.so"});
    check_repaired("imports by the path " + here, "libtop.so");
  }
}

TEST_CASE_FIXTURE(Workspace, "an under-linked library needs no edit and still loads by itself") {
  library("lib/libdep.so", "extern int table; int dep(void) { return table; }");
  SUBCASE("a sibling") {
    library("lib/libtable.so", "int table = 42;");
    library("lib/libtop.so", prints_dep(), {"lib/libdep.so", "lib/libtable.so"});
  }
  SUBCASE("its own importer") {
    library("lib/libtop.so", "int table = 42;\n" + prints_dep(), {"lib/libdep.so"});
  }
  SUBCASE("a system library that its importer has") {
    library("lib/libdep.so",
            "const char* zlibVersion(void); int dep(void) { return *zlibVersion() - 7; }",
            {"-Wl,-z,now"});
    library("lib/libtop.so", prints_dep(), {"lib/libdep.so", "-lz"});
  }
  check_unedited(true);
}

TEST_CASE_FIXTURE(Workspace, "a symbol that an unread system library may define is left to it") {
  library("system/libvendor.so.1", "int dep(void) { return 42; }");
  library("lib/libtop.so", prints_dep(), {"system/libvendor.so.1"});
  library("lib/libunrelated.so", printing("own", "dep()", "int dep(void) { return 2; }"));
  CHECK(pack({"lib", "--system", "libvendor.so.1", "-o", "app.nbundle"}).err == "");
  CHECK(file_named(variant_of(), "libtop.so").needs.empty());
  CHECK_HAS(output_of(probe({"load=app.nbundle"}, {"LD_LIBRARY_PATH=system"})), "top 42\nown 2\n");
}

TEST_CASE_FIXTURE(Workspace, "a cycle needs no edit and the entry in it starts last") {
  library("lib/libtop.so", "");
  library("lib/libzdep.so",
          "int half(void); static int value; int dep(void) { return value; }\n"
          "__attribute__((constructor)) static void start(void) { value = 2 * half(); }",
          {"lib/libtop.so"});
  library("lib/libtop.so", "int half(void) { return 21; }\n" + prints_dep(), {"lib/libzdep.so"});
  check_unedited();
}

TEST_CASE_FIXTURE(Workspace, "a file under --keep stays as it is") {
  top_and_dep("lib");
  for (const Words& flags : {Words{}, Words{"--isolate"}}) {
    for (const std::string kept : {"libdep.so.1", "libtop.so"}) {
      pack(Words{"lib", "--keep", kept.substr(0, 6) + '*', "--strict", "-o", "app.nbundle"} +
           flags);
      CHECK(file_named(variant_of(), kept).content.sha256 == sha256_of("lib/" + kept));
      CHECK_HAS(output_of(probe({"load=app.nbundle"})), "top 42\n");
    }
  }
}

TEST_CASE_FIXTURE(Workspace, "a library that checks its own bytes stays as it is unasked") {
  for (const std::string check : {"libdep.so.1.hmac", ".libdep.so.1.hmac", "libdep.chk"}) {
    fs::remove_all("lib");
    top_and_dep("lib");
    write_file("lib/" + check, "its hash");
    CHECK_HAS(pack({"lib/libtop.so", "--strip", "--strict", "-o", "app.nbundle"}).err,
              "checks its own bytes against " + check);
    CHECK(file_named(variant_of(), "libdep.so.1").content.sha256 == sha256_of("lib/libdep.so.1"));
    CHECK(file_named(variant_of(), check).kind == nb::FileKind::data);
    CHECK_HAS(output_of(probe({"load=app.nbundle"})), "top 42\n");
  }
}

TEST_CASE_FIXTURE(Workspace, "a prefix that cannot move is warned of until each variable is set") {
  write_file("env/share/gdal/table", "7");
  write_file("env/share/proj/table", "7");
  library(
      "env/lib/libgeo.so",
      replaced(R"(const char* paths[] = {"@/share/gdal", "@/share/proj"};)", "@", here + "/env"));
  const Words with_one{"env/lib/libgeo.so", "--env", "GDAL_DATA=${BUNDLE}/share/gdal", "-o",
                       "app.nbundle"};
  const std::string said = pack(with_one).err;
  CHECK_HAS(said, "warning: ");
  CHECK_HAS(said, "in their place: --env PROJ_DATA='${BUNDLE}/share/proj'\n");
  pack(with_one + Words{"--env", "PROJ_DATA=${BUNDLE}/share/proj", "--strict"});
}

TEST_CASE("in random graphs each library follows what it needs unless they form a cycle") {
  std::mt19937 random(7);
  for (int round = 0; round < 300; ++round) {
    const std::size_t size = 1 + random() % 14;
    const auto imports = random_graph(random, size, round % 2 == 0);
    nb::Variant variant;
    std::vector<std::vector<bool>> reaches(size, std::vector<bool>(size));
    for (std::size_t from = 0; from < size; ++from) {
      variant.files.emplace_back().name = std::to_string(random());
      reaches[from][from] = true;
      for (const std::size_t to : imports[from]) {
        variant.files[from].needs.push_back({"", to});
        reaches[from][to] = true;
      }
    }
    for (std::size_t step = 0; step < size * size * size; ++step) {  // Warshall's closure
      const std::size_t via = step / size / size;
      const std::size_t from = step / size % size;
      reaches[from][step % size] =
          reaches[from][step % size] || (reaches[from][via] && reaches[via][step % size]);
    }

    std::vector<std::size_t> group_of(size, size);
    const auto groups = nb::pack::dependency_components(variant);
    for (std::size_t group = 0; group < groups.size(); ++group) {
      for (const std::size_t file : groups[group]) {
        group_of[file] = group;
      }
    }
    nb::pack::choose_entries(variant);
    for (std::size_t to = 0; to < size; ++to) {
      REQUIRE(group_of[to] < size);
      for (std::size_t from = 0; from < size; ++from) {
        REQUIRE((group_of[from] == group_of[to]) == (reaches[from][to] && reaches[to][from]));
        REQUIRE((!reaches[from][to] || group_of[to] <= group_of[from]));
      }
      const auto entries_above =
          std::count_if(variant.entries.begin(), variant.entries.end(),
                        [&](std::size_t entry) { return reaches[entry][to]; });
      const bool is_entry = std::count(variant.entries.begin(), variant.entries.end(), to) > 0;
      REQUIRE((is_entry ? entries_above == 1 : entries_above >= 1));
    }
  }
}

TEST_CASE_FIXTURE(Workspace, "random graphs of real libraries all load however they are linked") {
  constexpr std::size_t size = 6;
  std::mt19937 random(11);
  const auto name = [](std::size_t index) { return "lib" + std::to_string(index) + ".so"; };
  for (std::size_t index = 0; index < size; ++index) {
    library("stubs/" + name(index), "");
  }
  std::string notes;
  for (int round = 0; round < 10; ++round) {
    CAPTURE(round);
    const auto imports = random_graph(random, size, round % 3 != 0);
    Words expected;
    for (std::size_t from = 0; from < size; ++from) {
      // Data must be bound at load time, so each use of it proves an edge. Some edges go unlinked.
      std::string declarations =
          "int value" + std::to_string(from) + " = " + std::to_string(from) + ';';
      std::string sum = "0";
      std::size_t total = 0;
      Words link;
      for (const std::size_t to : imports[from]) {
        declarations += "extern int value" + std::to_string(to) + ';';
        sum += " + value" + std::to_string(to);
        total += to;
        link = random() % 4 == 0 ? link : link + Words{"stubs/" + name(to)};
      }
      library("lib/" + name(from), printing(name(from), sum, declarations), link);
      expected.push_back(name(from) + ' ' + std::to_string(total) + '\n');
    }
    notes += pack(Words{"lib", "--strict", "-o", "app.nbundle"} +
                  (round % 2 == 0 ? Words{} : Words{"--isolate"}))
                 .err;
    const std::string out = output_of(probe({"load=app.nbundle"}));
    for (const std::string& line : expected) {
      CHECK(count_of(out, line) == 1);
    }
  }
  CHECK_HAS(notes, "under-linked");
}

TEST_CASE_FIXTURE(Workspace, "a plug-in beats LD_LIBRARY_PATH with no edit to its opener") {
  library("lib/libdep.so", "int dep(void) { return 42; }");
  library("other/libdep.so", "int dep(void) { return 1; }");
  SUBCASE("with no run path") { build_opener(); }
  SUBCASE("with a DT_RPATH") { build_opener({"-Wl,--disable-new-dtags,-rpath,$ORIGIN"}); }
  SUBCASE("with a DT_RUNPATH") { build_opener({"-Wl,--enable-new-dtags,-rpath,$ORIGIN"}); }
  SUBCASE("with one that leads elsewhere") { build_opener({"-Wl,-rpath,$ORIGIN/plugins"}); }
  pack({"lib", "--plugin", "libdep.so", "--no-repair", "-o", "app.nbundle"});
  for (const std::string cache : {"", "cache"}) {
    const Result result =
        run(probe({"load=app.nbundle"}, {"LD_LIBRARY_PATH=other", "NATIVEBUNDLE_CACHE=" + cache}));
    CHECK_HAS(result.out, "top 42\n");
    CHECK(result.err == "");
  }
}

TEST_CASE_FIXTURE(Workspace, "a plug-in that does not import its host is made to") {
  library("lib/libdep.so", "extern int table; int dep(void) { return table; }");
  build_opener();
  check_repaired("it uses table from libtop.so, which it does not import", "libdep.so",
                 {"lib", "--plugin", "libdep.so"});
}
