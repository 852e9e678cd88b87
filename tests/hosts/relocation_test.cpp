// A compiled-in prefix, and one in a text file, become the bundle's directory.
#include <filesystem>

#include "support/manifests.hpp"
#include "support/trees.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

/// An install that is gone once it is packed. Its library prints its paths and its configuration.
struct Relocated : Workspace {
  explicit Relocated(const Words& flags = {}) {
    const std::string prefix = here + "/env";
    write_file("env/etc/geo.conf", configuration(prefix));
    write_file("env/etc/geo.copy", configuration(prefix));
    library("env/lib/libgeo.so",
            "#include <stdio.h>\n" + padded_string("file", prefix + "/etc/geo.conf") +
                padded_string("list", "/etc:" + prefix + "/a:" + prefix + "/etc/geo.copy") + R"(
      __attribute__((constructor)) static void start(void) {
        char line[1024] = "";
        FILE* stream = fopen(file, "r");
        if (stream && fgets(line, sizeof line, stream)) fclose(stream);
        printf("list %s\nconf %s\n", list, line);
        fflush(stdout);
      })",
            {"-g"});
    pack(Words{"env/lib/libgeo.so", "--strict", "-o", "app.nbundle"} + flags);
    fs::rename("env", "gone");
  }

  /// It has the prefix at both ends, in a later frame, and inside two other paths.
  [[nodiscard]] std::string configuration(const std::string& prefix) const {
    return prefix + "/x file://" + prefix + ' ' + here + "/env2 /srv" + here + "/env\n" +
           std::string(1500000, ' ') + prefix;
  }

  /// Returns the directory.
  std::string check_moved(const Words& environment = {}, const std::string& warning = "") const {
    const Result result = run(probe({"load=app.nbundle"}, environment));
    CHECK(result.err.empty() == warning.empty());
    CHECK_HAS(result.err, warning);
    std::string directory = line_after(result.out, "directory ");
    CHECK(line_after(result.out, "list ") ==
          "/etc:" + directory + "/a:" + directory + "/etc/geo.copy");
    CHECK(line_after(result.out, "conf ") == nb::split(configuration(directory), '\n').front());
    return directory;
  }
};

struct RelocatedAndEdited : Relocated {
  RelocatedAndEdited() : Relocated({"--isolate", "--strip"}) {}
};

}  // namespace

TEST_SUITE_BEGIN("hosts");

TEST_CASE_FIXTURE(RelocatedAndEdited, "the prefix becomes the bundle's directory") {
  check_moved();
  fs::create_directory("a b");
  check_moved({"NATIVEBUNDLE_TMPDIR=" + here + "/a b"});
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(Relocated, "a cache checks and repairs relocated files and can itself be moved") {
  const Words cache{"NATIVEBUNDLE_CACHE=" + here + "/cache"};
  const std::string directory = check_moved(cache);
  CHECK(check_moved(cache) == directory);
  for (const std::string name : {"/etc/geo.conf", "/etc/geo.copy"}) {
    CHECK((read_file(directory + name) == configuration(directory)));
  }
  for (const std::string name : {"/etc/geo.conf", "/lib/libgeo.so"}) {
    write_file(directory + name, replaced(read_file(directory + name), "/bundle/", "/BUNDLE/"));
    check_moved(cache, "restoring 1 changed");
  }
  fs::rename("cache", "moved");
  CHECK(check_moved({"NATIVEBUNDLE_CACHE=" + here + "/moved"}).starts_with(here + "/moved/"));
}

TEST_CASE_FIXTURE(Relocated, "a folder that cannot replace the prefix is passed over") {
  for (const auto& [folder, reason] : {std::pair{std::string(230, 'x'), "too long"},
                                       std::pair{std::string("a&b"), "goes into a text file"}}) {
    fs::create_directory(folder);
    const Result result =
        run(probe({"load=app.nbundle"}, {"NATIVEBUNDLE_TMPDIR=" + here + '/' + folder}));
    CHECK_HAS(result.err, "no_root");
    CHECK_HAS(result.err, reason);
    CHECK(names_in(folder) == Words{});
    check_moved({"NATIVEBUNDLE_CACHE=" + here + '/' + folder}, "not using the cache");
  }
}

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Relocated, "the prefix is moved in a library that is loaded from memory") {
  check_moved({"NATIVEBUNDLE_MEMORY=always"});
}

TEST_CASE_FIXTURE(Relocated, "a library in memory does not keep the path of a root that failed") {
  fs::create_directory("run");
  // With one of these limits, the root fills up after the library has been unpacked.
  for (int inodes = 6; inodes < 14; ++inodes) {
    CAPTURE(inodes);
    const std::string out =
        output_of(with_mounts("mount -t tmpfs -o nr_inodes=" + std::to_string(inodes) + " none tmp",
                              probe({"load=app.nbundle"}, {"NATIVEBUNDLE_MEMORY=always",
                                                           "XDG_RUNTIME_DIR=" + here + "/run"})));
    CHECK_HAS(out, "list /etc:" + line_after(out, "directory ") + "/a:");
  }
}

TEST_CASE_FIXTURE(Relocated,
                  "extract moves the prefix and no packed file has the build machine's") {
  for (int time = 0; time < 2; ++time) {
    CHECK(nbpack({"extract", "app.nbundle", "-o", "out/"}).status == 0);
  }
  CHECK(check_moved({"NATIVEBUNDLE_OVERRIDE=app=out"}, "is overridden") == here + "/out");
  CHECK_LACKS(output_of({"sh", "-c", "unzip -p app.nbundle '*.zst' | zstd -d | strings"}),
              here + "/env/etc");

  output_of({built("NBPACK"), "merge", "app.nbundle", "-o", "app.nbundle"});
  output_of({built("NBPACK"), "extract", "app.nbundle", "--cache", "cache"});
  check_moved({"NATIVEBUNDLE_CACHE=" + here + "/cache"});
}

TEST_CASE_FIXTURE(Workspace, "two bundles share a library whose prefix is moved") {
  write_file("env/share/table", "7");
  library("env/lib/libdep.so", "#include <stdio.h>\n" +
                                   padded_string("table", here + "/env/share/table") +
                                   giving("dep", R"(fgetc(fopen(table, "r")) - '0')"));
  for (const std::string name : {"one", "two"}) {
    library("lib" + name + ".so",
            "#include <stdio.h>\nint dep(void); void show(void) { printf(\"dep %d\\n\", dep()); }",
            {"env/lib/libdep.so"});
    pack({"lib" + name + ".so", "-L", "env/lib", "-o", name + ".nbundle"});
  }
  fs::rename("env", "gone");
  CHECK_HAS(
      output_of(probe({"load=one.nbundle", "load=two.nbundle", "close-first", "call=two:show"})),
      "dep 7\n");
}

TEST_CASE_FIXTURE(Relocated, "a manifest cannot put the directory outside a file") {
  const std::string text = output_of({"unzip", "-p", "app.nbundle", manifest_path("app")});
  for (const auto& [from, to] :
       {std::pair{R"("path_insertions":[0,)", R"("path_insertions":[99,)"},
        std::pair{R"("path_slots":[{"offset":)", R"("path_slots":[{"offset":999)"}}) {
    CHECK_THROWS_WITH(nb::parse_manifest(resealed(replaced(text, from, to))),
                      doctest::Contains("missing or invalid"));
  }
}
