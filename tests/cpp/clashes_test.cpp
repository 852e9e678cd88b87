// The clashes that only C and C++ programs can set up. hosts/clashes_test.cpp has the others.
#include <dlfcn.h>

#include "support/in_process.hpp"
#include "support/workspace.hpp"

using namespace test;
using nativebundle::Bundle;
TEST_SUITE_BEGIN("native");

namespace {

/// Loads a bundle, from a folder, through a second runtime: the shims' core.
void load_in_another_runtime(const std::string& folder) {
  void* core = ::dlopen(built("CORE").c_str(), RTLD_NOW | RTLD_LOCAL);
  REQUIRE(core != nullptr);
  const auto open = reinterpret_cast<decltype(&nb_open_source)>(::dlsym(core, "nb_open_source"));
  const auto load =
      reinterpret_cast<decltype(&nb_bundle_load_entries)>(::dlsym(core, "nb_bundle_load_entries"));
  const auto release =
      reinterpret_cast<decltype(&nb_bundle_release)>(::dlsym(core, "nb_bundle_release"));
  REQUIRE((open != &nb_open_source));

  struct Reader {
    std::string folder;
    std::string unread;
  } reader{folder, ""};
  nb_source source{};
  source.size = sizeof source;
  source.user = &reader;
  source.open = [](void* user, const char* entry) {
    auto& self = *static_cast<Reader*>(user);
    self.unread = read_file(self.folder + '/' + entry);
    return 1;
  };
  source.read = [](void* user, void* buffer, size_t capacity) {
    std::string& unread = static_cast<Reader*>(user)->unread;
    const std::size_t count = unread.copy(static_cast<char*>(buffer), capacity);
    unread.erase(0, count);
    return static_cast<int64_t>(count);
  };
  nb_options options{};
  options.size = sizeof options;
  options.name = "other";
  options.tmpdir = "tmp";
  nb_bundle* bundle = nullptr;
  REQUIRE(open(&source, &options, &bundle) == nullptr);
  REQUIRE(load(bundle) == nullptr);
  release(bundle);
  ::dlclose(core);
}

struct TwoVersions : Workspace {
  TwoVersions() {
    top_and_dep("old", 1);
    top_and_dep("new", 2);
    pack({"old", "-o", "old.nbundle"});
    pack({"new", "-o", "new.nbundle"});
  }

  static int top_of(const Bundle& bundle) { return bundle.load("top").symbol<int()>("top")(); }
  static std::string failure_to_load(const std::string& file,
                                     const nativebundle::Options& options = in_tmp()) {
    return failure_of([&] { Bundle::open(file, options).load(); });
  }
};

}  // namespace

TEST_CASE_FIXTURE(TwoVersions, "clashes are found between two copies of the runtime") {
  pack({"old", "-o", "tree", "--name", "other"});
  load_in_another_runtime("tree");
  REQUIRE(names_in("tmp").size() == 1);  // closing the core did not run its exit handler
  const std::string theirs = here + "/tmp/" + names_in("tmp").front();

  CHECK_HAS(failure_to_load("new.nbundle"), "from another bundle\n  loaded:    " + theirs);
  const Bundle same = Bundle::open("old.nbundle", in_tmp());
  CHECK(top_of(same) == 1);
  CHECK(same.load("dep").path() == theirs + "/libdep.so.1");
}

TEST_CASE_FIXTURE(TwoVersions, "the system's copy is refused when the caller asks") {
  REQUIRE(::dlopen("./old/libdep.so.1", RTLD_LAZY) != nullptr);
  nativebundle::Options options = in_tmp();
  options.refuse_system_copies = true;
  CHECK_HAS(failure_to_load("new.nbundle", options), "clash: ");
  CHECK(names_in("tmp") == Words{});
  CHECK(failure_to_load("old.nbundle", options) == "no error");
}

TEST_CASE_FIXTURE(TwoVersions, "closing a bundle makes way for another version") {
  const Bundle old = Bundle::open("old.nbundle", in_tmp());
  const Bundle next = Bundle::open("new.nbundle", in_tmp());
  CHECK(top_of(old) == 1);
  CHECK_HAS(failure_of([&] { next.load(); }), "clash: ");
  old.close();
  CHECK(top_of(next) == 2);
}

TEST_CASE_FIXTURE(TwoVersions, "a directory stays while another bundle shares a library from it") {
  const Bundle first = Bundle::open("old.nbundle", in_tmp());
  const Bundle second = Bundle::open("old.nbundle", in_tmp());
  first.load();
  second.load();
  first.close();
  CHECK(exists(first.directory() / "libdep.so.1"));
  second.close();
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(TwoVersions,
                  "a library that outlived its directory is still told from another version") {
  for (const std::string folder : {"old", "new"}) {
    // They differ only in writable data, so the code and constants in memory are the same.
    library(folder + "/libdep.so.1",
            std::string("int value = ") + (folder == "old" ? "1" : "2") +
                "; int dep(void) { return value; }",
            {"-Wl,-z,nodelete", "-Wl,--build-id"});
    pack({folder, "-o", folder + ".nbundle"});
  }
  const Bundle first = Bundle::open("old.nbundle", in_tmp());
  first.load();
  first.close();
  REQUIRE(names_in("tmp") == Words{});
  CHECK_HAS(failure_to_load("new.nbundle"), "from another bundle");
  CHECK(top_of(Bundle::open("old.nbundle", in_tmp())) == 1);
}
