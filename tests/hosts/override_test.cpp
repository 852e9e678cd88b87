// NATIVEBUNDLE_OVERRIDE, and the folders that nbpack extract makes for it.
#include <filesystem>

#include "support/in_process.hpp"
#include "support/workspace.hpp"

using namespace test;
using nativebundle::Bundle;
namespace fs = std::filesystem;

namespace {

struct Overridden : Workspace {
  Overridden() {
    top_and_dep("lib", 42);
    write_file("notes.txt", "hello");
    pack({"lib/libtop.so", "--data", "notes.txt", "--env", "NOTES=${BUNDLE}", "-o", "app.nbundle"});
    top_and_dep(fresh, 7);
  }

  static Result load_with(const std::string& setting) {
    return run(probe({"load=app.nbundle"}, {"NATIVEBUNDLE_OVERRIDE=" + setting}));
  }

  static nativebundle::Options overriding(const std::string& setting) {
    nativebundle::Options options = in_tmp();
    options.override = setting;
    return options;
  }

  const std::string fresh = "my build";
};

}  // namespace

TEST_SUITE_BEGIN("hosts");

TEST_CASE_FIXTURE(Overridden, "an override's libraries run with a warning and its folder is kept") {
  const Words listing{"find", fresh, "-printf", "%p %s %T@ %m\n"};
  const std::string before = output_of(listing);
  const Result result = load_with("other=elsewhere,app=" + fresh);
  CHECK_HAS(result.out, "top 7\n");
  CHECK(line_after(result.out, "directory ") == here + '/' + fresh);
  CHECK(count_of(result.err, "bundle \"app\" is overridden") == 1);
  CHECK_HAS(result.err, "missing:   notes.txt");
  CHECK(output_of(listing) == before);
  CHECK(names_in("tmp") == Words{});

  const Result other = load_with("other=" + fresh);
  CHECK_HAS(other.out, "top 42\n");
  CHECK(other.err == "");
}

TEST_CASE_FIXTURE(Overridden, "an override that cannot be followed never runs the packed code") {
  fs::remove(fresh + "/libdep.so.1");
  const std::string private_name = "nativebundle-" + std::string(32, 'a');
  fs::copy("lib", private_name);
  const std::map<std::string, std::string> settings{
      {"app=" + fresh, "lacks libdep.so.1"}, {"app=absent", "is not a folder"},
      {"app=", "is not a folder"},           {"app=" + private_name, "a private directory"},
      {"App=lib", "write name=DIR"},         {"lib", "write name=DIR"}};
  for (const auto& setting : settings) {
    const Result result = load_with(setting.first);
    CHECK(result.status == 1);
    CHECK(result.out == "");
    CHECK_HAS(result.err, setting.second);
  }
}

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Overridden, "an override warns once and survives closing") {
  fs::rename(fresh, "a, b");
  nativebundle::Options options = overriding("app=a, b, other=c");
  int warnings = 0;
  options.log_sink = [&](nb_log_level, std::string_view) { ++warnings; };
  for (int round = 0; round < 2; ++round) {
    const Bundle bundle = Bundle::open("app.nbundle", options);
    CHECK(bundle.load("top").symbol<int()>("top")() == 7);
    CHECK(bundle.report().overridden);
    CHECK(bundle.files().front().sha256 == "");
    CHECK(bundle.environment().at("NOTES") == here + "/a, b");
    bundle.close();
  }
  CHECK(warnings == 1);
  CHECK(names_in("a, b") == Words{"libdep.so.1", "libtop.so"});
}

TEST_CASE_FIXTURE(Overridden,
                  "a loaded copy of the packed library does not pass for its override") {
  Bundle::open("app.nbundle", in_tmp()).load();
  const Bundle bundle = Bundle::open("app.nbundle", overriding("app=" + fresh));
  CHECK(bundle.load("top").symbol<int()>("top")() == 7);
}

TEST_CASE_FIXTURE(Overridden, "an override is refused where two names of a library differ") {
  fs::create_symlink("libtop.so", "lib/libtop.so.1");
  pack({"lib", "-o", "app.nbundle"});
  fs::copy_file(fresh + "/libtop.so", fresh + "/libtop.so.1");
  CHECK_HAS(load_with("app=" + fresh).out, "top 7\n");

  write_file(fresh + "/libtop.so.1", read_file(fresh + "/libtop.so") + "changed");
  CHECK_HAS(load_with("app=" + fresh).err, "has different files for libtop.so");
}

TEST_CASE_FIXTURE(Overridden, "extract can print only the directory") {
  const Words extract{built("NBPACK"), "extract", "app.nbundle", "--print-directory"};
  CHECK(output_of(extract + Words{"-o", "out é/"}) == here + "/out é\n");
  const std::string cached = output_of(extract + Words{"--cache", "cache"});
  const std::string out = output_of(probe({"load=app.nbundle"}, {"NATIVEBUNDLE_CACHE=cache"}));
  CHECK(cached == line_after(out, "directory ") + '\n');

  fs::copy_file(fresh + "/libdep.so.1", "out é/libdep.so.1", fs::copy_options::overwrite_existing);
  CHECK_HAS(load_with("app=out é").out, "top 7\n");
}
