// Outputs that meet inputs, links, special files, the user's own files and one another.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <random>
#include <set>

#include "os/handle.hpp"
#include "support/in_process.hpp"
#include "support/manifests.hpp"
#include "write/outputs.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

namespace {

/// Maps each path below a folder to a file's bytes, a link's target, or a word for anything else.
using Snapshot = std::map<std::string, std::string>;

Snapshot snapshot_of(const std::string& folder) {
  Snapshot all;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    all[entry.path().lexically_relative(folder)] =
        entry.is_symlink()        ? "link to " + fs::read_symlink(entry).string()
        : entry.is_regular_file() ? read_file(entry.path())
        : entry.is_directory()    ? "folder"
                                  : "special";
  }
  return all;
}

void add_to_zip(const std::string& zip, const std::string& entry,
                const std::string& text = "mine") {
  write_file("added/" + entry, text);
  output_of({"env", "-C", "added", "zip", "-q", "../" + zip, entry});
}

struct Packable : Workspace {
  Packable() {
    library("libf.so", "");
    for (const std::string key : {"one", "two"}) {
      output_of({"openssl", "genpkey", "-algorithm", "ed25519", "-out", key + ".pem"});
    }
  }

  /// The command must fail with `reason`, and change nothing in the workspace.
  static void check_refused(const Words& command, const std::string& reason) {
    const Snapshot before = snapshot_of(".");
    const Result result = nbpack(command);
    CHECK(result.status == 1);
    CHECK_HAS(result.err, reason);
    CHECK((snapshot_of(".") == before));
  }
};

/// scene/ has inputs, earlier outputs, the user's files, and other names for each of those.
struct Scene : Packable {
  Scene() {
    pack({"libf.so", "-o", "scene/in.nbundle", "--sbom", "scene/old.json", "--depfile",
          "scene/old.d"});
    for (const std::string name : {"old.jar", "fat.jar", "Lib.1.0.0.nupkg", "classes", "shared"}) {
      pack({"libf.so", "--name", "app", "-o", "scene/" + name});
    }
    add_to_zip("scene/fat.jar", "META-INF/services/a.B");
    add_to_zip("scene/Lib.1.0.0.nupkg", "lib/net8.0/Lib.dll");
    for (const std::string name : {"data/notes.txt", "data/model.jar", "LICENSE", "classes/A.class",
                                   "shared/META-INF/licenses/app/linux-x64/mine.txt"}) {
      write_file("scene/" + name, "the user's " + name);
    }
    output_of({"sh", "-ec", R"(
      mkfifo pipe; cp libf.so one.pem scene; cd scene; ln -s ../pipe pipe; ln -s . again
      for name in libf.so LICENSE in.nbundle old.jar fat.jar pipe data absent; do
        ln -s $name link-to-$name.jar
      done
      ln -s circle.jar circle.jar; ln libf.so twin-of-libf.jar; ln LICENSE twin-of-LICENSE
      cp -a . ../original)"});
    reader = nb::os::Handle(::open("pipe", O_RDWR | O_CLOEXEC));  // so that no writer waits
    before = snapshot_of("scene");
    for (const auto& entry : before) {
      if (count_of(entry.first, "/") < 2 || entry.first.ends_with("manifest.json")) {
        names.push_back(entry.first);
      }
    }
  }

  std::string any_of(const Words& words) { return words[random() % words.size()]; }

  /// Picks a path. It is often an unused one, so that one collision does not hide the next.
  std::string any_path(const Words& free) {
    const std::string spelling = any_of({"", "./", "again/", "data/../", here + "/scene/"});
    return spelling + any_of(random() % 2 == 0 ? free : names);
  }

  Words any_command() {
    const std::string output = any_path({"new.jar", "new/a.nbundle", "new", "old.jar", "classes"});
    const Words for_text{"new.json", "new.d", "new.jar", "new", "old.json", "old.d", output};
    const auto text_path = [&] { return random() % 8 == 0 ? output : any_path(for_text); };
    switch (random() % 7) {
      case 0:
        return {"embed", "in.nbundle", "--symbol", "s", "-o", output};
      case 1:
        return {"extract", "in.nbundle", any_of({"-o", "--cache"}), output};
      case 2:
        return {"sign", output, "--key", "one.pem"};
      case 3:
        return {"merge",  "in.nbundle", any_of({"classes", output}), "-o", output,
                "--sbom", text_path()};
      case 4:
        return {"cache", "prune", output};
      default:
        return {"build",  "libf.so",   "--data",    "data",     "--data", "in.nbundle",
                "--name", "app",       "--license", "LICENSE",  "-o",     output,
                "--sbom", text_path(), "--depfile", text_path()};
    }
  }

  /// The real path that a flag names, below scene/. Empty if the command lacks the flag.
  static std::string place_of(const Words& command, const std::string& flag) {
    const auto found = std::find(command.begin(), command.end(), flag);
    return found == command.end() ? ""
                                  : line_after(output_of({"env", "-C", "scene", "realpath", "-m",
                                                          "--relative-to=.", *(found + 1)}),
                                               "");
  }

  /// Whether a command that succeeded may have changed or removed this file.
  static bool may_replace(const Words& command, const std::string& name) {
    const std::string& verb = command.front();
    const std::string output = place_of(command, verb == "sign" ? "sign" : "-o");
    const bool is_named = name == output || name == place_of(command, "--sbom") ||
                          name == place_of(command, "--depfile");
    if (verb == "sign" || verb == "extract" || verb == "cache") {
      return verb == "sign" && is_named;
    }
    if (name.starts_with(output + "/META-INF/")) {
      return !name.ends_with("mine.txt");
    }
    const std::set<std::string> precious{"libf.so", "twin-of-libf.jar", "fat.jar",
                                         "Lib.1.0.0.nupkg"};
    const bool is_input =
        verb == "build"
            ? name.starts_with("data/") || name == "in.nbundle" || name.ends_with("LICENSE")
        : verb == "merge" ? name != output && (name == "in.nbundle" ||
                                               name.starts_with(command[2] + "/META-INF/"))
                          : name == "in.nbundle";
    return is_named && !is_input && !precious.contains(name) && !fs::is_symlink("original/" + name);
  }

  /// Checks that each output is valid, which shows that none has replaced another.
  static void check_outputs(const Words& command) {
    if (command.front() == "build" || command.front() == "merge") {
      CHECK(nbpack({"verify", "scene/" + place_of(command, "-o")}).status == 0);
    }
    for (const auto& [flag, part] : {std::pair{"--sbom", "CycloneDX"}, {"--depfile", ": \\\n"}}) {
      if (const std::string place = place_of(command, flag); !place.empty() && place != "../pipe") {
        CHECK_HAS(read_file("scene/" + place), part);
      }
    }
  }

  nb::os::Handle reader;
  Snapshot before;
  Words names;
  std::mt19937 random{27};
};

}  // namespace

TEST_CASE_FIXTURE(Packable,
                  "an archive with an entry that nbpack did not write is never replaced") {
  write_file("LICENSE", "terms");
  for (const Words& row : {Words{"app.jar", "Main.class", "code"},
                           {"app.jar", "META-INF/versions/11/A.class", "code"},
                           {"app.jar", "META-INF/MANIFEST.MF", "Main-Class: Main\n"},
                           {"app.jar", "META-INF/licenses/app/linux-x64/own/MORE.txt", "terms"},
                           {"app.nbundle", "META-INF/nativebundle/app/linux-x64/notes", "text"},
                           {"App.1.0.0.nupkg", "lib/net8.0/App.dll", "code"},
                           {"App.1.0.0.nupkg", "App.nuspec", "<authors>Me</authors>"}}) {
    const std::string& archive = row[0];
    const Words build{"build", "libf.so", "--name", "app", "--license", "LICENSE", "-o", archive};
    CHECK(nbpack(build).status == 0);
    CHECK(nbpack(build).status == 0);
    add_to_zip(archive, row[1], row[2]);
    const std::string reason = "cannot replace " + archive + ": it also holds " + row[1];
    check_refused(build, reason);
    check_refused({"merge", archive, "-o", "./" + archive}, row[1]);
    fs::remove(archive);
  }
}

TEST_CASE_FIXTURE(Packable, "a file in a data folder is not taken for an earlier output") {
  write_file("data/notes.txt", "notes");
  const Words build{"build", "libf.so", "--data", "data", "-o", "app.jar", "--sbom"};
  check_refused(build + Words{"data/notes.txt"}, "which is a file of an input folder");
  for (int round = 0; round < 2; ++round) {
    CHECK_HAS(nbpack(build + Words{"data/sbom.json"}).out, ": 2 files");
  }
}

TEST_CASE_FIXTURE(Packable, "text goes into a pipe and nothing takes the place of one") {
  const Words build{"libf.so", "-q", "-o", "app.nbundle"};
  CHECK_HAS(pack(build + Words{"--sbom", "/dev/stdout"}).out, "\"bomFormat\"");
  output_of({"mkfifo", "pipe.jar"});
  Child reader({"cat", "pipe.jar"});
  pack(build + Words{"--depfile", "pipe.jar"});
  CHECK_HAS(reader.finish().out, "/libf.so:\n");
  for (const Words& command : {Words{"build", "libf.so"},
                               {"merge", "app.nbundle"},
                               {"embed", "app.nbundle", "--symbol", "app"}}) {
    check_refused(command + Words{"-o", "pipe.jar"}, "which is a device, a pipe or a socket");
  }
}

TEST_CASE_FIXTURE(Packable, "an output that is a link is written where the link leads") {
  fs::create_symlink("releases/app.jar", "app.jar");
  for (const std::string version : {"1", "2"}) {
    pack({"libf.so", "--version", version, "-o", "app.jar"});
    CHECK(manifest_of("releases/app.jar").version == version);
  }
  CHECK(fs::is_symlink("app.jar"));
}

TEST_CASE_FIXTURE(Packable, "merging into a package keeps its description and its mode") {
  pack({"libf.so", "--description", "a <b> &#38; c", "-o", "App.1.0.0.nupkg"});
  pack({"libf.so", "--version", "1.0.0", "-o", "more.nbundle"});
  const std::string nuspec = output_of({"unzip", "-p", "App.1.0.0.nupkg", "App.nuspec"});
  fs::permissions("App.1.0.0.nupkg", fs::perms(0640));
  output_of({built("NBPACK"), "merge", "App.1.0.0.nupkg", "more.nbundle", "-o", "App.1.0.0.nupkg"});
  CHECK(output_of({"unzip", "-p", "App.1.0.0.nupkg", "App.nuspec"}) == nuspec);
  CHECK(fs::status("App.1.0.0.nupkg").permissions() == fs::perms(0640));
}

TEST_CASE_FIXTURE(Packable, "editors that run at once each leave their change") {
  write_file("blob", noise(2'000'000));
  pack({"libf.so", "-o", "a.nbundle"});
  pack({"libf.so", "-o", "b.nbundle"});
  for (const std::string bundle : {"app.jar", "classes"}) {
    pack({"libf.so", "--data", "blob", "--level", "1", "--name", "app", "-o", bundle});
    std::deque<Child> editors;
    for (const Words& command : {Words{"sign", bundle, "--key", "one.pem"},
                                 {"merge", bundle, "a.nbundle", "-o", bundle},
                                 {"sign", bundle, "--key", "two.pem"},
                                 {"merge", bundle, "b.nbundle", "-o", bundle}}) {
      editors.emplace_back(Words{built("NBPACK")} + command);
    }
    for (Child& editor : editors) {
      CHECK(editor.finish().status == 0);
    }
    CHECK(count_of(nbpack({"verify", bundle}).out, " intact") == 3);
    CHECK_HAS(nbpack({"sign", bundle, "--key", "one.pem"}).out, "app (linux-x64): 2 signatures");
  }
  CHECK(output_of({"find", ".", "-name", ".nbpack-*"}) == "");
}

TEST_CASE_FIXTURE(Packable, "an edit of a folder fails if another editor got past the lock") {
  using nb::pack::OutputKind;
  pack({"libf.so", "--name", "app", "-o", "classes"});
  const nb::Location location{"app", "linux-x64"};
  nb::pack::Outputs outputs;
  SUBCASE("signing") {
    outputs.claim(OutputKind::signed_file, "classes", location.signatures(),
                  nb::pack::Access::edit);
  }
  SUBCASE("merging") {
    fs::last_write_time("classes/" + location.folder(),
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
    outputs.claim(OutputKind::bundle_folder, "classes", location.folder(), nb::pack::Access::edit);
  }
  write_file(outputs.staged("classes") / location.signatures(), "ours");
  output_of({built("NBPACK"), "sign", "classes", "--key", "one.pem"});
  CHECK_HAS(failure_of([&] { outputs.commit(); }), "was changed by another program");
  CHECK_HAS(nbpack({"sign", "classes", "--key", "two.pem"}).out, "2 signatures");
}

TEST_CASE_FIXTURE(Packable, "signing never breaks the signature of a JAR or a package") {
  for (const Words& row :
       {Words{"app.jar", "META-INF/ME.SF"}, {"App.1.0.0.nupkg", ".signature.p7s"}}) {
    pack({"libf.so", "-o", row[0]});
    output_of({built("NBPACK"), "sign", row[0], "--key", "one.pem"});
    add_to_zip(row[0], row[1]);
    check_refused({"sign", row[0], "--key", "two.pem"}, "would break its own signature, " + row[1]);
    const std::string before = sha256_of(row[0]);
    CHECK(nbpack({"sign", row[0], "--key", "one.pem"}).status == 0);
    CHECK(sha256_of(row[0]) == before);
  }
}

TEST_CASE_FIXTURE(Packable, "an extraction that fails halfway takes back what it moved") {
  write_file("data/notes", "text");
  pack({"libf.so", "--data", "data", "-o", "app.nbundle"});
  write_file("out/data", "a file where the folder belongs");
  check_refused({"extract", "app.nbundle", "-o", "out"}, "out/data");
}

TEST_SUITE_BEGIN("unsanitized");

TEST_CASE_FIXTURE(Scene,
                  "whatever an output collides with each earlier byte stays or is replaced") {
  std::map<std::string, std::set<bool>> outcomes;
  for (int round = 0; round < 160; ++round) {
    const Words command = any_command();
    INFO(nb::joined(command, " "));
    const Result result = run(Words{"env", "-C", "scene", built("NBPACK")} + command);
    CHECK(result.status <= 2);
    outcomes[command.front()].insert(result.status == 0);
    const Snapshot after = snapshot_of("scene");
    if (after == before) {
      continue;
    }
    CHECK_MESSAGE(result.status == 0, result.err);
    for (const auto& earlier : before) {
      const auto now = after.find(earlier.first);
      CHECK_MESSAGE(((now != after.end() && now->second == earlier.second) ||
                     may_replace(command, earlier.first)),
                    earlier.first);
    }
    for (const auto& entry : after) {
      CHECK_FALSE(
          (nb::contains(entry.first, "nativebundle-") || nb::contains(entry.first, "lock")));
    }
    check_outputs(command);
    output_of({"sh", "-ec", "rm -r scene; cp -a original scene"});
  }
  CHECK(fs::is_fifo("pipe"));
  for (const std::string verb : {"build", "merge", "sign", "embed", "extract", "cache"}) {
    CHECK_MESSAGE(outcomes[verb].size() == 2, verb, " must both succeed and be refused");
  }
}

TEST_CASE_FIXTURE(Packable, "every output can be written on a drive with no owners") {
  library("libdrive.so", R"c(
    #define _GNU_SOURCE
    #include <errno.h>
    #include <fcntl.h>
    #include <sys/stat.h>
    static int refused(void) { errno = EPERM; return -1; }
    static int disowned(int result, struct stat64* facts) { facts->st_uid = 4242; return result; }
    int fstat64(int file, struct stat64* facts) {
      return disowned(fstatat64(file, "", facts, AT_EMPTY_PATH), facts);
    }
    int lstat64(const char* path, struct stat64* facts) {
      return disowned(fstatat64(AT_FDCWD, path, facts, AT_SYMLINK_NOFOLLOW), facts);
    }
    int chmod(const char* path, mode_t mode) { return refused(); }
    int fchmod(int file, mode_t mode) { return refused(); }
    int fchmodat(int folder, const char* path, mode_t mode, int flags) { return refused(); })c");
  fs::create_directory("out");
  for (const Words& command :
       {Words{"build", "libf.so", "-o", "out/app.jar", "--sbom", "out/sbom.json"},
        {"sign", "out/app.jar", "--key", "one.pem"},
        {"merge", "out/app.jar", "-o", "out"},
        {"embed", "out/app.jar", "--symbol", "app", "-o", "out/app.obj"},
        {"extract", "out/app.jar", "-o", "out"}}) {
    output_of(Words{"env", "LD_PRELOAD=./libdrive.so", built("NBPACK")} + command);
  }
  CHECK(names_in("out") == Words{"META-INF", "app.jar", "app.obj", "libf.so", "sbom.json"});
}

TEST_SUITE_BEGIN("native as root");

TEST_CASE_FIXTURE(Packable, "editing in place keeps the owner") {
  pack({"libf.so", "-o", "app.jar"});
  output_of({"chown", "65534:65533", "app.jar"});
  for (const Words& command :
       {Words{"sign", "app.jar", "--key", "one.pem"}, {"merge", "app.jar", "-o", "app.jar"}}) {
    CHECK(nbpack(command).status == 0);
    CHECK(output_of({"stat", "-c", "%u:%g", "app.jar"}) == "65534:65533\n");
  }
}
