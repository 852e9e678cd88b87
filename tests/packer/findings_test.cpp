// The errors and warnings of nbpack build.
#include <filesystem>

#include "support/manifests.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

namespace {

/// The one warning must have all of `parts`, and be an error under --strict.
void check_warning(const Words& inputs, const Words& parts) {
  const Words arguments = inputs + Words{"-o", "app.nbundle"};
  const std::string err = pack(arguments).err;
  CHECK(count_of(err, "nbpack: warning: ") == 1);
  for (const std::string& part : parts) {
    CHECK_HAS(err, part);
  }
  fs::remove("app.nbundle");
  CHECK(nbpack(Words{"build", "--strict"} + arguments).status == 1);
  CHECK_FALSE(exists("app.nbundle"));
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "a missing dependency shows its chain and where it was looked for") {
  library("toolkit/libcudart.so.7.5", "");
  library("lib/libnet.so", "", {"toolkit/libcudart.so.7.5"});
  library("lib/libapp.so", "", {"lib/libnet.so"});
  write_file("f.c", "");
  fs::create_directory("lib32");
  output_of({"clang", "--target=i686-linux-gnu", "-shared", "-nostdlib", "-fuse-ld=lld", "f.c",
             "-o", "lib32/libcudart.so.7.5"});
  const Result result = nbpack({"build", "lib/libapp.so", "-L", "lib32", "-o", "app.nbundle"});
  CHECK(result.status == 1);
  CHECK(result.out == "");
  CHECK_HAS(result.err,
            "error: lib/libnet.so: cannot find libcudart.so.7.5 for linux-x64\n"
            "  needed by: libapp.so -> libnet.so -> libcudart.so.7.5\n"
            "  searched:  lib, lib32, /");
  CHECK_HAS(result.err, "  rejected:  lib32/libcudart.so.7.5, which is for linux-x86\n");
  CHECK_HAS(
      result.err,
      "name its folder with -L, or leave it to the user's system with --system libcudart.so.7.5");
  pack({"lib/libapp.so", "-L", "toolkit", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()).front() == "libcudart.so.7.5");
}

TEST_CASE_FIXTURE(Workspace,
                  "all that is no library is reported in one run and the output is kept") {
  top_and_dep("lib");
  write_file("lib/liblfs.so",
             "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
  write_file("libscript.so", "/* GNU ld script */\nGROUP ( /lib/libreal.so.6 )\n");
  write_file("lib/libempty.so.2", "");
  write_file("lib/libshort.so", read_file("lib/libtop.so").substr(0, 5000));
  fs::create_symlink("libgone.so.1", "lib/libbroken.so");
  output_of({"ar", "rc", "libstatic.a", "lib/libtop.so"});
  write_file("notes.txt", "text");
  write_file("app.nbundle", "the last good build");

  const Result result = nbpack({"build", "lib", "libscript.so", "libstatic.a", "notes.txt",
                                "absent.so", "/bin/true", "--data", "absent.txt", "--plugin",
                                "none*", "--alias", "a=none", "-o", "app.nbundle"});
  CHECK(result.status == 1);
  for (const std::string finding :
       {"lib/liblfs.so: is a Git LFS pointer", "git lfs pull",
        "error: libscript.so: is a linker script", "lib/libempty.so.2: is an empty file",
        "lib/libshort.so: is truncated or damaged",
        "lib/libbroken.so: is a broken link to libgone.so.1", "libstatic.a: is a static archive",
        "notes.txt: is a file with no ELF, PE or Mach-O header",
        "absent.so: cannot be read: No such file", "/bin/true: is a program",
        "absent.txt: cannot be read as data", "--plugin \"none*\" matches no library",
        "--alias a=none fits no bundle", "12 errors; nothing was written"}) {
    CHECK_HAS(result.err, finding);
  }
  CHECK(read_file("app.nbundle") == "the last good build");
  CHECK(names_in(".") ==
        Words{"app.nbundle", "lib", "libscript.so", "libstatic.a", "notes.txt", "tmp"});
}

TEST_CASE_FIXTURE(Workspace,
                  "a dependency that is an LFS pointer is not replaced by the system's copy") {
  library("lib/libtop.so", "", {"-lzstd"});
  write_file("lib/libzstd.so.1", "version https://git-lfs.github.com/spec/v1\n");
  const Result result = nbpack({"build", "lib/libtop.so", "-o", "app.nbundle"});
  CHECK_HAS(result.err, "lib/libzstd.so.1: is a Git LFS pointer");
  CHECK_HAS(result.err, "needed by: libtop.so -> libzstd.so.1");
}

TEST_CASE_FIXTURE(Workspace,
                  "two different files with one name are an error and two equal ones are not") {
  top_and_dep("debug", 1);
  top_and_dep("release", 2);
  const Result result = nbpack({"build", "debug", "release", "-o", "app.nbundle"});
  CHECK_HAS(result.err, "two different files for linux-x64 have the name \"libdep.so.1\"");
  CHECK_HAS(result.err, "debug/libdep.so.1");
  CHECK_HAS(result.err, "release/libdep.so.1");
  CHECK_HAS(result.err, "1 error;");  // both libtop.so are the same
  CHECK_HAS(nbpack({"build", "debug", "--data", "release/libdep.so.1", "-o", "app.nbundle"}).err,
            "two different files");
}

TEST_CASE_FIXTURE(Workspace,
                  "what is past a limit or is not UTF-8 is refused before anything is read") {
  library("libf.so", "");
  write_file("huge", "");
  fs::resize_file("huge", (std::uint64_t{16} << 30U) + 1);
  write_file("caf\xe9", "");
  for (int i = 0; i < 10'000; ++i) {
    write_file("many/" + std::to_string(i), "");
  }
  const std::string err = nbpack({"build", "libf.so", "--data", "huge", "--data", "many", "--data",
                                  "caf\xe9", "-o", "app.nbundle"})
                              .err;
  CHECK_HAS(err, "huge: is past the limit of 16 GiB");
  CHECK_HAS(err, "past the limit of 10,000");
  CHECK_HAS(err, "its name is not UTF-8");
}

TEST_CASE_FIXTURE(Workspace, "symbols that nothing defines are named as C++ writes them") {
  cpp_library("libf.so",
              "namespace geo { double area(int, char*); }\n"
              "__attribute__((weak)) void optional(); extern \"C\" double cos(double);\n"
              "double f(double x) { optional(); return geo::area(1, 0) + cos(x); }");
  check_warning({"libf.so"},
                {"libf.so: uses 1 symbol that nothing", "symbols:   geo::area(int, char*)\n"});
}

TEST_CASE_FIXTURE(Workspace, "a variant that needs a GPU driver must say so") {
  library("stubs/libcuda.so.1", "");
  library("lib/libbackend.so", "", {"stubs/libcuda.so.1"});
  library("lib/libcpu.so", "", {"lib/libbackend.so"});
  check_warning({"lib"}, {"has no GPU requirement", "libcpu.so -> libbackend.so -> libcuda.so.1"});
  write_file("nbpack.toml",
             "[[variant]]\nname = 'gpu'\ninputs = 'lib'\nrequires = { cuda = '12' }");
  CHECK(pack({"--strict", "-o", "app.nbundle"}).err == "");
}

TEST_CASE_FIXTURE(Workspace, "run paths that mean something else on the user's machine are named") {
  const auto with_run_path = [](const std::string& path, const std::string& source = "") {
    library("libf.so", source, {"-Wl,-rpath," + path});
    return Words{"libf.so"};
  };
  const Words keep{"--keep", "libf.so"};
  check_warning(with_run_path("lib") + keep, {"its run path \"lib\" is relative"});
  check_warning(with_run_path("$ORIGIN:") + keep, {"its run path \"\" is relative"});
  const std::string opener = "#include <dlfcn.h>\nvoid* f(void) { return dlopen(\"x\", 1); }";
  check_warning(with_run_path("/home/ci/build", opener),
                {"\"/home/ci/build\" is a folder of the build machine"});
  check_warning(with_run_path("$ORIGIN/../../../lib", opener) + keep,
                {"leads out of the private directory"});
}

TEST_CASE_FIXTURE(Workspace, "run paths that lead out of the directory are dropped") {
  library("libf.so", "", {"-Wl,-rpath,lib::$ORIGIN/../lib:${ORIGIN}/sub:/usr/lib/x"});
  CHECK(pack({"libf.so", "--no-repair", "--strict", "-o", "app.nbundle"}).err == "");
  output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
  CHECK_HAS(output_of({"readelf", "-d", "out/libf.so"}), "[${ORIGIN}/sub:/usr/lib/x]");
}

TEST_CASE_FIXTURE(Workspace,
                  "an executable stack and large static TLS and a bundled C++ runtime are named") {
  library("libf.so", "", {"-Wl,-z,execstack"});
  check_warning({"libf.so"}, {"libf.so: asks for an executable stack"});
  const std::string source = "__thread char big[SIZE]; char* f(void) { return big; }";
  library("libf.so", source, {"-ftls-model=initial-exec", "-DSIZE=4096"});
  check_warning({"libf.so"}, {"needs 4.1 kB of static TLS"});
  library("libstdc++.so.6", "");
  check_warning({"libstdc++.so.6"}, {"is a C++ runtime that no bundled library imports"});

  library("libsmall.so", source, {"-ftls-model=initial-exec", "-DSIZE=64"});
  library("libdynamic.so", source, {"-DSIZE=4096"});
  CHECK(pack({"libsmall.so", "libdynamic.so", "-o", "app.nbundle"}).err == "");
}

TEST_CASE_FIXTURE(Workspace, "a build folder in a run path cannot supply a system library") {
  library("libf.so", printing("zlib", "*zlibVersion()", "const char* zlibVersion(void);"),
          {"-lz", "-Wl,-rpath," + here + "/build"});
  CHECK(pack({"libf.so", "--strict", "-o", "app.nbundle"}).err == "");
  library("build/libz.so.1", R"(const char* zlibVersion(void) { return "x"; })");
  CHECK_HAS(output_of(probe({"load=app.nbundle"})), "zlib " + std::to_string('1') + '\n');
  output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
  CHECK(count_of(output_of({"readelf", "-d", "out/libf.so"}), here) == 0);

  // Here the run path is how the user's machine finds the library.
  check_warning({"libf.so", "--system", "libz.so.1"}, {"is a folder of the build machine"});
}

TEST_CASE_FIXTURE(Workspace, "a C++ runtime that only lies in an input folder is not loaded") {
  library("lib/libstdc++.so.6", printing("runtime", "1"));
  library("lib/libf.so", printing("f", "1"));
  CHECK_HAS(pack({"lib", "--strict", "-o", "app.nbundle"}).err,
            "lib/libstdc++.so.6: is loaded only when it is asked for");
  CHECK(entry_names(variant_of()) == Words{"libf.so"});
  CHECK(file_named(variant_of(), "libstdc++.so.6").kind == nb::FileKind::plugin);
}

TEST_CASE_FIXTURE(Workspace, "a library that calls dlopen loses a needless run path in /tmp") {
  library("libf.so", "#include <dlfcn.h>\nvoid* f(void) { return dlopen(\"x\", 1); }",
          {"-Wl,-rpath,/tmp/nativebundle-absent/lib:/var/tmp/nativebundle-absent:/usr/lib/x"});
  CHECK(pack({"libf.so", "--strict", "-o", "app.nbundle"}).err == "");
  output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
  CHECK_HAS(output_of({"readelf", "-d", "out/libf.so"}), "[/usr/lib/x]");
}

TEST_CASE_FIXTURE(Workspace, "an unsafe run path that cannot be removed needs --keep") {
  library("libf.so", "", {"-Wl,-rpath,lib"});
  write_file("libf.so.hmac", "");
  const Result result = nbpack({"build", "libf.so", "-o", "app.nbundle"});
  CHECK(result.status == 1);
  CHECK_HAS(result.err, "error: libf.so: its run path \"lib\" is relative");
  CHECK_HAS(result.err, "accept the risk with --keep, since it checks its own bytes");
  check_warning({"libf.so", "--keep", "libf.so"}, {"its run path \"lib\" is relative"});
}

TEST_CASE_FIXTURE(Workspace,
                  "a library that is imported by its path must have the symbol versions") {
  const auto build_dependency = [](const std::string& version) {
    write_file("versions", version + " { global: dep; };");
    write_file("dep.c", "int dep(void) { return 1; }");
    output_of(
        {"gcc", "-shared", "-fPIC", "dep.c", "-Wl,--version-script=versions", "-o", "libdep.so"});
  };
  build_dependency("V2");
  library("libtop.so", "int dep(void); int top(void) { return dep(); }", {here + "/libdep.so"});
  build_dependency("V1");
  const Result result = nbpack({"build", "libtop.so", "-o", "app.nbundle"});
  CHECK(result.status == 1);
  CHECK_HAS(result.err, "lacks the symbol version V2");
}
