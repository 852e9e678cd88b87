// What nbpack writes, judged by other programs.
#include <csignal>
#include <filesystem>
#include <thread>

#include "archive/zip_members.hpp"
#include "support/in_process.hpp"
#include "support/manifests.hpp"
#include "write/manifest_json.hpp"
#include "write/zip.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Workspace, "unzip and zstd and sha256sum give back every file") {
  top_and_dep("lib");
  write_file("lib/blob", noise(2'500'000));
  write_file("lib/empty", "");
  for (const std::string archive : {"app.nbundle", "app.jar"}) {
    pack({"lib", "--data", "lib/blob", "--data", "lib/empty", "--keep", "*", "-o", archive});
    output_of({"unzip", "-q", archive, "-d", archive + ".d"});
    const std::string text = read_file(archive + ".d/" + manifest_path("app"));
    CHECK(text.starts_with("{\"format\":3,"));
    CHECK_LACKS(text, "\n");
    const nb::Variant variant = nb::parse_manifest(text).variants.at(0);
    CHECK(file_named(variant, "blob").content.frames.size() == 3);
    for (const nb::File& file : variant.files) {
      const std::string object =
          archive + ".d/" + nb::Location{"app", "linux-x64"}.object(file.content.object);
      CHECK(sha256_of(object) == file.content.object);
      CHECK(sha256_of("lib/" + file.name) == file.content.sha256);
      CHECK((output_of({"zstd", "-dc", object}) == read_file("lib/" + file.name)));
    }
  }
}

TEST_CASE_FIXTURE(Workspace,
                  "a repository and settings in a data folder are packed only if named") {
  library("lib/libf.so", "");
  library("lib/.git/lfs/objects/old", "");
  for (const std::string name : {".git/config", "sub/.svn/wc.db", ".env", ".env.local", ".keep"}) {
    write_file("data/" + name, name);
  }
  const Words flags{"lib", "--data", "data", "-o", "app.nbundle"};
  CHECK_HAS(pack(flags).err,
            "left out of the data: data/.env, data/.env.local, data/.git, data/sub/.svn\n");
  CHECK(file_names(variant_of()) == Words{"libf.so", "data/.keep"});
  CHECK(pack(flags + Words{"--data", "data/.env", "--exclude", ".git,.svn,*.local"}).err == "");
  CHECK(file_names(variant_of()) == Words{"libf.so", ".env", "data/.env", "data/.keep"});
}

TEST_CASE_FIXTURE(Workspace, "a manifest that the runtime would refuse is not written") {
  top_and_dep("lib");
  pack({"lib", "-o", "tree", "--name", "app"});
  nb::Manifest manifest = nb::parse_manifest(read_file("tree/" + manifest_path("app")));
  manifest.version.assign(std::size_t{16} << 20U, '1');
  CHECK_HAS(failure_of([&] { nb::pack::manifest_text(manifest); }), "limit of 16 MiB");
}

TEST_CASE_FIXTURE(Workspace,
                  "a folder output replaces its own bundle whole and leaves other files alone") {
  top_and_dep("lib", 1);
  write_file("classes/Main.class", "code");
  pack({"lib", "-o", "classes", "--name", "other"});
  pack({"lib", "-o", "classes", "--name", "app"});
  top_and_dep("lib", 2);
  pack({"lib", "-o", "classes/", "--name", "app"});
  CHECK(names_in("classes") == Words{"META-INF", "Main.class"});
  CHECK(names_in("classes/META-INF/nativebundle/app/linux-x64").size() == 3);
  CHECK(count_of(nbpack({"verify", "classes"}).out, "2 files intact") == 2);
}

TEST_CASE_FIXTURE(Workspace, "a full disk leaves the old output and nothing else") {
  library("libf.so", "");
  write_file("blob", noise(600'000));
  fs::create_directory("out");
  const Result result = run(with_mounts(
      "mount -t tmpfs -o size=1m none out; echo old > out/app.jar",
      {"sh", "-c",
       "\"$0\" build libf.so --data blob -o out/app.jar; echo $? $(ls -A out) $(cat out/app.jar)",
       built("NBPACK")}));
  CHECK(result.out == "1 app.jar old\n");
  CHECK_HAS(result.err, "No space left on device");
}

TEST_CASE_FIXTURE(
    Workspace, "an interrupted build leaves nothing and a killed one is cleaned up by the next") {
  library("libf.so", "");
  write_file("huge", "");
  fs::resize_file("huge", std::uint64_t{15} << 30U);
  fs::create_directory("out");
  for (const int signal : {SIGTERM, SIGKILL}) {
    Child build({built("NBPACK"), "build", "libf.so", "--data", "huge", "-o", "out/app.jar"});
    for (int wait = 0; wait < 6000 && output_of({"find", "out", "-type", "f"}).empty(); ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    build.signal(signal);
    CHECK(build.await_exit() == 128 + signal);
    CHECK(names_in("out").size() == (signal == SIGKILL ? 1 : 0));
  }
  pack({"libf.so", "-o", "out/app.jar"});
  CHECK(names_in("out") == Words{"app.jar"});
}

TEST_CASE_FIXTURE(Workspace, "an output inside a data folder is not packed into itself") {
  library("dist/libf.so", "");
  write_file("dist/notes.txt", "");
  const Words arguments{"dist/libf.so", "--data", "dist", "-o", "dist/app.nbundle"};
  pack(arguments);
  const std::string first = read_file("dist/app.nbundle");
  pack(arguments);
  CHECK((read_file("dist/app.nbundle") == first));
  CHECK_HAS(
      nbpack({"build", "dist/libf.so", "--data", "dist/app.nbundle", "-o", "dist/app.nbundle"}).err,
      "is both data and the output");
}

TEST_CASE_FIXTURE(Workspace, "an output folder and a depfile inside a data folder are not packed") {
  library("libf.so", "");
  write_file("data/notes.txt", "");
  for (const std::string output : {"data/out", "data"}) {
    for (int round = 0; round < 2; ++round) {
      CHECK_HAS(pack({"libf.so", "--data", "data", "-o", output, "--name", "app", "--depfile",
                      "data/app.d"})
                    .out,
                ": 2 files");
    }
    fs::remove_all("data/out");
  }
}

TEST_CASE_FIXTURE(Workspace, "progress shows on a terminal and nowhere else") {
  top_and_dep("lib");
  const std::string command = '\'' + built("NBPACK") + "' build lib -o app.nbundle";
  CHECK_HAS(output_of({"script", "-qec", command, "/dev/null"}), "compressing 100% of ");
  CHECK(pack({"lib", "-o", "app.nbundle"}).err == "");
  CHECK(output_of({"script", "-qec", command + " --quiet", "/dev/null"}) == "");
}

TEST_SUITE_BEGIN("concurrent");

TEST_CASE_FIXTURE(
    Workspace,
    "the same inputs give the same bytes in any folder and order and zone on any cores") {
  top_and_dep("first/lib");
  library("first/lib/libunder.so", "int dep(void); int f(void) { return dep(); }");
  write_file("first/data/b", noise(3'000'000));
  write_file("first/data/a", "text");
  write_file("first/notes", "more");
  fs::copy("first", "the second", fs::copy_options::recursive);
  fs::last_write_time("the second/notes",
                      fs::file_time_type::clock::now() - std::chrono::hours(9999));
  for (const std::string output : {"app.jar", "app.nbundle"}) {
    const Words common{built("NBPACK"), "build", "--isolate", "-o", output};
    output_of(Words{"env", "-C", "first", "TZ=UTC"} + common +
              Words{"lib/libtop.so", "lib/libunder.so", "--data", "data", "--data", "notes"});
    const std::string there = here + "/the second/";
    const std::string one_core =
        nb::split(line_after(read_file("/proc/self/status"), "Cpus_allowed_list:\t"), '-').front();
    output_of(Words{"env", "-C", there, "TZ=XYZ-14", "taskset", "-c", one_core} + common +
              Words{"--data", there + "notes", there + "lib/libunder.so", "--data", there + "data",
                    there + "lib/libtop.so"});
    CHECK(sha256_of("first/" + output) == sha256_of(there + output));
  }
}

TEST_SUITE_BEGIN("slow");

TEST_CASE_FIXTURE(Workspace, "a file over 4 GiB packs and unpacks in bounded memory") {
  top_and_dep("lib");
  write_file("huge", "start");
  fs::resize_file("huge", (std::uint64_t{4} << 30U) + 12345);
  output_of({"sh", "-c", "printf end >> huge"});
  const Words capped{"prlimit", "--data=200000000"};
  output_of(capped + Words{built("NBPACK"), "build", "lib", "--data", "huge", "--level", "1", "-o",
                           "app.nbundle"});
  Child host(capped + probe({"load=app.nbundle", "wait"}));
  CHECK(output_of({"cmp", "huge", line_after(host.await_ready(), "directory ") + "/huge"}) == "");
  const std::string peak =
      line_after(read_file("/proc/" + std::to_string(host.id()) + "/status"), "VmHWM:");
  CHECK(std::stol(peak) < 64'000);
}

TEST_CASE_FIXTURE(Workspace,
                  "an archive past 4 GiB and 65535 entries is read by unzip and the runtime") {
  const std::vector<std::byte> megabyte(1U << 20U);
  nb::pack::ZipWriter zip("app.nbundle");
  zip.add({"zeros", 4097 * megabyte.size(), [&](const nb::pack::Sink& sink) {
             for (int i = 0; i < 4097; ++i) {
               sink(megabyte);
             }
           }});
  for (int i = 0; i < 70'000; ++i) {
    zip.add(nb::pack::text_entry("small/" + std::to_string(i), std::to_string(i)));
  }
  top_and_dep("lib");
  pack({"lib", "-o", "app.jar"});
  nb::pack::for_each_zip_entry("app.jar", [&](const nb::pack::Entry& entry) { zip.add(entry); });
  zip.finish();
  CHECK(output_of({"unzip", "-p", "app.nbundle", "small/69999"}) == "69999");
  CHECK_HAS(output_of({"unzip", "-l", "app.nbundle", "zeros"}),
            "4296015872  1980-02-01 00:00   zeros");
  CHECK_HAS(output_of(probe({"load=app.nbundle"})), "top 42");
}

TEST_CASE_FIXTURE(Workspace, "OpenCV packs with no warning into less than deflate makes") {
  const std::string limit = "--data=512000000";
  const Result result = run({"prlimit", limit, built("NBPACK"), "build",
                             "/usr/lib/jni/libopencv_java460.so", "--strict", "-o", "opencv.jar"});
  REQUIRE_MESSAGE(result.status == 0, result.err);
  CHECK_LACKS(result.err, "no licence");
  const nb::Variant variant =
      nb::parse_manifest(output_of({"unzip", "-p", "opencv.jar", "*.json"})).variants.at(0);
  CHECK(variant.files[variant.entries.at(0)].search_order.size() > 150);
  output_of({built("NBPACK"), "extract", "opencv.jar", "-o", "files"});
  output_of({"zip", "-qry", "deflated.zip", "files"});
  CHECK(fs::file_size("opencv.jar") <= fs::file_size("deflated.zip"));
  // This machine's X11 and OpenSSL are used, and import libraries of the bundle.
  const Result check =
      run({"env", "NATIVEBUNDLE_LOG=debug", built("NBPACK"), "check", "opencv.jar"});
  CHECK(count_of(check.out, "loaded:") > 190);
  CHECK_HAS(check.err, "libX11.so.6 is the host's");
  CHECK(count_of(check.err, "debug: loading") > 190);
}
