// Files packed with --on-demand are unpacked by the first load or find that needs them.
#include <algorithm>
#include <filesystem>

#include "support/in_process.hpp"
#include "support/manifests.hpp"
#include "support/workspace.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("hosts");

namespace {

/// An entry, a provider with a dependency of its own, and a model. All but the entry are on demand.
struct OnDemand : Workspace {
  OnDemand() {
    library("lib/libmain.so", printing("main", "1"));
    library("lib/libgpu.so.1", "int gpu(void) { return 7; }");
    library("lib/libprovider.so", printing("provider", "gpu()", "int gpu(void);"),
            {"lib/libgpu.so.1"});
    write_file("models/large.bin", noise(2'500'000));
    pack({"lib", "--data", "models", "--on-demand", "libprovider*", "--on-demand", "models", "-o",
          "app.nbundle", "--level", "1"});
  }

  static void corrupt(const std::string& path) {
    std::string bytes = read_file(path);
    bytes.back() ^= 1;
    write_file(path, bytes);
  }

  const Words cache{"NATIVEBUNDLE_CACHE=" + here + "/cache"};
};

}  // namespace

TEST_CASE_FIXTURE(OnDemand,
                  "a file on demand is unpacked only for the load or find that needs it") {
  for (const Words& place : {Words{}, cache}) {
    Child host(probe(
        {"load=app.nbundle", "wait", "request=provider", "wait", "find=models/large.bin", "wait"},
        place));
    const std::string directory = line_after(host.await_ready(), "directory ");
    CHECK(names_in(directory) == Words{"libmain.so"});
    host.resume();
    CHECK_HAS(host.await_ready(), "provider 7");
    CHECK_FALSE(exists(directory + "/models/large.bin"));
    host.resume();
    CHECK(read_file(line_after(host.await_ready(), "found ")) == read_file("models/large.bin"));
    CHECK(host.finish().err == "");
    CHECK(names_in("tmp") == Words{});
  }
}

TEST_CASE_FIXTURE(OnDemand, "finding a plug-in on demand unpacks its dependencies") {
  Child host(probe({"load=app.nbundle", "find=provider", "wait"}));
  CHECK(exists(line_after(host.await_ready(), "directory ") + "/libgpu.so.1"));
}

TEST_CASE_FIXTURE(OnDemand, "a damaged file on demand fails only the call that asks for it") {
  std::string bundle = read_file("app.nbundle");
  bundle[bundle.find(read_file("models/large.bin").substr(5000, 32))] ^= 1;
  write_file("app.nbundle", bundle);
  CHECK_HAS(output_of(probe({"load=app.nbundle", "request=provider"})), "provider 7");
  const Result result = run(probe({"load=app.nbundle", "find=models/large.bin"}));
  CHECK_HAS(result.err, "error damaged: ");
  CHECK_LACKS(result.out, "found ");
}

TEST_CASE_FIXTURE(OnDemand,
                  "a cached file on demand that has changed is replaced before anything runs") {
  const std::string directory =
      line_after(output_of(probe({"load=app.nbundle", "request=provider"}, cache)), "directory ");
  const std::string whole = read_file(directory + "/libgpu.so.1");
  corrupt(directory + "/libgpu.so.1");
  CHECK_HAS(run(probe({"load=app.nbundle"}, cache)).err, "starting with libgpu.so.1");
  CHECK(read_file(directory + "/libgpu.so.1") == whole);

  Child host(probe({"load=app.nbundle", "wait", "find=libgpu.so.1"}, cache));
  host.await_ready();
  corrupt(directory + "/libgpu.so.1");
  host.resume();
  CHECK_HAS(host.finish().err, "starting with libgpu.so.1");
  CHECK(read_file(directory + "/libgpu.so.1") == whole);
}

TEST_CASE_FIXTURE(OnDemand,
                  "after a deployment a file on demand is the old one or the error says why") {
  write_file("models/large.bin", "a newer model");
  pack({"lib", "--data", "models", "--on-demand", "models", "--name", "app", "-o", "new.nbundle"});
  Child host(probe({"load=app.nbundle", "wait", "find=models/large.bin"}));
  const std::string directory = line_after(host.await_ready(), "directory ");
  SUBCASE("renamed over it") { fs::rename("new.nbundle", "app.nbundle"); }
  SUBCASE("written over it") { write_file("app.nbundle", read_file("new.nbundle")); }
  SUBCASE("half written") { write_file("app.nbundle", "PK"); }
  SUBCASE("deleted") { fs::remove("app.nbundle"); }
  const Result result = host.finish();
  if (result.status == 0) {
    CHECK_HAS(result.out, "found " + directory + "/models/large.bin");
  } else {
    CHECK_HAS(result.err, "error io: ");
    CHECK_HAS(result.err, "its source has changed since the bundle was opened");
  }
  CHECK_LACKS(result.err, "damaged");
}

TEST_CASE_FIXTURE(OnDemand, "a cache that nbpack fills has the files on demand too") {
  const std::string directory = line_after(output_of({built("NBPACK"), "extract", "app.nbundle",
                                                      "--cache", "cache", "--print-directory"}),
                                           "");
  CHECK(exists(directory + "/models/large.bin"));
  const Result result = run(probe({"load=app.nbundle", "request=provider"}, cache));
  CHECK_HAS(result.out, "directory " + directory);
  CHECK(result.err == "");
}

TEST_CASE_FIXTURE(OnDemand, "LD_LIBRARY_PATH does not replace what a plug-in on demand imports") {
  library("lib/libprovider.so", printing("provider", "gpu()", "int gpu(void);"),
          {"lib/libgpu.so.1", "-Wl,--enable-new-dtags,-rpath,$ORIGIN"});
  library("lib/libmain.so",
          "#include <dlfcn.h>\nvoid* get(char* path) { return dlopen(path, 1); }");
  library("late/libcaller.so", printing("opened", "!!get(\"libprovider.so\")", "void* get(char*);"),
          {"lib/libmain.so"});
  library("decoys/libgpu.so.1", "int gpu(void) { return 666; }");
  pack({"lib", "late", "--plugin", "libcaller.so", "--on-demand", "libprovider*", "-o",
        "app.nbundle"});
  const std::string out = output_of(probe({"load=app.nbundle", "find=provider", "request=caller"},
                                          {"LD_LIBRARY_PATH=" + here + "/decoys"}));
  CHECK_HAS(out, "provider 7\n");
  CHECK_HAS(out, "opened 1\n");
}

TEST_CASE_FIXTURE(OnDemand, "a library on demand is unpacked for a system library's import") {
  library("system/libdriver.so", "int gpu(void); int drive(void) { return gpu(); }",
          {"lib/libgpu.so.1"});
  library("lib/libmain.so", printing("main", "drive()", "int drive(void);"),
          {"system/libdriver.so"});
  pack({"lib", "--system", "libdriver.so", "--on-demand", "libprovider*", "-o", "app.nbundle"});
  CHECK_HAS(output_of(probe({"load=app.nbundle"}, {"LD_LIBRARY_PATH=" + here + "/system"})),
            "main 7\n");
}

TEST_CASE_FIXTURE(Workspace, "a fast bundle loads and is at most a quarter larger") {
  top_and_dep("lib");
  fs::create_directory("data");
  fs::copy_file("/proc/self/exe", "data/code");
  write_file("data/empty", "");
  pack({"lib", "--data", "data", "-o", "usual.nbundle"});
  pack({"lib", "--data", "data", "-o", "app.nbundle", "--fast"});
  CHECK(fs::file_size("app.nbundle") > fs::file_size("usual.nbundle"));
  CHECK(fs::file_size("app.nbundle") <= fs::file_size("usual.nbundle") * 5 / 4);
  const nb::Variant variant = variant_of();
  CHECK(std::ranges::any_of(file_named(variant, "data/code").content.frames, &nb::Frame::lz4));
  Child host(probe({"load=app.nbundle", "find=data/code", "wait"}));
  const std::string out = host.await_ready();
  CHECK_HAS(out, "top 42");
  CHECK(read_file(line_after(out, "found ")) == read_file("data/code"));
}

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(OnDemand, "a library on demand is loaded from memory too") {
  const Result result = run(probe({"load=app.nbundle", "request=provider", "find=models/large.bin"},
                                  {"NATIVEBUNDLE_MEMORY=always"}));
  CHECK_HAS(result.out, "provider 7");
  CHECK(result.err == "");
}

TEST_CASE_FIXTURE(OnDemand, "a file on demand makes no directory in the temp root") {
  const auto bundle = nativebundle::Bundle::open("app.nbundle", in_tmp());
  const fs::file_time_type long_ago = fs::last_write_time("tmp") - std::chrono::hours(1);
  fs::last_write_time("tmp", long_ago);
  CHECK(exists(bundle.find("models/large.bin")));
  CHECK((fs::last_write_time("tmp") == long_ago));
}

TEST_CASE_FIXTURE(OnDemand, "a file on demand that failed to unpack can be asked for again") {
  const auto bundle = nativebundle::Bundle::open("app.nbundle", in_tmp());
  const std::string sound = read_file("app.nbundle");
  std::string damaged = sound;
  damaged[sound.find(read_file("models/large.bin").substr(5000, 32))] ^= 1;
  write_file("app.nbundle", damaged);
  CHECK_HAS(failure_of([&] { return bundle.find("models/large.bin"); }), "damaged: ");
  write_file("app.nbundle", sound);
  CHECK((read_file(bundle.find("models/large.bin")) == read_file("models/large.bin")));
}

TEST_CASE_FIXTURE(OnDemand, "a file on demand outlives the archive that it was opened from") {
  const auto bundle = nativebundle::Bundle::open("app.nbundle", in_tmp());
  fs::remove("app.nbundle");
  CHECK((read_file(bundle.find("models/large.bin")) == read_file("models/large.bin")));
}

TEST_CASE_FIXTURE(OnDemand, "a daemon that closed its descriptors still gets a file on demand") {
  const std::string out = output_of(
      probe({"load=app.nbundle", "reuse-descriptors", "request=provider", "check-descriptors"}));
  CHECK_HAS(out, "provider 7\ndescriptors are the host's\n");
}

TEST_CASE_FIXTURE(OnDemand, "nbpack refuses an on-demand pattern that cannot take effect") {
  CHECK_HAS(nbpack({"inspect", "app.nbundle"}).out, "on demand");
  CHECK_HAS(nbpack({"build", "lib", "--on-demand", "libgpu*", "-o", "b.nbundle"}).err,
            "libprovider.so -> libgpu.so.1");
  CHECK_HAS(nbpack({"build", "lib", "--on-demand", "absent", "-o", "b.nbundle"}).err,
            "matches no file");
  CHECK_FALSE(exists("b.nbundle"));
}

TEST_CASE_FIXTURE(OnDemand, "from a buffer even the files on demand are unpacked at once") {
  const std::string bytes = read_file("app.nbundle");
  const auto bundle = nativebundle::Bundle::open_memory(bytes.data(), bytes.size(), in_tmp());
  CHECK(exists(bundle.directory() / "models/large.bin"));
}

TEST_CASE_FIXTURE(Workspace, "fast counts data once for each platform that stores it") {
  library("linux-x64/libf.so", "");
  library("linux-x86/libf.so", "", {"-m32", "-nostdlib"});
  // LZ4 cannot shorten hexadecimal digits, and the noise alone pays for one copy of them.
  const std::string digits = noise(400'000);
  write_file("digits", nb::to_hex(std::as_bytes(std::span(digits))));
  write_file("linux-x64/libf.so", read_file("linux-x64/libf.so") + noise(1'300'000, 2));
  const Words contents{"linux-x64", "linux-x86", "--data", "digits", "-o"};
  pack(contents + Words{"usual.nbundle"});
  pack(contents + Words{"app.nbundle", "--fast"});
  CHECK(fs::file_size("app.nbundle") <= fs::file_size("usual.nbundle") * 5 / 4);
}
