// When a cached file is hashed again, and when its stamp is trusted instead.
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "support/in_process.hpp"
#include "support/workspace.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("hosts");

namespace {

struct Stamped : Workspace {
  Stamped() {
    top_and_dep("lib");
    write_file("blob", noise(100'000));
    pack({"lib", "--data", "blob", "-o", "app.nbundle"});
    blob = line_after(output_of(start("stamp")), "directory ") + "/blob";
  }

  [[nodiscard]] Words start(const std::string& check) const {
    return probe({"load=app.nbundle"},
                 {"NATIVEBUNDLE_CACHE=" + here + "/cache", "NATIVEBUNDLE_CACHE_CHECK=" + check});
  }

  template <typename Action>
  bool reads_the_blob(Action action) const {
    const int watcher = ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    REQUIRE(::inotify_add_watch(watcher, blob.c_str(), IN_ACCESS) >= 0);
    action();
    std::array<char, 4096> events{};
    const bool was_read = ::read(watcher, events.data(), events.size()) > 0;
    ::close(watcher);
    return was_read;
  }

  [[nodiscard]] bool hashes(const std::string& check) const {
    return reads_the_blob([&] { CHECK_HAS(output_of(start(check)), "top 42"); });
  }

  std::string blob;
};

}  // namespace

TEST_CASE_FIXTURE(Stamped, "a stamped file is hashed again only if its stamp cannot be trusted") {
  CHECK_FALSE(hashes("stamp"));
  CHECK(hashes("hash"));
  CHECK(hashes(""));
  CHECK_HAS(run(start("stamps")).err, "NATIVEBUNDLE_CACHE_CHECK is \"stamps\", not hash or stamp");

  const std::string stamps = fs::path(blob).replace_filename(".nb-stamps");
  for (const Words& change : {Words{"touch", blob}, Words{"chmod", "o+w", stamps},
                              Words{"truncate", "-s", "9", stamps}}) {
    output_of(change);
    CHECK(hashes("stamp"));
    CHECK_FALSE(hashes("stamp"));
  }
}

TEST_CASE_FIXTURE(Stamped, "a change that keeps a stamped file's size and time is still repaired") {
  const fs::file_time_type written = fs::last_write_time(blob);
  output_of({"dd", "if=/dev/zero", "of=" + blob, "count=1", "conv=notrunc"});
  fs::last_write_time(blob, written);
  CHECK_HAS(run(start("stamp")).err, "starting with blob");
  CHECK(read_file(blob) == read_file("blob"));
  CHECK_FALSE(hashes("stamp"));
}

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Stamped, "nbpack stamps the cache that it fills") {
  fs::remove_all("cache");
  output_of({"env", "NATIVEBUNDLE_CACHE_CHECK=stamp", built("NBPACK"), "extract", "app.nbundle",
             "--cache", "cache"});
  CHECK_FALSE(hashes("stamp"));
}

TEST_CASE_FIXTURE(Stamped, "stamps that are out of date do not pile up") {
  for (int round = 0; round < 12; ++round) {
    output_of({"touch", blob});
    output_of(start("stamp"));
  }
  CHECK(count_of(read_file(fs::path(blob).replace_filename(".nb-stamps")), "\n") <= 7);
}

TEST_CASE_FIXTURE(Stamped, "a cached file on demand is hashed only in a run that asks for it") {
  pack({"lib", "--data", "blob", "--on-demand", "blob", "-o", "app.nbundle"});
  const Words asking = start("hash") + Words{"find=blob"};
  blob = line_after(output_of(asking), "found ");
  CHECK_FALSE(hashes("hash"));
  CHECK(reads_the_blob([&] { output_of(asking); }));
}

TEST_CASE_FIXTURE(Stamped, "trusted keys hash a stamped cache") {
  output_of({"openssl", "genpkey", "-algorithm", "ed25519", "-out", "key.pem"});
  output_of({built("NBPACK"), "sign", "app.nbundle", "--key", "key.pem"});
  nativebundle::Options options = in_tmp();
  options.cache = "cache";
  options.cache_check = NB_CACHE_CHECK_STAMP;
  const auto open = [&] { nativebundle::Bundle::open("app.nbundle", options); };
  CHECK_FALSE(reads_the_blob(open));
  options.trusted_keys = {output_of({"openssl", "pkey", "-in", "key.pem", "-pubout"})};
  CHECK(reads_the_blob(open));
}

TEST_CASE_FIXTURE(Stamped, "stamps serve in a cache that is mounted read-only") {
  CHECK_FALSE(reads_the_blob([&] {
    CHECK_HAS(output_of(with_mounts("mount --bind -o ro cache cache", start("stamp"))),
              "directory " + here + "/cache/");
  }));
}
