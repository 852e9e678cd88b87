// --strip, judged by readelf and the loader.
#include <filesystem>

#include "support/manifests.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

namespace {

/// lib/libtop.so, with a build ID and 2 MB for debuggers.
void build_with_debug_information() {
  library("lib/libtop.so", printing("top", "42"), {"-g", "-Wl,--build-id"});
  write_file("padding", noise(2'000'000));
  output_of({"objcopy", "--add-section", ".debug_padding=padding", "lib/libtop.so"});
}

std::string packed_copy(const std::string& name) {
  fs::remove_all("out");
  output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
  return "out/" + name;
}

void check_stripped(const std::string& copy, const std::string& original) {
  const Result all = run({"readelf", "-W", "--all", copy});
  CHECK(all.err == "");
  CHECK_LACKS(all.out, ".debug_");
  CHECK_LACKS(all.out, ".symtab");
  CHECK(output_of({"readelf", "--notes", copy}) == output_of({"readelf", "--notes", original}));
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "--strip drops debug information and keeps the build ID") {
  build_with_debug_information();
  CHECK_HAS(pack({"lib", "--strict", "-o", "app.nbundle"}).err, "--strip would take 2.0 MB");
  // An edit adds a segment after the debug sections, as patchelf does.
  for (const Words& flags : {Words{}, Words{"--isolate"}}) {
    CHECK(pack(Words{"lib", "--strip", "--no-repair", "-o", "app.nbundle"} + flags).err == "");
    check_stripped(packed_copy("libtop.so"), "lib/libtop.so");
    CHECK_HAS(output_of({"readelf", "--notes", "out/libtop.so"}), "Build ID");
    CHECK(fs::file_size("out/libtop.so") < 30000);
    CHECK_HAS(output_of(probe({"load=app.nbundle"})), "top 42\n");
  }
}

TEST_CASE_FIXTURE(Workspace, "--strip leaves a file that is kept or has nothing to drop") {
  build_with_debug_information();
  library("lib/libbare.so", "", {"-s"});
  pack({"lib", "--strip", "--keep", "libtop.so", "-o", "app.nbundle"});
  packed_copy("");
  CHECK(run({"diff", "-r", "lib", "out"}).status == 0);
}

TEST_CASE_FIXTURE(Workspace, "a stripped program runs and keeps what was appended to it") {
  build_with_debug_information();
  write_file("main.c", "int main(void) { return 0; }");
  output_of({"cc", "-g", "main.c", "-Wl,--no-as-needed", "lib/libtop.so", "-o", "tool"});
  write_file("tool", read_file("tool") + "payload");
  pack({"lib", "--program", "tool", "--strip", "-o", "app.nbundle"});
  CHECK(output_of({packed_copy("tool")}) == "top 42\n");
  CHECK_HAS(read_file("out/tool"), "payload");
  CHECK_LACKS(output_of({"readelf", "-S", "out/tool"}), ".debug_");
}

TEST_SUITE_BEGIN("slow");

TEST_CASE_FIXTURE(Workspace, "conda-forge's libstdc++ is as small as strip makes it and works") {
  const std::string runtime = installed("libstdcxx/lib/libstdc++.so.6");
  cpp_library("libtop.so", R"(
    #include <iostream>
    void from_gcc_13() asm("_ZSt21ios_base_library_initv");
    static bool said = (from_gcc_13(), std::cout << "top " << 42 << std::endl).good();)",
              {runtime, "-Wl,--allow-shlib-undefined"});
  pack({"libtop.so", "-L", installed("libstdcxx/lib"), "--strip", "--level", "1", "-o",
        "app.nbundle"});
  output_of({"strip", runtime, "-o", "expected"});
  check_stripped(packed_copy("libstdc++.so.6"), runtime);
  CHECK(fs::file_size("out/libstdc++.so.6") < fs::file_size("expected") + 20000);
  CHECK_HAS(output_of(probe({"load=app.nbundle"})), "top 42\n");
}
