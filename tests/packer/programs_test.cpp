// --program: executables that run from the directory, with the originals gone.
#include <filesystem>

#include "support/cross.hpp"
#include "support/manifests.hpp"
#include "support/trees.hpp"

using namespace test;

namespace {

/// A program that exits with 42, which it gets through lib/libtop.so from lib/libdep.so.1.
struct Tool : Workspace {
  Tool() {
    library("usr/lib/libdep.so.1", giving("dep", "42"));
    build_top({});
  }

  static void build_top(const Words& link) {
    library("usr/lib/libtop.so", giving("top", "dep()", "int dep(void);"),
            Words{"usr/lib/libdep.so.1"} + link);
  }

  static void build_tool(const Words& link) {
    program("usr/bin/tool", giving("main", "top()", "int top(void);"),
            Words{"usr/lib/libtop.so", "-Wl,-rpath-link,usr/lib"} + link);
  }

  /// Packs, extracts, and gives the exit status of a program in the bundle.
  static int status_of(const std::string& name, const Words& flags) {
    pack(Words{"-o", "app.nbundle", "--strict"} + flags);
    std::filesystem::remove_all("out");
    output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
    std::filesystem::rename("usr", "moved");
    const int status = run({"env", "-i", "out/" + name}).status;
    std::filesystem::rename("moved", "usr");
    return status;
  }
};

}  // namespace

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Workspace, "a program that looks like a library is still packed as a program") {
  library("out/libf.so", "");
  library("out/tool.so",
          R"c(const char interp[] __attribute__((section(".interp"))) = "/ld.so";)c");
  pack({"out", "--program", "out/tool.so", "-o", "app.nbundle"});
  const nb::Variant variant = variant_of();
  CHECK(file_named(variant, "tool.so").executable);
  CHECK(variant.entries.size() == 1);
}

TEST_CASE_FIXTURE(Tool, "a program runs from the directory whatever its run paths were") {
  for (const Words& link : {Words{}, Words{"-no-pie"}, Words{"-Wl,-rpath,$ORIGIN/../lib"},
                            Words{"-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib"}}) {
    CAPTURE(link);
    build_tool(link);
    CHECK(status_of("tool", {"--program", "usr/bin/tool", "-L", "usr/lib"}) == 42);
    CHECK(variant_of().entries.empty());
    CHECK_LACKS(output_of({"readelf", "-d", "out/tool"}), "..");
    CHECK(status_of("bin/tool", {"--program", "usr/bin", "--prefix", "usr"}) == 42);
  }
  // The last run path above was already right, so that program needs no edit.
  CHECK(read_file("out/bin/tool") == read_file("usr/bin/tool"));
  CHECK(status_of("bin/tool", {"--program", "usr/bin", "--prefix", "usr", "--isolate"}) == 42);
}

TEST_CASE_FIXTURE(Tool, "a program's library is repaired where its own run path hides the rest") {
  build_top({"-Wl,-rpath,/usr/lib"});
  build_tool({"-Wl,-rpath,$ORIGIN"});
  const Words flags{"usr/lib", "--program", "usr/bin/tool"};
  CHECK(status_of("tool", flags) == 42);
  CHECK(entry_names(variant_of()) == Words{"libtop.so"});
  CHECK_HAS(nbpack({"inspect", "app.nbundle"}).out, ", program)\n  ├─ libtop.so");
  const Result refused = nbpack(Words{"build", "--keep", "libtop.so", "-o", "app.nbundle"} + flags);
  CHECK(refused.status == 1);
  CHECK_HAS(refused.err, "would not find the bundled libdep.so.1");
}

TEST_CASE_FIXTURE(Tool, "a program opens a module that uses its symbols and a bundled library") {
  library("usr/lib/ext/module.so",
          giving("start", "top() + state", "int top(void); extern int state;"),
          {"usr/lib/libtop.so"});
  program("usr/bin/tool", R"(
    #include <dlfcn.h>
    int state = 1;
    int main(void) {
      void* module = dlopen("$ORIGIN/../lib/ext/module.so", RTLD_NOW);
      return module ? ((int (*)(void))dlsym(module, "start"))() : 0;
    })",
          {"-rdynamic"});
  CHECK(status_of("bin/tool", {"usr/lib/libtop.so", "--program", "usr/bin/tool", "--prefix", "usr",
                               "--plugin", "lib/ext"}) == 43);
}

TEST_CASE_FIXTURE(Tool, "static programs and scripts and links to programs are packed too") {
  program("usr/bin/static", giving("main", "5"), {"-static"});
  link_to("static", "usr/bin/alias");
  write_file("usr/bin/script", "#!/bin/sh\nexit 6\n");
  const Words flags{"usr/lib", "--prefix", "usr", "--program", "usr/bin", "--level", "1"};
  CHECK(status_of("bin/alias", flags) == 5);
  CHECK(std::filesystem::read_symlink("out/bin/alias") == "static");
  CHECK(run({"out/bin/script"}).status == 6);
}

TEST_CASE_FIXTURE(Tool, "what is no program is refused by name") {
  build_tool({});
  write_file("notes.txt", "text");
  write_file("cut", read_file("usr/bin/tool").substr(0, 2000));
  const auto complaint = [](const std::string& path) {
    const Result result = nbpack({"build", "--program", path, "-o", "app.nbundle"});
    CHECK(result.status == 1);
    return result.err;
  };
  CHECK_HAS(complaint("notes.txt"), "notes.txt: is not a program");
  CHECK_HAS(complaint("usr/lib/libtop.so"), "libtop.so: is not a program");
  CHECK_HAS(complaint("usr/lib"), "usr/lib: holds no program");
  CHECK_HAS(complaint("absent"), "absent: cannot be read");
  CHECK_HAS(complaint("cut"), "cut: is truncated or damaged");
  CHECK_HAS(complaint("usr/bin/tool"), "tool -> libtop.so");
}

TEST_CASE_FIXTURE(Workspace, "Windows and macOS programs are led to their libraries") {
  dll("usr/lib/core.dll", exporting("core"));
  compile_for("x86_64-windows-msvc", exporting("start", {"core"}), "usr/bin/tool.exe");
  output_of({"lld-link", "/entry:start", "/subsystem:console", "cross.o", "usr/lib/core.dll.lib",
             "/out:usr/bin/tool.exe", "/implib:tool.lib"});
  dylib("arm64", "usr/lib/libcore.dylib", "/opt/libcore.dylib", exporting("core"));
  compile_for("arm64-apple-macos13", exporting("main", {"core"}), "usr/bin/tool");
  output_of({"ld64.lld", "-arch", "arm64", "-platform_version", "macos", "13", "13", "cross.o",
             "usr/lib/libcore.dylib", "-undefined", "dynamic_lookup", "-o", "usr/bin/tool"});
  pack({"--program", "usr/bin", "--prefix", "usr", "-o", "app.nbundle"});

  CHECK(file_named(variant_of("win-x64"), "lib/core.dll").other_names == Words{"bin/core.dll"});
  output_of({built("NBPACK"), "extract", "app.nbundle", "--platform", "osx-arm64", "-o", "out"});
  CHECK_HAS(output_of({"llvm-otool", "-L", "out/bin/tool"}),
            "\t@loader_path/../lib/libcore.dylib ");
}
