// --depfile, judged by Make.
#include <filesystem>

#include "support/cross.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

namespace {

struct MadeBundle : Workspace {
  /// Packs with Make, and leaves all files older than any change that follows.
  void make(const std::string& arguments, const std::string& output = "app.nbundle") const {
    write_file("Makefile", here + '/' + output + ":\n\t'" + built("NBPACK") + "' build " +
                               arguments + " -o $@ --depfile rules/app.d\n-include rules/app.d\n");
    output_of({"make", "--always-make"});
    CHECK(is_up_to_date());
    output_of({"find", ".", "-exec", "touch", "-h", "-d", "2001-01-01", "{}", "+"});
  }

  static bool is_up_to_date() {
    const Result result = run({"make", "--question"});
    CHECK(result.err == "");
    return result.status == 0;
  }
};

}  // namespace

TEST_CASE_FIXTURE(MadeBundle, "Make packs again after any change to a data folder") {
  library("libf.so", "");
  write_file("data/deep/old $ #1", "");
  make("libf.so --data data");
  SUBCASE("added") { write_file("data/deep/new", ""); }
  SUBCASE("changed") { write_file("data/deep/old $ #1", "more"); }
  SUBCASE("removed") { fs::remove("data/deep/old $ #1"); }
  CHECK_FALSE(is_up_to_date());
}

TEST_CASE_FIXTURE(MadeBundle, "Make packs again when a new file would be packed") {
  top_and_dep("late");
  fs::create_directories("in/a");
  fs::create_directory("early");
  fs::rename("late/libtop.so", "in/a/libtop.so");
  library("plugins/libone.so", "");
  write_file("terms/LICENSE", "ours");
  make("'in/*/*.so' -L early -L late --plugin 'plugins/*' --license terms");
  SUBCASE("a glob's new match") { write_file("in/a/libnew.so", ""); }
  SUBCASE("in a new folder") { write_file("in/b/libnew.so", ""); }
  SUBCASE("a dependency in an earlier folder") { write_file("early/libdep.so.1", ""); }
  SUBCASE("a plug-in") { write_file("plugins/libtwo.so", ""); }
  SUBCASE("a licence") { write_file("terms/LICENSE", "theirs"); }
  CHECK_FALSE(is_up_to_date());
}

TEST_CASE_FIXTURE(MadeBundle, "Make watches the globs of a variant that is for other platforms") {
  library("libf.so", "");
  dll("fast/f.dll", "int fast;");
  fs::remove("fast/f.dll.lib");
  write_file("nbpack.toml",
             "[[variant]]\nname = 'fast'\ninputs = 'fast/*'\n"
             "[[variant]]\nname = 'plain'\ninputs = 'libf.so'\n");
  make("--platform linux-x64");
  library("fast/libf.so", "int fast;");
  CHECK_FALSE(is_up_to_date());
}

TEST_CASE_FIXTURE(Workspace, "a dry run writes the same depfile and nothing else") {
  top_and_dep("lib");
  const Words flags{"lib/libtop.so", "-o", "app.nbundle", "--sbom", "sbom.json", "--depfile"};
  pack(flags + Words{"dry.d", "--dry-run"});
  CHECK_FALSE((exists("app.nbundle") || exists("sbom.json")));
  pack(flags + Words{"real.d"});
  CHECK(read_file("dry.d") == read_file("real.d"));
}

TEST_CASE_FIXTURE(MadeBundle, "Make packs again when a dependency's link is moved on") {
  top_and_dep("lib");
  fs::rename("lib/libdep.so.1", "lib/libdep.so.1.0");
  fs::create_symlink("libdep.so.1.0", "lib/libdep.so.1");
  make("lib/libtop.so");
  write_file("lib/libdep.so.1.1", read_file("lib/libdep.so.1.0"));
  output_of({"ln", "-sf", "libdep.so.1.1", "lib/libdep.so.1"});
  CHECK_FALSE(is_up_to_date());
}

TEST_CASE_FIXTURE(MadeBundle, "an output inside an input folder is up to date once it is packed") {
  top_and_dep("lib");
  make("lib", "lib/app.nbundle");
}

TEST_CASE_FIXTURE(MadeBundle, "a data folder inside the output folder is watched too") {
  library("libf.so", "");
  write_file("classes/data/old", "");
  make("libf.so --name app --data classes/data", "classes");
  write_file("classes/data/new", "");
  CHECK_FALSE(is_up_to_date());
}

TEST_CASE_FIXTURE(MadeBundle, "with a name that Make cannot spell it packs every time") {
  library("libf.so", "");
  make("libf.so");
  for (const std::string name : {"12:30", "a;b", "year=2024", "a|b"}) {
    CAPTURE(name);
    write_file(name, "");
    pack({"libf.so", "--data", name, "-o", "app.nbundle", "--depfile", "rules/app.d"});
    CHECK_FALSE(is_up_to_date());
  }
}

TEST_CASE_FIXTURE(Workspace, "a depfile never takes the place of a library or an input") {
  library("liba.so", "");
  library("libb.so", "");
  write_file("notes.txt", "notes");
  for (const std::string victim : {"liba.so", "libb.so", "notes.txt"}) {
    const std::string before = read_file(victim);
    const Result result = nbpack(
        {"build", "--depfile", victim, "libb.so", "--data", "notes.txt", "-o", "app.nbundle"});
    CHECK(result.status != 0);
    CHECK_HAS(result.err, victim);
    CHECK((read_file(victim) == before));
  }
}
