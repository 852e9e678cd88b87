// Cleaning a cache while it is in use.
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <random>
#include <thread>

#include "support/workspace.hpp"

using namespace test;

namespace {

struct Pruning : Workspace {
  Words host(const Words& steps = {"load=app.nbundle"}) const {
    return probe(steps, {"NATIVEBUNDLE_CACHE=" + here + "/cache"});
  }

  static void pack_version(int value, const std::string& name = "app") {
    top_and_dep("lib", value);
    pack({"lib", "-o", name + ".nbundle"});
  }

  /// Returns its entry.
  std::string run_version(int value, const std::string& name = "app") const {
    pack_version(value, name);
    return top_of_directory(
        line_after(output_of(host({"load=" + name + ".nbundle"})), "directory "));
  }

  static void last_used(const std::string& entry, int days) {
    output_of(
        {"find", entry, "-exec", "touch", "-d", std::to_string(days) + " days ago", "{}", "+"});
  }

  static std::string cache_command(const std::string& verb, const Words& flags = {}) {
    return output_of(Words{built("NBPACK"), "cache", verb, "cache"} + flags);
  }
};

/// Two mounts of shared/, as two hosts would have, which keep their locks apart.
constexpr const char* two_hosts = R"(
  mkdir -p shared one two
  bindfs -f shared one & first=$!
  bindfs -f shared two & second=$!
  until mountpoint -q one && mountpoint -q two; do kill -0 $first $second || exit 77; sleep 0.05; done
  trap 'umount one two; wait $first $second' EXIT
)";

}  // namespace

TEST_SUITE_BEGIN("stress");

TEST_CASE_FIXTURE(Pruning, "no start fails while a cache is pruned and its users are killed") {
  top_and_dep("lib");
  write_file("blob", noise(2'000'000));
  pack({"lib", "--data", "blob", "-o", "app.nbundle", "--level", "1"});
  const auto start = std::chrono::steady_clock::now();
  output_of(host());
  const auto lifetime = std::chrono::steady_clock::now() - start;
  std::atomic<bool> done{false};
  std::thread pruner([&] {
    while (!done) {
      CHECK(nbpack({"cache", "prune", "cache"}).status == 0);
      run({"sh", "-c",
           R"(for entry in cache/*.nb-*/; do flock -n "$entry" rm -rf "$entry"; done)"});
    }
  });
  const auto use = [&](unsigned seed) {
    std::mt19937_64 random(seed);
    for (int round = 0; round < 16; ++round) {
      Child user(host({"load=app.nbundle", "wait"}));
      if (round % 3 == 0) {
        std::this_thread::sleep_for(lifetime * (random() % 100) / 50);
        continue;  // killed wherever it is
      }
      const std::string directory = line_after(user.await_ready(), "directory ");
      CHECK(visible_names_in(directory) == Words{"blob", "libdep.so.1", "libtop.so"});
      CHECK(user.finish().status == 0);
      std::this_thread::sleep_for(lifetime * (random() % 4));
    }
  };
  std::thread other([&] { CHECK_NOTHROW(use(1)); });
  CHECK_NOTHROW(use(2));
  other.join();
  done = true;
  pruner.join();
  output_of(host());
  CHECK(names_in("tmp") == Words{});
  CHECK_HAS(cache_command("prune"), "removed app");
  CHECK(names_in("cache") == Words{});
}

TEST_SUITE_BEGIN("hosts");

TEST_CASE_FIXTURE(Pruning, "an entry that a clean-up holds is not used") {
  const std::string entry = run_version(1);
  Child cleaner({"flock", "--exclusive", entry, "sh", "-c", "echo ready; cat"});
  cleaner.await_ready();
  const Result result = run(host());
  CHECK_HAS(result.out, "top 1\ndirectory " + here + "/tmp/nativebundle-");
  CHECK_HAS(result.err, "a clean-up holds it");
}

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Pruning, "a new version removes that bundle's entries after 30 idle days") {
  const std::string stale = run_version(1);
  const std::string recent = run_version(2);
  const std::string of_another = run_version(3, "another");
  const std::string used_again = run_version(4);
  const std::string only_read = run_version(5);
  const std::string running = run_version(6);
  Child service(host({"load=app.nbundle", "wait"}));
  service.await_ready();
  for (const std::string& entry : {stale, of_another, used_again, only_read, running}) {
    last_used(entry, 31);
  }
  last_used(recent, 29);
  run_version(4);
  output_of({"find", only_read, "-type", "f", "-exec", "touch", "-a", "{}", "+"});
  CHECK(exists(stale));

  run_version(7);
  CHECK_FALSE(exists(stale));
  for (const std::string& entry : {recent, of_another, used_again, only_read, running}) {
    CHECK_MESSAGE(exists(entry + "/bundle/files/libtop.so"), entry);
  }
}

TEST_CASE_FIXTURE(Pruning, "a read of any one file shows that an entry is in use") {
  const std::string entry = run_version(1);
  for (const char* name : {"/bundle/files/libtop.so", "/bundle/files/libdep.so.1"}) {
    CAPTURE(name);
    last_used(entry, 31);
    output_of({"touch", "-a", entry + name});
    CHECK_LACKS(cache_command("prune", {"--older-than", "7"}), "removed");
  }
}

TEST_CASE_FIXTURE(Pruning, "nbpack lists a cache and prunes only what is ours and unused") {
  const std::string old_entry = run_version(1);
  const std::string idle = run_version(2);
  const std::string running = run_version(3);
  Child service(host({"load=app.nbundle", "wait"}));
  service.await_ready();
  write_file("cache/notes/file", "someone's");
  write_file("cache/core-linux-x64-0123abcd/libnativebundle_core.so", "\177ELF64");
  last_used(old_entry, 12);
  const auto name = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };

  const std::string list = cache_command("list");
  CHECK_HAS(list, " kB  used 12 days ago  " + name(old_entry) + '\n');
  CHECK_HAS(list, "6 B  used today        core-linux-x64-0123abcd\n");
  CHECK(count_of(list, " used ") == 4);

  CHECK(lines_with(cache_command("prune", {"--older-than", "7"}), "removed") ==
        Words{"removed " + name(old_entry)});
  CHECK_HAS(cache_command("prune"), "kept    " + name(running) + ": it is in use");
  CHECK(names_in("cache") == Words{name(running), "core-linux-x64-0123abcd", "notes"});
  service.finish();
  cache_command("prune");
  CHECK(names_in("cache") == Words{"notes"});
  CHECK_HAS(nbpack({"cache", "list", "absent"}).err, "absent is not a folder");
}

TEST_CASE_FIXTURE(Pruning, "a user's folder is not pruned for a name like an entry's") {
  run_version(1);
  const std::string hash(32, 'a');
  const Words mine{"Backup.nb-" + hash + "/libtop.so",
                   "app.nb-" + hash + "/notes",
                   "core-dumps-20240101/libnativebundle_core.so",
                   "core-linux-x64-20240101/libtop.so",
                   "core-win-x64-20240101/nativebundle_core.dll",
                   "nativebundle-" + hash + "/notes"};
  for (const std::string& file : mine) {
    write_file("cache/" + file, file.ends_with(".so") ? read_file("lib/libtop.so") : "text");
  }
  output_of({"chmod", "-R", "go=u-w", "cache"});
  last_used("cache", 31);
  run_version(2);
  CHECK(lines_with(cache_command("prune"), "removed app").size() == 1);
  for (const std::string& file : mine) {
    CHECK_MESSAGE(exists("cache/" + file), file);
  }
}

TEST_CASE_FIXTURE(Pruning, "the caches of earlier releases are pruned") {
  for (const std::string format : {"format-1", "format-2"}) {
    output_of({"tar", "--no-same-owner", "-xf",
               built("SOURCE") + "/tests/release/" + format + "/cache.tar.gz"});
    CHECK_HAS(cache_command("prune"), "removed ");
    CHECK(names_in("cache") == Words{});
  }
}

TEST_CASE_FIXTURE(Pruning, "an nbpack that has no core for a cache says so") {
  pack_version(1);
  std::filesystem::create_directories("alone/bin");
  std::filesystem::copy_file(built("NBPACK"), "alone/bin/nbpack");
  const Result result = run({"alone/bin/nbpack", "extract", "app.nbundle", "--cache", "cache"});
  CHECK(result.status == 0);
  CHECK_HAS(result.err, "the cache gets no core for linux-x64");
}

TEST_SUITE_BEGIN("slow as root");

TEST_CASE_FIXTURE(Pruning, "nothing is swept or pruned where another host's lock cannot be seen") {
  pack_version(1);
  const std::string script = two_hosts + std::string(R"sh(
    held=nativebundle-0123456789abcdef0123456789abcdef
    mkdir one/$held
    NATIVEBUNDLE_TMPDIR=two flock --shared one/$held "$@"
    echo "left: $(ls shared)"
    "$0" cache prune two || true)sh");
  const Result result = run(Words{"unshare", "--mount", "sh", "-ec", script, built("NBPACK")} +
                            probe({"load=app.nbundle"}));
  if (constexpr int skipped = 77; result.status == skipped) {  // CTest's SKIP_RETURN_CODE
    std::cout << "Skipped: this machine cannot mount FUSE: " << result.err << std::flush;
    std::_Exit(skipped);
  }
  CHECK_HAS(result.out + result.err, "directory " + here + "/two/nativebundle-");
  CHECK_HAS(result.out, "left: nativebundle-0123456789abcdef0123456789abcdef\n");
  CHECK_HAS(result.err, "is on a shared file system");
}
