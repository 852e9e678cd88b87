// Which folder a bundle is unpacked under when the temp folder is unusable, tested with real
// mounts.
#include <filesystem>

#include "support/workspace.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("hosts");

namespace {

struct Roots : Workspace {
  Roots() {
    top_and_dep("lib");
    pack({"lib", "-o", "app.nbundle"});
    fs::create_directory("run");
  }

  /// Sets tmp/ up with the commands in `mounts`, and expects the next root to be used, with tmp/
  /// left empty.
  void check_falls_back(const std::string& mounts, const std::string& reason) const {
    const Words host =
        probe({"load=app.nbundle"}, {"XDG_RUNTIME_DIR=" + here + "/run", "NATIVEBUNDLE_LOG=info"});
    const Result result = run(with_mounts(
        mounts,
        Words{"sh", "-ec", R"sh("$@"; echo "left [$(ls -A tmp 2>/dev/null)]")sh", "sh"} + host));
    CHECK_MESSAGE(result.status == 0, result.err);
    CHECK_HAS(result.out, "top 42\ndirectory " + here + "/run/nativebundle-");
    CHECK_HAS(result.out, "left []");
    CHECK_HAS(line_after(result.err, "nativebundle: info: passed over " + here + "/tmp: "), reason);
    CHECK(names_in("run") == Words{});
  }
};

}  // namespace

TEST_CASE_FIXTURE(Roots, "a noexec root is passed over") {
  check_falls_back("mount -t tmpfs -o noexec none tmp", "mounted noexec");
}

TEST_CASE_FIXTURE(Roots, "a read-only root is passed over") {
  check_falls_back("mount -t tmpfs -o ro none tmp", "Read-only file system");
}

TEST_CASE_FIXTURE(Roots, "a missing root is passed over and not created") {
  check_falls_back("rmdir tmp", "does not exist");
  CHECK_FALSE(exists("tmp"));
}

TEST_CASE_FIXTURE(Roots, "a root that is too small is passed over") {
  check_falls_back("mount -t tmpfs -o size=8k none tmp", "not enough space: 8.2 kB free");
}

TEST_CASE_FIXTURE(Roots, "a root that fills up half way is emptied and passed over") {
  // The files add up to a few kilobytes, but each takes a page.
  for (int i = 0; i < 1200; ++i) {
    write_file("data/" + std::to_string(i), std::to_string(i));
  }
  pack({"lib", "--data", "data", "-o", "app.nbundle"});
  check_falls_back("mount -t tmpfs -o size=4m none tmp", "No space left on device");
}

TEST_CASE_FIXTURE(Roots, "a root in which others can rename our directory is the last resort") {
  const Words host = probe({"load=app.nbundle"}, {"XDG_RUNTIME_DIR=" + here + "/run",
                                                  "XDG_CACHE_HOME=" + here + "/absent"});
  fs::permissions("tmp", fs::perms(01777));
  CHECK_HAS(output_of(host), "top 42\ndirectory " + here + "/tmp/nativebundle-");
  fs::permissions("tmp", fs::perms(0777));
  const fs::file_time_type before = fs::last_write_time("tmp");
  CHECK_HAS(output_of(host), "top 42\ndirectory " + here + "/run/nativebundle-");
  CHECK_MESSAGE((fs::last_write_time("tmp") == before), "a shim has written its core there");

  // A container may have a read-only file system, and only Kubernetes' emptyDir to write to.
  CHECK_HAS(output_of(with_mounts("rmdir run; mount --bind /var/tmp /var/tmp;"
                                  "mount -o remount,bind,ro /var/tmp;"
                                  "mount -t tmpfs -o noexec none /dev/shm",
                                  host)),
            "top 42\ndirectory " + here + "/tmp/nativebundle-");
}

TEST_CASE_FIXTURE(Roots, "the only root is swept even if dead directories have filled it") {
  CHECK_HAS(output_of(with_mounts("mount -t tmpfs -o size=4m none tmp;"
                                  "dead=tmp/nativebundle-$(printf %032d 0); mkdir -m 700 $dead;"
                                  "cat /dev/zero >$dead/left 2>&- || true",
                                  probe({"load=app.nbundle"}, {"NATIVEBUNDLE_TMPDIR=tmp"}))),
            "top 42\ndirectory " + here + "/tmp/nativebundle-");
}

TEST_CASE_FIXTURE(Roots, "when no root works the error has each one's reason and the setting") {
  const Result result =
      run(with_mounts("mount -t tmpfs -o noexec none tmp; mount --bind /var/tmp /var/tmp;"
                      "mount -o remount,bind,ro /var/tmp;"
                      "mount -t tmpfs -o size=4k none run; mount -t tmpfs -o noexec none /dev/shm",
                      probe({"load=app.nbundle"}, {"XDG_RUNTIME_DIR=" + here + "/run",
                                                   "XDG_CACHE_HOME=" + here + "/absent"})));
  CHECK(result.status == 1);
  CHECK_HAS(result.err, "error no_root: ");
  const auto reason_for = [&](const std::string& root) {
    return line_after(result.err, "  tried:     " + root + ": ");
  };
  CHECK_HAS(reason_for(here + "/tmp"), "mounted noexec");
  CHECK_HAS(reason_for(here + "/run"), "space");
  CHECK_HAS(reason_for("/var/tmp"), "Read-only file system");
  CHECK_HAS(reason_for(here + "/absent"), "does not exist");
  CHECK_HAS(reason_for("/dev/shm"), "mounted noexec");
  CHECK_HAS(result.err, "NATIVEBUNDLE_TMPDIR");
  std::size_t last = 0;
  for (const std::string& root :
       Words{here + "/tmp", here + "/run", "/var/tmp", here + "/absent", "/dev/shm"}) {
    const std::size_t place = result.err.find("tried:     " + root);
    CHECK(place > last);
    last = place;
  }
}

TEST_CASE_FIXTURE(Roots, "NATIVEBUNDLE_TMPDIR is the only root") {
  fs::create_directory_symlink("run", "a link");
  CHECK_HAS(output_of(probe({"load=app.nbundle"}, {"NATIVEBUNDLE_TMPDIR=a link"})),
            "directory " + here + "/run/nativebundle-");
  const Result result =
      run(probe({"load=app.nbundle"}, {"NATIVEBUNDLE_TMPDIR=" + here + "/absent"}));
  CHECK_HAS(result.err, "error no_root: ");
  CHECK(count_of(result.err, "tried:") == 1);
}

TEST_CASE_FIXTURE(Roots, "modes are the owner's alone under any umask") {
  write_file("data/plain", "text");
  write_file("data/tool", "#!/bin/sh");
  fs::permissions("data/tool", fs::perms(0755));
  pack({"lib", "--data", "data", "-o", "app.nbundle"});
  for (const std::string mask : {"000", "077", "777"}) {
    CAPTURE(mask);
    // Without its capabilities, root is held to the modes like anyone else.
    Child host(
        Words{"unshare", "--map-user=1000", "sh", "-c", "umask " + mask + "; exec \"$@\"", "sh"} +
        probe({"load=app.nbundle", "wait"}, {"NATIVEBUNDLE_TMPDIR=tmp"}));
    const std::string directory = line_after(host.await_ready(), "directory ");
    for (const std::string name : {"", "/libtop.so", "/data", "/data/tool"}) {
      CHECK(fs::status(directory + name).permissions() == fs::perms(0700));
    }
    CHECK(fs::status(directory + "/data/plain").permissions() == fs::perms(0600));
    host.finish();
    CHECK(names_in("tmp") == Words{});
  }
}

TEST_SUITE_BEGIN("unsanitized");

TEST_CASE_FIXTURE(Roots, "a root on a drive that ignores permissions is passed over") {
  library("libdrive.so", R"c(
    #include <fcntl.h>
    #include <string.h>
    #include <sys/stat.h>
    int mkdir(const char* path, mode_t mode) {
      const int result = mkdirat(AT_FDCWD, path, mode);
      return result == 0 && strstr(path, "/tmp/nativebundle-") ? chmod(path, 0777) : result;
    })c");
  const Words variables{"LD_PRELOAD=./libdrive.so", "XDG_RUNTIME_DIR=" + here + "/run",
                        "NATIVEBUNDLE_LOG=info"};
  const Result result = run(probe({"load=app.nbundle"}, variables));
  CHECK_HAS(result.out, "top 42\ndirectory " + here + "/run/nativebundle-");
  CHECK_HAS(result.err, here + "/tmp: ignores permissions");
  CHECK(names_in("tmp") == Words{});
}
