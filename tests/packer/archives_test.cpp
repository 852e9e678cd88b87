// JARs, NuGet packages, ZIPs and tarballs as inputs.
#include <chrono>
#include <csignal>
#include <filesystem>
#include <thread>

#include "archive/unpack_limits.hpp"
#include "support/cross.hpp"
#include "support/in_process.hpp"
#include "support/manifests.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

namespace {

void in_shell(const std::string& commands) { output_of({"sh", "-ec", commands}); }

/// Checks that the build fails with `reason`, names no temporary path, and leaves no file.
void check_refused(const Words& arguments, const std::string& reason) {
  fs::create_directory("out");
  const Result result = nbpack(Words{"build", "-o", "out/app.nbundle"} + arguments);
  CHECK(result.status == 1);
  CHECK_HAS(result.err, reason);
  CHECK_LACKS(result.err, "nativebundle-");
  CHECK(names_in("out").empty());
}

/// lib/ with a chain of links, a link to a folder, and a name that is not ASCII.
void installed_tree() {
  library("tree/lib/libdep.so.1.2", "int dep(void) { return 42; }", {"-Wl,-soname,libdep.so.1"});
  fs::create_symlink("libdep.so.1.2", "tree/lib/libdep.so.1");
  fs::create_symlink("../lib64/libdep.so.1", "tree/lib/libdep.so");
  fs::create_directory_symlink("lib", "tree/lib64");
  library("tree/lib/libtöp.so", printing("top", "dep()", "int dep(void);"), {"tree/lib/libdep.so"});
  fs::create_symlink("libtöp.so", "tree/lib/libother.so");
  write_file("tree/share/grid/été.txt", "grid");
  fs::create_symlink("grid/été.txt", "tree/share/current");
  fs::create_hard_link("tree/share/grid/été.txt", "tree/share/twin");
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "every kind of archive gives the bytes that its folder does") {
  installed_tree();
  pack({"tree", "--data", "tree/share", "-o", "app.nbundle"});
  const std::string expected = read_file("app.nbundle");
  in_shell(
      "cd tree; zip -qry ../a.zip .; cp ../a.zip ../a.nupkg; tar --format=pax -cf ../a.tar .;"
      "for end in gz bz2 xz zst; do tar -caf ../a.tar.$end *; done; cd ..; rm -r tree;"
      "{ echo '#!/bin/sh'; cat a.zip; } >a.war; { printf '@echo off\\r\\n'; cat a.zip; } >launcher;"
      "{ printf 'JM\\1\\0'; cat a.zip; } >a.jmod; cp a.tar.gz download");
  for (const std::string archive : {"a.zip", "a.nupkg", "a.war", "launcher", "a.jmod", "a.tar",
                                    "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.zst", "download"}) {
    CAPTURE(archive);
    CHECK(pack({archive, "--data", archive + "/share", "-o", "app.nbundle"}).err == "");
    CHECK((read_file("app.nbundle") == expected));
  }
  CHECK_HAS(run(probe({"load=app.nbundle"})).out, "top 42");
}

TEST_CASE_FIXTURE(Workspace, "a library that ends in a ZIP is still a library") {
  library("libf.so", "");
  in_shell("echo text >notes; zip -q resources.zip notes; cat resources.zip >>libf.so");
  pack({"libf.so", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"libf.so"});
}

TEST_CASE_FIXTURE(Workspace, "a sparse tarball gives the bytes that its folder does") {
  library("in/libf.so", "");
  in_shell(
      "mkdir in/share; cd in/share; echo start >ends-in-hole; truncate -s 3M ends-in-hole all-hole"
      " starts-with-hole; echo end >>starts-with-hole");
  pack({"in", "--data", "in/share", "--level", "1", "-o", "app.nbundle"});
  const std::string expected = sha256_of("app.nbundle");
  for (const std::string format : {"gnu", "pax"}) {
    in_shell("tar -Scf in.tar --format=" + format + " -C in .");
    pack({"in.tar", "--data", "in.tar/share", "--level", "1", "-o", "app.nbundle"});
    CHECK(sha256_of("app.nbundle") == expected);
  }
}

TEST_CASE_FIXTURE(Workspace, "a gzipped tarball may have several members and zeros after them") {
  library("in/libf.so", "");
  write_file("in/LICENSE", std::string(10'000, 'l'));
  pack({"in", "--data", "in/LICENSE", "-o", "app.nbundle"});
  const nb::Variant expected = variant_of();
  in_shell(
      "tar -cf in.tar -C in .;"
      "{ head -c 5000 in.tar | gzip; tail -c +5001 in.tar | gzip; head -c 999 /dev/zero; } >a.tgz");
  pack({"a.tgz", "--data", "a.tgz/LICENSE", "-o", "app.nbundle"});
  CHECK((variant_of() == expected));
}

TEST_CASE_FIXTURE(Workspace, "a ZIP's Unicode name counts unless the entry was renamed since") {
  library("libf.so", "");
  // zip's own extra field for the owner has the size of a Unicode field for a name of six bytes.
  write_file("d/\x8a.t", "text");
  in_shell("LC_ALL=C zip -qD plain.zip libf.so d/*");
  std::string zip = read_file("plain.zip");
  const std::string crc =
      output_of({"sh", "-c", "printf 'd/\x8a.t' | gzip | tail -c 8 | head -c 4"});
  zip.replace(zip.rfind("ux\x0b"), 15, std::string("up\x0b\0\1", 5) + crc + "d/è.t");
  write_file("in.zip", zip);
  pack({"in.zip", "--data", "in.zip/d", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"libf.so", "d/è.t"});
  write_file("in.zip", replaced(zip, "d/\x8a.t", "d/e.t"));
  pack({"in.zip", "--data", "in.zip/d", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"libf.so", "d/e.t"});
}

TEST_CASE_FIXTURE(Workspace, "only a NuGet package's names are unescaped") {
  library("in/libf.so", "");
  write_file("in/d/a%2Bb%20%c3%a9 100%", "text");
  in_shell("cd in; zip -qr ../a.zip .; cp ../a.zip ../a.nupkg");
  for (const Words& row : {Words{"a.nupkg", "d/a+b é 100%"}, {"a.zip", "d/a%2Bb%20%c3%a9 100%"}}) {
    pack({row[0], "--data", row[0] + "/d", "-o", "app.nbundle"});
    CHECK(file_names(variant_of()) == Words{"libf.so", row[1]});
  }
  in_shell("cd in; touch %2E%2E%2Fevil; zip -qr ../a.nupkg .");
  check_refused({"a.nupkg"}, "has an unsafe entry name");
}

TEST_CASE_FIXTURE(Workspace, "a faulty entry stops an archive only if it is asked for") {
  library("libf.so", "");
  write_file("share/notes", "text");
  std::string archive = "a.tar";
  std::string script;
  std::string reason;
  SUBCASE("two of one name") {
    script = "echo 1 >odd/x; tar -rf a.tar odd; echo 2 >odd/x; tar -rf a.tar odd";
    reason = "has two different entries named \"odd/x\"";
  }
  SUBCASE("a file and a folder of one name") {
    script =
        "touch odd/x; tar -rf a.tar odd; rm odd/x; mkdir odd/x; touch odd/x/y; tar -rf a.tar odd";
    reason = "both a file and a folder";
  }
  SUBCASE("too deep") {
    script =
        "deep=odd/$(seq -s / 40); mkdir -p $deep; touch $deep/x; ln -s x $deep/y; tar -rf a.tar "
        "odd";
    reason = "past the limit of 32 levels";
  }
  SUBCASE("a pipe") {
    script = "mkfifo odd/x; tar -rf a.tar odd";
    reason = "is a device or a pipe";
  }
  SUBCASE("encrypted") {
    archive = "a.zip";
    script = "echo text >odd/x; zip -q -P secret a.zip odd/x";
    reason = "cannot read a.zip: odd/x";
  }
  in_shell("tar -cf a.tar libf.so share; zip -qr a.zip libf.so share; mkdir odd; " + script);
  pack({archive, "--data", archive + "/share", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"libf.so", "share/notes"});
  pack({archive, "--data", archive + "/.", "--exclude", "odd", "-o", "app.nbundle"});
  check_refused({archive, "--data", archive + "/odd"}, reason);
}

TEST_CASE_FIXTURE(Workspace, "an archive's licence that cannot be read is not left out unasked") {
  library("libf.so", "");
  in_shell("echo terms >LICENSE; zip -q a.zip libf.so; zip -q -P secret a.zip LICENSE");
  check_refused({"a.zip"}, "a.zip: \"LICENSE\" cannot be read, so the bundle would lack");
  pack({"a.zip", "--exclude", "LICENSE", "-o", "app.nbundle"});
}

TEST_CASE_FIXTURE(Workspace, "an archive's large licence is carried or else refused") {
  library("libf.so", "");
  in_shell("yes terms | head -c 5000000 >LICENSE; zip -q a.zip libf.so LICENSE");
  pack({"a.zip", "-o", "app.nbundle"});
  in_shell("unzip -p app.nbundle '*/LICENSE*' | cmp - LICENSE");

  in_shell("truncate -s 65M LICENSE; zip -q -1 a.zip LICENSE");
  check_refused({"a.zip"}, "a.zip: \"LICENSE\" is past the limit of 64 MiB");
  pack({"a.zip", "--exclude", "LICENSE", "-o", "app.nbundle"});
}

TEST_CASE_FIXTURE(Workspace, "an empty data folder in an archive is packed as it is on disk") {
  library("in/libf.so", "");
  in_shell("cd in; mkdir -p state/spool; tar -cf ../in.tar .; zip -qr ../in.zip .");
  pack({"in", "--data", "in/state", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"libf.so", "state/spool/.keep"});
  const std::string expected = sha256_of("app.nbundle");
  for (const std::string archive : {"in.tar", "in.zip"}) {
    pack({archive, "--data", archive + "/state", "-o", "app.nbundle"});
    CHECK_MESSAGE(sha256_of("app.nbundle") == expected, archive);
  }
}

TEST_CASE_FIXTURE(Workspace, "data is unpacked wherever its links lead in the archive") {
  library("in/libf.so", "");
  in_shell(
      "cd in; mkdir a b c share; echo hard >a/1; echo far >b/2; echo near >c/3; ln a/1 share/hard;"
      "ln -s ../b/2 c/far; ln -s ../c share/c; ln -s share via; tar -cf ../in.tar libf.so a b c "
      "share via");
  for (const std::string data : {"/share", "/via/c", "/via/h*"}) {
    pack({"in", "--data", "in" + data, "-o", "app.nbundle"});
    const std::string expected = sha256_of("app.nbundle");
    pack({"in.tar", "--data", "in.tar" + data, "-o", "app.nbundle"});
    CHECK_MESSAGE(sha256_of("app.nbundle") == expected, data);
  }
}

TEST_CASE_FIXTURE(Workspace, "an archive is a prefix as its folder is") {
  installed_tree();
  fs::create_directory_symlink("grid", "tree/share/latest");
  fs::create_directory_symlink("..", "tree/share/up");
  fs::create_symlink("gone", "tree/share/broken");
  write_file("main.c", "int dep(void); int main(void) { return dep(); }");
  in_shell("mkdir tree/bin; gcc main.c tree/lib/libdep.so -o tree/bin/tool; tar -czf t.tgz tree");
  const auto packed = [](const std::string& top) {
    pack({top + "/lib64", "--prefix", top, "--data", top + "/share", "--program", top + "/bin/tool",
          "-o", "app.nbundle"});
    return output_of({"unzip", "-p", "app.nbundle", manifest_path("app")});
  };
  CHECK(packed("t.tgz/tree") == packed("tree"));
  CHECK(variant_of().links.at("share/latest") == "share/grid");
}

TEST_CASE_FIXTURE(Workspace, "a JAR's natives are converted for all its platforms") {
  top_and_dep("jar/linux/amd64");
  dll("jar/win/amd64/top.dll", "__declspec(dllexport) int top;");
  dylib("arm64", "jar/darwin/libtop.dylib", "@rpath/libtop.dylib", "int top;");
  write_file("jar/aix/libtop.so", "\x01\xf7 XCOFF");
  write_file("jar/org/A.class", std::string("\xca\xfe\xba\xbe\0\0\0\x34", 8));
  write_file("jar/BOOT-INF/lib/inner.jar", "PK");
  in_shell("cd jar; zip -qr ../old.jar .");
  const Result result = pack({"old.jar", "-o", "app.jar", "--depfile", "app.d"});
  CHECK(count_of(result.out, "app (") == 3);
  CHECK_LACKS(result.out, "taken");
  CHECK_HAS(result.err, "old.jar/aix/libtop.so: passed over: it is built for AIX");
  CHECK_HAS(result.err, "old.jar: the archives inside it are not opened: BOOT-INF/lib/inner.jar");
  CHECK(read_file("app.d") ==
        here + "/app.jar: \\\n  " + here + "/old.jar\n" + here + "/old.jar:\n");
  CHECK_HAS(run(probe({"load=app.jar"})).out, "top 42");

  const std::string before = read_file("old.jar");
  CHECK_HAS(nbpack({"build", "old.jar", "-o", "./old.jar"}).err, "old.jar, which is an input");
  CHECK((read_file("old.jar") == before));
}

TEST_CASE_FIXTURE(Workspace, "a path goes on into an archive in flags and in nbpack.toml") {
  top_and_dep("in/one", 1);
  top_and_dep("in/two", 2);
  library("in/codecs/libogg.so", "");
  in_shell("tar -czf p.tgz -C in .; rm -r in");
  pack(
      {"p.tgz/two/libt*.so", "--plugin", "p.tgz/codecs/*", "--data", "p.tgz", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"libdep.so.1", "libtop.so", "libogg.so", "p.tgz"});
  CHECK_HAS(run(probe({"load=app.nbundle"})).out, "top 2");
  write_file("nbpack.toml", "inputs = 'p.tgz/one'");
  pack({"-o", "app.nbundle"});
  CHECK_HAS(run(probe({"load=app.nbundle"})).out, "top 1");
  check_refused({"p.tgz/three"}, "p.tgz: holds no \"three\"");
  check_refused({"p.tgz"}, "the other: p.tgz/one/libdep.so.1");
}

TEST_CASE_FIXTURE(Workspace, "a plug-in comes from the archive that is named and from no other") {
  library("a/lib/libplugin.so", "");
  library("b/lib/libentry.so", "");
  for (const std::string name : {"sdk.tar", "sdk[1].tar"}) {
    output_of({"tar", "-cf", "a/" + name, "-C", "a", "lib"});
    output_of({"tar", "-cf", "b/" + name, "-C", "b", "lib"});
    pack({"b/" + name, "--plugin", "a/" + name + "/lib/*", "-o", "app.nbundle"});
    CHECK(file_names(variant_of()) == Words{"libentry.so", "libplugin.so"});
    CHECK(entry_names(variant_of()) == Words{"libentry.so"});
  }
  check_refused({"b/sdk.tar", "--plugin", "a/sdk.tar/none/*"}, "\"a/sdk.tar/none/*\" matches no");
}

TEST_CASE_FIXTURE(Workspace, "what is unpacked beside the output is not taken for an input") {
  library("in/libf.so", "");
  in_shell("mkdir dist; tar -cf dist/p.tar in");
  pack({"dist/p.tar", "--data", "dist", "-o", "dist/app.nbundle"});
  CHECK(file_names(manifest_of("dist/app.nbundle").variants.at(0)) ==
        Words{"libf.so", "dist/p.tar"});
}

TEST_CASE_FIXTURE(Workspace, "an archive with an unsafe name is refused whole") {
  library("libf.so", "");
  write_file("XXXXXXX", "text");
  in_shell("zip -q good.zip libf.so XXXXXXX");
  for (const std::string name :
       {"../evil", "a/../..", "/tmp/ev", "C:/evil", "..\\evil", "a/..\\ev"}) {
    CAPTURE(name);
    write_file("bad.zip", replaced(read_file("good.zip"), "XXXXXXX", name));
    check_refused({"bad.zip"}, "bad.zip: has an unsafe entry name");
  }
  in_shell("tar -Pcf bad.tar libf.so XXXXXXX --transform s,XXXXXXX,../evil,");
  check_refused({"bad.tar"},
                "bad.tar: has an unsafe entry name, which leads out of it: \"../evil\"");
  in_shell("ln -s \"$PWD/tmp\" door; tar -cf bad.tar door libf.so --transform s,libf,door/libf,");
  check_refused({"bad.tar"}, "leads through the link \"door\"");
  CHECK(names_in("tmp").empty());
  in_shell("tar -cf bad.tar libf.so; echo more >>libf.so; tar -rf bad.tar libf.so");
  check_refused({"bad.tar"}, "has two different entries named \"libf.so\"");
}

TEST_CASE_FIXTURE(Workspace, "an archive's link never brings in a file from outside") {
  library("secret/libsecret.so", "");
  library("in/libf.so", "");
  std::string target = here + "/secret/libsecret.so";
  SUBCASE("absolute") {}
  SUBCASE("relative") { target = "../../../../../secret/libsecret.so"; }
  SUBCASE("in a circle") { target = "liblink.so"; }
  fs::create_symlink(target, "in/liblink.so");
  fs::create_directory_symlink(here + "/secret", "in/folder");
  in_shell("tar -cf p.tar -C in .");
  check_refused({"p.tar"}, "p.tar: \"liblink.so\" is a link to ");
  CHECK_HAS(pack({"p.tar", "--exclude", "liblink.so", "-o", "app.nbundle"}).err,
            "passed over links that lead to nothing inside it: folder, liblink.so");
  CHECK(file_names(variant_of()) == Words{"libf.so"});
}

TEST_CASE_FIXTURE(Workspace, "an archive that unpacks past the limits is refused by its headers") {
  library("libf.so", "");
  in_shell("truncate -s 17G libhuge.so; tar -Sczf huge.tgz libf.so libhuge.so");
  check_refused({"huge.tgz"}, "huge.tgz: \"libhuge.so\" is past the limit of 16 GiB");
  in_shell("truncate -s 1100M blob; tar -Sczf bomb.tgz libf.so blob");
  check_refused({"bomb.tgz", "--data", "bomb.tgz/blob"},
                "bomb.tgz: unpacks past the limit of 1.1 GB");
  CHECK(pack({"bomb.tgz", "-o", "app.nbundle"}).err == "");

  in_shell("zip -q true.zip libf.so");
  const auto with_size = [](const std::string& size) {
    std::string zip = read_file("true.zip");
    write_file("false.zip", zip.replace(22, 4, size).replace(zip.rfind("PK\1\2") + 24, 4, size));
    return Words{"false.zip"};
  };
  check_refused(with_size("\1\1\1\xf0"), "false.zip");
  check_refused(with_size(std::string("\x40\0\0\0", 4)), "false.zip");
}

TEST_CASE_FIXTURE(Workspace, "an archive's unpacking limit grows with its size up to a cap") {
  in_shell("truncate -s 20M small; truncate -s 1G large");
  CHECK(nb::pack::UnpackLimits("small").max_bytes() == std::uint64_t{2000} << 20U);
  nb::pack::UnpackLimits limits("large");
  CHECK(limits.max_bytes() == std::uint64_t{64} << 30U);
  for (int entry = 0; entry < 1'000'000; ++entry) {
    limits.count_entry();
  }
  CHECK_HAS(failure_of([&] { limits.count_entry(); }), "limit of 1,000,000 entries");
}

TEST_CASE_FIXTURE(Workspace, "a damaged archive is an error and never a changed library") {
  library("libf.so", "");
  // Noise is stored as it is, so only a checksum can notice a change to it.
  const std::string tail = noise(300'000);
  write_file("libf.so", read_file("libf.so") + tail);
  in_shell("zip -q a.zip libf.so; for end in gz bz2 xz zst; do tar -caf a.tar.$end libf.so; done");
  for (const std::string archive : {"a.zip", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.zst"}) {
    CAPTURE(archive);
    std::string bytes = read_file(archive);
    write_file(archive, bytes.substr(0, bytes.size() - 6));
    check_refused({archive}, archive);
    bytes[bytes.size() * 2 / 3] ^= 1;
    write_file(archive, bytes);
    check_refused({archive}, archive);
  }
  in_shell("gzip libf.so");
  check_refused({"libf.so.gz"}, "libf.so.gz: cannot be read as a tarball");
}

TEST_CASE_FIXTURE(Workspace, "an interrupted unpacking leaves nothing") {
  library("libf.so", "");
  in_shell("truncate -s 1000M libf.so; tar -Sczf p.tgz libf.so; mkdir out");
  Child build({built("NBPACK"), "build", "p.tgz", "-o", "out/app.jar"});
  for (int wait = 0; wait < 60'000 && fs::is_empty("out"); ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  build.signal(SIGTERM);
  CHECK(build.await_exit() == 128 + SIGTERM);
  CHECK(names_in("out").empty());
}

TEST_CASE_FIXTURE(Workspace, "a package's builds that share a SONAME each load on request") {
  library("in/libk.so", printing("plain", "1"), {"-Wl,-soname,libk.so.1"});
  library("in/centos-libk.so", printing("centos", "2"), {"-Wl,-soname,libk.so.1"});
  in_shell("zip -qr k.nupkg in");
  CHECK_HAS(pack({"k.nupkg", "-o", "app.nbundle"}).err, "builds:    centos-libk.so, libk.so\n");
  const std::string out = run(probe({"load=app.nbundle", "request=centos-libk.so"})).out;
  CHECK_HAS(out, "centos 2");
  CHECK_LACKS(out, "plain");
  CHECK(pack({"k.nupkg", "--plugin", "*libk.so", "-o", "app.nbundle"}).err == "");
}
