// --prefix, libraries in data folders, --global, and the warnings about layouts.
#include "support/trees.hpp"

#include <algorithm>
#include <filesystem>

#include "support/cross.hpp"
#include "support/manifests.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

const Words as_app{"-o", "app.nbundle"};

Words sorted_names(const std::string& platform = "linux-x64") {
  Words names = file_names(variant_of(platform));
  std::sort(names.begin(), names.end());
  return names;
}

std::string printed_as(const std::string& label) {
  return line_after(output_of(probe({"load=app.nbundle"})), label + ' ');
}

/// lib/libplayer.so prints 7, which lib/modules/a.so gets from elsewhere/libcodec.so.1.
void player_with_module() {
  library("elsewhere/libcodec.so.1", giving("decode", "7"));
  library("lib/modules/a.so", giving("start", "decode()", "int decode(void);"),
          {"elsewhere/libcodec.so.1"});
  library("lib/libplayer.so", printing_from_its_place("player", R"(module("modules/a.so"))"));
}

}  // namespace

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Workspace, "files keep their places and others go beside the entries") {
  top_and_dep("outside");
  library("usr/lib64/deep/libdeep.so", giving("deep", "1"));
  library("usr/lib64/libapp.so", "int app;",
          {"outside/libtop.so", "usr/lib64/deep/libdeep.so", "-Wl,-rpath,$ORIGIN/deep"});
  write_file("usr/etc/app.conf", "1");
  write_file("notes/readme", "2");
  pack(Words{"usr/lib64/libapp.so", "--prefix", "usr/", "-L", "outside", "--data",
             "usr/etc/app.conf", "--data", "notes", "--strict"} +
       as_app);
  CHECK(sorted_names() == Words{"etc/app.conf", "lib64/deep/libdeep.so", "lib64/libapp.so",
                                "lib64/libdep.so.1", "lib64/libtop.so", "notes/readme"});
  CHECK(printed_as("top") == "42");
}

TEST_CASE_FIXTURE(Workspace, "an entry from outside the prefix finds its imports there") {
  top_and_dep("usr/lib");
  library("libshim.so", "int shim;", {"usr/lib/libtop.so"});
  pack(Words{"libshim.so", "--prefix", "usr"} + as_app);
  CHECK(sorted_names() == Words{"lib/libdep.so.1", "lib/libshim.so", "lib/libtop.so"});
  CHECK(printed_as("top") == "42");

  fs::create_directory("empty");
  CHECK_HAS(pack(Words{"usr/lib", "--prefix", "empty"} + as_app).err, "holds none of the files");
}

TEST_CASE_FIXTURE(Workspace, "links inside a tree stay links and none leads outside") {
  library("usr/lib/libgeo.so.1.2", "int geo;", {"-Wl,-soname,libgeo.so.1"});
  link_to("libgeo.so.1.2", "usr/lib/libgeo.so.1");
  link_to("libgeo.so.1", "usr/lib/libgeo.so");
  link_to("lib", "usr/lib64");
  write_file("usr/share/geo/table", "1");
  write_file("usr/etc/geo.conf", "2");
  write_file("usr/unwanted", "3");
  write_file("secret/key", "4");
  link_to(here + "/usr/etc/geo.conf", "usr/share/geo/absolute");
  link_to("../../../secret/key", "usr/share/geo/file outside");
  link_to("../../../secret", "usr/share/geo/folder outside");
  link_to("../..", "usr/share/geo/top");
  link_to("missing", "usr/share/geo/broken");
  link_to("../secret", "usr/not asked for");
  CHECK_HAS(
      pack(Words{"usr/lib64/libgeo.so", "--prefix", "usr", "--data", "usr/share"} + as_app).err,
      "broken: not packed");
  output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
  CHECK(output_of({"sh", "-c", "find out ! -type d -printf '%P>%l\\n' | LC_ALL=C sort"}) ==
        "etc/geo.conf>\nlib/libgeo.so.1.2>\nlib/libgeo.so.1>libgeo.so.1.2\n"
        "lib/libgeo.so>libgeo.so.1.2\nlib64>lib\nshare/geo/absolute>../../etc/geo.conf\n"
        "share/geo/file outside>\nshare/geo/folder outside/key>\nshare/geo/table>\n"
        "share/geo/top>../..\n");
  CHECK(nbpack({"extract", "app.nbundle", "-o", "out"}).status == 0);
  CHECK_HAS(nbpack({"inspect", "app.nbundle"}).out, "link lib64 -> lib\n");
  CHECK(run(probe({"load=app.nbundle", "request=geo", "request=libgeo.so.1"})).status == 0);
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(Workspace, "a library behind a link to another folder keeps the link's origin") {
  write_file("usr/share/table", "7");
  library("usr/opt/geo/lib/libgeo.so",
          printing_from_its_place("geo", R"(number("../share/table"))"));
  fs::create_directory("usr/lib");
  link_to("../opt/geo/lib/libgeo.so", "usr/lib/libgeo.so");
  pack(Words{"usr/lib/libgeo.so", "--prefix", "usr", "--data", "usr/share"} + as_app);
  CHECK(printed_as("geo") == "7");
}

TEST_CASE_FIXTURE(Workspace, "an absolute run path into the prefix becomes relative") {
  library("usr/lib/modules/a.so", printing("module", "7"));
  library("usr/lib/libtop.so", printing("top", R"(dlopen("a.so", 2) != 0)", "#include <dlfcn.h>"),
          {"-Wl,-rpath," + here + "/usr/lib/modules"});
  const Words words = Words{"usr/lib/libtop.so", "--prefix", "usr", "--plugin", "modules"} + as_app;
  CHECK_HAS(pack(words + Words{"--strict"}).err, "it is now $ORIGIN/modules");
  CHECK(nbpack(Words{"build", "--no-repair"} + words).status == 1);
  fs::remove_all("usr");
  // A sanitizer intercepts dlopen, and so takes the place of the caller whose run path counts.
  CHECK((sanitized() || printed_as("module") == "7"));
}

TEST_CASE_FIXTURE(Workspace, "libraries in a data folder have their dependencies followed") {
  player_with_module();
  dll("lib/modules/windows.dll", exporting("other"));
  const Words words = Words{"lib/libplayer.so", "--data", "lib/modules"} + as_app;
  const Result lacking = pack(words);
  CHECK_HAS(lacking.err, "warning: lib/modules/a.so: cannot find libcodec.so.1");
  CHECK_HAS(nbpack({"check", "app.nbundle"}).err, "plug-in modules/a.so: ");

  for (const Words& flags : {Words{}, Words{"--prefix", "."}, Words{"--isolate"}}) {
    pack(words + Words{"-L", "elsewhere", "--strict"} + flags);
    CHECK(printed_as("player") == "7");
    CHECK(variant_of().entries.size() == 1);
  }
  CHECK(file_named(variant_of(), "modules/a.so").kind == nb::FileKind::plugin);
  CHECK(file_named(variant_of(), "modules/windows.dll").kind == nb::FileKind::data);

  // A library that is named as data is shipped as it is.
  pack(Words{"lib/libplayer.so", "--data", "lib/modules/a.so"} + as_app);
  CHECK(sorted_names() == Words{"libplayer.so", "modules/a.so"});
  CHECK(file_named(variant_of(), "modules/a.so").kind == nb::FileKind::data);
  CHECK(file_named(variant_of(), "modules/a.so").other_names == Words{"a.so"});
}

TEST_CASE_FIXTURE(Workspace, "a whole prefix can be data and its entry stays one") {
  top_and_dep("usr/lib");
  library("usr/lib/libunused.so", printing("unused", "1"));
  write_file("usr/include/top.h", "");
  pack(Words{"usr/lib/libtop.so", "--prefix", "usr", "--data", "usr", "--exclude", "include"} +
       as_app);
  CHECK(sorted_names() == Words{"lib/libdep.so.1", "lib/libtop.so", "lib/libunused.so"});
  CHECK(entry_names(variant_of()) == Words{"lib/libtop.so"});
  CHECK_LACKS(output_of(probe({"load=app.nbundle"})), "unused");
}

TEST_CASE_FIXTURE(Workspace, "a plug-in folder is taken with all below it and check tries each") {
  player_with_module();
  library("lib/modules/more/b.so", printing("b", "2"));
  write_file("lib/modules/readme.txt", "");
  for (const Words& inputs : {Words{"lib", "--plugin", "lib/modules"},
                              Words{"lib/libplayer.so", "--plugin", "modules/"}}) {
    pack(inputs + Words{"--prefix", "lib", "-L", "elsewhere", "--strict"} + as_app);
    CHECK(sorted_names() ==
          Words{"libcodec.so.1", "libplayer.so", "modules/a.so", "modules/more/b.so"});
    CHECK(entry_names(variant_of()) == Words{"libplayer.so"});
  }
  const Result checked = nbpack({"check", "app.nbundle"});
  CHECK_HAS(checked.out, "player 7\n");
  CHECK_HAS(checked.out, "b 2\n");
  CHECK(checked.err == "");
}

TEST_CASE_FIXTURE(Workspace, "a library that names a path from its own folder keeps its layout") {
  write_file("app/share/geo/table", "7");
  library("app/native/libgeo.so",
          printing_from_its_place("geo", R"(number("../share/geo/table"))"));
  for (const Words& data : {Words{}, Words{"--data", "app/share"}}) {
    pack(Words{"app/native/libgeo.so", "--strict"} + data + as_app);
    CHECK_HAS(output_of(probe({"load=app.nbundle"})), "geo 7\n");
  }
  library("lib/modules/a.so", giving("start", "5"));
  library("lib/libplayer.so", printing_from_its_place("player", R"(module("modules/a.so"))"));
  pack(Words{"lib/libplayer.so", "--plugin", "modules/a.so", "--strict"} + as_app);
  CHECK_HAS(output_of(probe({"load=app.nbundle"})), "player 5\n");
}

TEST_CASE_FIXTURE(Workspace, "a layout that flattening may break is named in a warning") {
  library("lib/modules/a.so", giving("start", "5"));
  library("lib/libplayer.so", printing_from_its_place("player", R"(module(getenv("MODULE")))"));
  const std::string modules =
      pack(Words{"lib/libplayer.so", "--plugin", "modules/a.so"} + as_app).err;
  CHECK_HAS(modules, "warning: lib/libplayer.so: seems to look for modules from its own folder");
  CHECK_HAS(modules, "--prefix " + here + "/lib\n");

  write_file("usr/share/geo/table", "7");
  library("usr/native/libgeo.so", R"(const char* table = "../share/geo/table";)");
  CHECK_HAS(pack(Words{"usr/native/libgeo.so", "--data", "usr/share"} + as_app).err,
            "seems to look for ../share from");

  // The working directory has this path too, which must not matter.
  write_file("share/geo/table", "7");
  library("native/libgeo.so", printing_from_its_place("geo", R"(module("share/geo/table"))"));
  CHECK_HAS(pack(Words{"native/libgeo.so", "--data", "share/geo"} + as_app).err, "seems to look");

  // There is no warning if flattening keeps the path, or if the library looks for nothing.
  write_file("usr/lib/tables/table", "7");
  library("usr/lib/libgeo.so", printing_from_its_place("geo", R"(number("tables/table"))"));
  CHECK(pack(Words{"usr/lib/libgeo.so", "--data", "usr/lib/tables"} + as_app).err == "");
  top_and_dep("usr/lib");
  CHECK(pack(Words{"usr/lib/libtop.so", "--data", "usr/share"} + as_app).err == "");
}

TEST_CASE_FIXTURE(Workspace,
                  "a build prefix with no room after it gets one warning that points to --env") {
  write_file("env/share/geo/table", "7");
  library("env/lib/libdep.so", "const char* home = \"" + here + "/env\";");
  library("env/lib/libgeo.so", "const char* data = \"" + here + "/env/share/geo\";",
          {"env/lib/libdep.so"});
  const std::string warned = pack(Words{"env/lib/libgeo.so"} + as_app).err;
  CHECK(count_of(warned, "warning: ") == 1);
  CHECK_HAS(warned, "has the build prefix compiled in, like 1 other file");
  CHECK_HAS(warned, "libgeo.so: share/geo\n");
  CHECK_HAS(warned, "--env NAME='${BUNDLE}/share/geo'");
  CHECK_HAS(pack(Words{"env/lib/libgeo.so", "--env", "GEO=${BUNDLE}/geo", "--strict"} + as_app).err,
            "note: ");

  write_file("stage/opt/geo/share/geo/table", "7");
  library("stage/opt/geo/lib/libgeo.so", R"(const char* data = "/opt/geo/share/geo";)");
  CHECK_HAS(pack(Words{"stage/opt/geo/lib", "--prefix", "stage/opt/geo"} + as_app).err,
            "libgeo.so: share/geo\n");

  // Debug information and the names of source files are not read at run time.
  library("env/lib/libclean.so", "const char* where = \"" + here + "/env/src/clean.c\";",
          {"-g", "-fdebug-prefix-map=" + here + '=' + here + "/env/build"});
  CHECK(pack(Words{"env/lib/libclean.so"} + as_app).err == "");
}

TEST_CASE_FIXTURE(Workspace, "alternatives that share a SONAME can be plug-ins") {
  library("in/libk.so", printing("plain", "1"), {"-Wl,-soname,libk.so.1"});
  library("in/centos-libk.so", printing("centos", "2"), {"-Wl,-soname,libk.so.1"});
  CHECK_HAS(nbpack(Words{"build", "in"} + as_app).err, "can each be a --plugin");
  pack(Words{"in", "--plugin", "*libk.so", "--strict"} + as_app);
  const std::string out =
      output_of(probe({"load=app.nbundle", "request=centos-libk", "request=k"}));
  CHECK(out.ends_with("\ncentos 2\nplain 1\n"));

  // An import of the SONAME is ambiguous until one of the files has that name.
  library("in/libuser.so", "int user;", {"in/libk.so"});
  CHECK_HAS(nbpack(Words{"build", "in", "--plugin", "*libk.so"} + as_app).err,
            "imports libk.so.1, which two libraries answer to");
  link_to("libk.so", "in/libk.so.1");
  pack(Words{"in", "--plugin", "*libk.so"} + as_app);
  CHECK(output_of(probe({"load=app.nbundle"})).starts_with("plain 1\ndirectory"));
}

TEST_CASE_FIXTURE(Workspace, "--global is suggested and then takes the place of edits") {
  library("lib/ext/a.so", giving("start", "state", "extern int state;"));
  library("lib/ext/b.so", printing("b", "state", "extern int state;"));
  library("lib/libinterp.so", printing_from_its_place("interp", "0", "int state = 7;") +
                                  giving("run", R"(module("ext/a.so"))"));
  const Words words = Words{"lib/libinterp.so", "--prefix", "lib", "--plugin", "ext"} + as_app;
  const std::string suggested = pack(words).err;
  CHECK_HAS(suggested, "used by 2 plug-ins");
  CHECK(count_of(suggested, "--global libinterp.so") == 1);

  CHECK(pack(words + Words{"--global", "libinterp.so", "--no-repair"}).err == "");
  CHECK(file_named(variant_of(), "libinterp.so").global);
  CHECK_HAS(output_of(probe({"load=app.nbundle", "request=b"})), "b 7\n");
  CHECK_HAS(nbpack(Words{"build", "--global", "libnone*"} + words).err,
            "--global \"libnone*\" matches no library");
}

TEST_CASE_FIXTURE(Workspace, "a Mach-O tree has its imports led from folder to folder") {
  dylib("arm64", "usr/lib/libcore.dylib", "@rpath/libcore.dylib", exporting("core"));
  dylib("arm64", "outside/libcodec.dylib", "/opt/libcodec.dylib", exporting("decode"));
  dylib("arm64", "usr/lib/modules/a.dylib", "a.dylib", exporting("start", {"core", "decode"}),
        {"usr/lib/libcore.dylib", "outside/libcodec.dylib", "-rpath", "@loader_path/.."});
  pack(Words{"usr/lib/libcore.dylib", "--prefix", "usr", "--data", "usr/lib/modules", "-L",
             "outside"} +
       as_app);
  output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
  const std::string imports = output_of({"llvm-otool", "-L", "out/lib/modules/a.dylib"});
  CHECK_HAS(imports, "\t@loader_path/../libcore.dylib ");
  CHECK_HAS(imports, "\t@loader_path/../libcodec.dylib ");
}

TEST_CASE_FIXTURE(Workspace, "a Windows tree has a name for each file in place of a folder link") {
  dll("usr/bin/app.dll", exporting("app"));
  write_file("usr/share/1.2/table", "7");
  link_to("1.2", "usr/share/current");
  pack(Words{"usr/bin/app.dll", "--prefix", "usr", "--data", "usr/share"} + as_app);
  CHECK(variant_of("win-x64").links.empty());
  CHECK(file_named(variant_of("win-x64"), "share/1.2/table").other_names ==
        Words{"share/current/table"});
}
