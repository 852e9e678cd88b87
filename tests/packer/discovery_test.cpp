// Which files are packed, and under which names.
#include <filesystem>

#include "support/manifests.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Workspace,
                  "a dependency is taken from beside the input then its run path then -L") {
  for (const std::string folder : {"in", "runpath", "given"}) {
    library(folder + "/libdep.so", "const char* from = \"" + folder + "\";");
  }
  library("in/libtop.so", "", {"in/libdep.so", "-Wl,-rpath,$ORIGIN/../runpath"});
  for (const std::string folder : {"in", "runpath", "given"}) {
    pack({"-L", "given", "in/libtop.so", "-o", "app.nbundle"});
    CHECK(input_sha256(variant_of().files.front()) == sha256_of(folder + "/libdep.so"));
    fs::remove(folder + "/libdep.so");
  }
}

TEST_CASE_FIXTURE(Workspace,
                  "the system's folders come last and its baseline is required but not packed") {
  cpp_library("libtop.so", "#include <string>\nstd::string f() { return \"x\"; }",
              {"-lzstd", "-lz"});
  const Result result = pack({"libtop.so", "-o", "app.nbundle"});
  CHECK_LACKS(result.err, "warning");
  const nb::Variant variant = variant_of();
  CHECK(file_names(variant) == Words{"libzstd.so.1", "libtop.so"});
  CHECK(system_names(variant.files[1]) ==
        Words{"libc.so.6", "libgcc_s.so.1", "libm.so.6", "libstdc++.so.6", "libz.so.1"});
  CHECK_HAS(result.out, "app (linux-x64): 2 files, ");
  CHECK_HAS(result.out, "  system:    glibc 2.");
  CHECK_HAS(result.out, "libstdc++.so.6 (");

  pack({"libtop.so", "--system", "libzstd*", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"libtop.so"});
}

TEST_CASE_FIXTURE(Workspace, "the summary gives the oldest glibc that will do") {
  library("libtop.so", "#include <sys/random.h>\nlong f(void* p) { return getrandom(p, 1, 0); }");
  CHECK_HAS(pack({"libtop.so", "-o", "app.nbundle"}).out, "  system:    glibc 2.25 or later\n");
}

TEST_CASE_FIXTURE(Workspace,
                  "a sysroot replaces this machine's folders and keeps its links inside") {
  library("root/opt/real/libzstd.so.1.9", "int own;", {"-Wl,-soname,libzstd.so.1"});
  write_file("root/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n");
  write_file("root/etc/ld.so.conf.d/vendor.conf", "# a comment\n/opt/vendor\n");
  fs::create_directories("root/opt/vendor");
  fs::create_symlink("/opt/real/libzstd.so.1.9", "root/opt/vendor/libzstd.so.1");
  library("libtop.so", "", {"-lzstd"});
  pack({"libtop.so", "--sysroot", "root", "-o", "app.nbundle"});
  CHECK(input_sha256(variant_of().files.front()) == sha256_of("root/opt/real/libzstd.so.1.9"));
}

TEST_CASE_FIXTURE(Workspace, "a chain of links is one file with all its names") {
  library("lib/libdep.so.1.2.3", "int dep(void) { return 42; }", {"-Wl,-soname,libdep.so.1"});
  bool folder_input = true;
  SUBCASE("links in a folder") {
    fs::create_symlink("libdep.so.1.2.3", "lib/libdep.so.1");
    fs::create_symlink("libdep.so.1", "lib/libdep.so");
  }
  SUBCASE("the copies that NuGet makes of links") {
    fs::copy_file("lib/libdep.so.1.2.3", "lib/libdep.so.1");
    fs::copy_file("lib/libdep.so.1.2.3", "lib/libdep.so");
  }
  SUBCASE("a link that is named") {
    fs::create_symlink("libdep.so.1.2.3", "lib/libdep.so");
    folder_input = false;
  }
  library("lib/libtop.so", printing("top", "dep()", "int dep(void);"), {"lib/libdep.so"});
  pack((folder_input ? Words{"lib"} : Words{"lib/libtop.so", "lib/libdep.so"}) +
       Words{"-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{folder_input ? "libdep.so.1" : "libdep.so", "libtop.so"});
  Child host(probe({"load=app.nbundle", "wait"}));
  CHECK(visible_names_in(line_after(host.await_ready(), "directory ")) ==
        Words{"libdep.so", "libdep.so.1", "libdep.so.1.2.3", "libtop.so"});
}

TEST_CASE_FIXTURE(Workspace, "a folder's entries are the libraries that no other one needs") {
  top_and_dep("lib");
  library("lib/deeper/libalone.so", "");
  library("lib/libcodec.so", "");
  for (const std::string name : {"README.md", "api.h", "top.pdb", "empty.txt", "._libtop.so"}) {
    write_file("lib/" + name, name == "empty.txt" ? "" : "not a library");
  }
  write_file("lib/libtop.a", "!<arch>\n");
  fs::copy_file("/bin/true", "lib/tool");
  output_of({"objcopy", "--only-keep-debug", "lib/libtop.so", "lib/libtop.so.debug"});
  fs::create_directory_symlink("..", "lib/deeper/loop");
  CHECK(pack({"lib", "--plugin", "libcodec.so", "-o", "app.nbundle"}).err == "");
  const nb::Variant variant = variant_of();
  CHECK(file_names(variant) == Words{"libalone.so", "libdep.so.1", "libtop.so", "libcodec.so"});
  CHECK(entry_names(variant) == Words{"libalone.so", "libtop.so"});

  pack({"lib/libtop.so", "lib/libdep.so.1", "-o", "app.nbundle"});
  CHECK(entry_names(variant_of()) == Words{"libdep.so.1", "libtop.so"});
}

TEST_CASE_FIXTURE(Workspace,
                  "a named input is always packed and a driver's stub in a folder is not") {
  library("lib/libcuda.so.1", "");
  library("lib/libz.so.1", "");
  library("lib/libtop.so", "", {"lib/libz.so.1"});
  CHECK_HAS(pack({"lib", "-o", "app.nbundle"}).err, "lib/libcuda.so.1: not packed");
  CHECK(file_names(variant_of()) == Words{"libz.so.1", "libtop.so"});
  pack({"lib/libtop.so", "lib/libz.so.1", "--system", "libz*", "-o", "app.nbundle"});
  CHECK(variant_of().files.at(1).needs.size() == 1);
}

TEST_CASE_FIXTURE(Workspace, "a plug-in pattern can bring in libraries that are not inputs") {
  top_and_dep("lib");
  library("lib/libbeside.so", "");
  library("codecs/libogg.so", "");
  pack({"lib/libtop.so", "--plugin", "codecs/*.so", "--plugin", "libbes*", "-o", "app.nbundle"});
  const nb::Variant variant = variant_of();
  CHECK(file_named(variant, "libogg.so").kind == nb::FileKind::plugin);
  CHECK(file_named(variant, "libbeside.so").kind == nb::FileKind::plugin);
  CHECK(entry_names(variant) == Words{"libtop.so"});
}

TEST_CASE_FIXTURE(Workspace, "data keeps its folder and aliases name libraries") {
  top_and_dep("lib");
  write_file("assets/models/en/big model.bin", "weights");
  pack({"--data", "assets/models/", "--alias", "engine=libtop.so", "lib", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()).back() == "models/en/big model.bin");
  CHECK(run(probe({"load=app.nbundle", "request=engine"})).status == 0);
}

TEST_CASE_FIXTURE(Workspace, "a JNI library is known by its symbols even with no section headers") {
  library("libone.so", "void Java_Calc_add(void) {}", {"-Wl,--hash-style=gnu"});
  library("libtwo.so", "int JNI_OnLoad(void) { return 0; }", {"-Wl,--hash-style=sysv"});
  library("libplain.so", "void Java_Calc_add(void); void f(void) { Java_Calc_add(); }",
          {"libone.so"});
  for (const std::string name : {"libone.so", "libtwo.so"}) {
    output_of({"llvm-objcopy", "--strip-sections", name});
  }
  CHECK(pack({".", "-o", "app.nbundle"}).err == "");
  const nb::Variant variant = variant_of();
  CHECK(file_named(variant, "libone.so").jni);
  CHECK(file_named(variant, "libtwo.so").jni);
  CHECK_FALSE(file_named(variant, "libplain.so").jni);
}

TEST_CASE_FIXTURE(Workspace, "an empty folder in the data is unpacked with a placeholder in it") {
  library("libf.so", "");
  write_file("state/table", "7");
  fs::create_directories("state/spool/new");
  fs::create_directory("state/dist");
  pack({"libf.so", "--data", "state", "--strict", "-o", "state/dist/app.nbundle"});
  output_of({built("NBPACK"), "extract", "state/dist/app.nbundle", "-o", "out"});
  CHECK(names_in("out/state") == Words{"spool", "table"});
  CHECK(names_in("out/state/spool/new") == Words{".keep"});
  CHECK(read_file("out/state/spool/new/.keep") == "");
}

TEST_CASE_FIXTURE(Workspace, "every pattern of an include line in ld.so.conf counts") {
  library("root/opt/vendor/libdep.so", "");
  write_file("root/etc/ld.so.conf", "include first.d/*.conf second.d/*.conf\n");
  write_file("root/etc/second.d/vendor.conf", "/opt/vendor\n");
  library("libtop.so", "", {"root/opt/vendor/libdep.so"});
  pack({"libtop.so", "--sysroot", "root", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"libdep.so", "libtop.so"});
}
