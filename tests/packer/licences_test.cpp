// Where each file came from, the licences that travel with it, and the SBOM.
#include <nlohmann/json.hpp>

#include <filesystem>

#include "credit/formats.hpp"
#include "credit/source_package.hpp"
#include "support/cross.hpp"
#include "support/manifests.hpp"

using namespace test;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

namespace {

constexpr const char* licences = "META-INF/licenses/app/linux-x64/";

std::string licence_in(const std::string& archive, const std::string& path) {
  return output_of({"unzip", "-p", archive, licences + path});
}

/// One field of the origin that `inspect --json` gives a file.
std::string origin_of(const std::string& file, const std::string& field,
                      const std::string& archive = "app.jar") {
  const auto json = nlohmann::json::parse(nbpack({"inspect", archive, "--json"}).out);
  for (const auto& variant : json["bundles"][0]["variants"]) {
    for (const auto& each : variant["files"]) {
      if (each["name"] == file) {
        return each["origin"][field];
      }
    }
  }
  return "no such file";
}

/// What a scanner finds below an SBOM's operating system.
std::string system_packages_in(const std::string& sbom) {
  return output_of({"jq", "-j", R"jq(
    (.components | map({key: ."bom-ref", value: .}) | from_entries) as $all
    | .dependencies[] | $all[.ref] as $os | select($os.type == "operating-system")
    | $all[.dependsOn[]]
    | "\($os.name) \($os.version): \(.name) \(.version) from \(.properties | map(.value) | join(" "))"
  )jq",
                    sbom});
}

/// libtop.so, over Debian's libzstd.
void use_zstd() {
  library("libtop.so", printing("top", "ZSTD_versionNumber() > 0", "int ZSTD_versionNumber(void);"),
          {"-l:libzstd.so.1"});
}

void zip_folder(const std::string& folder, const std::string& archive) {
  output_of({"sh", "-c", R"(cd "$0" && zip -qr "../$1" .)", folder, archive});
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "an empty folder's placeholder is credited to no package") {
  use_zstd();
  fs::create_directory("spool");
  pack({"libtop.so", "--data", "spool", "-o", "app.jar"});
  const std::string notice = licence_in("app.jar", "NOTICE.txt");
  CHECK_HAS(notice, "libzstd.so.1");
  CHECK_LACKS(notice, ".keep");
}

TEST_CASE_FIXTURE(Workspace, "a Debian library brings its copyright and the texts that it names") {
  use_zstd();
  const std::string version = output_of({"dpkg-query", "-W", "-f", "${Version}", "libzstd1"});
  CHECK_HAS(pack({"libtop.so", "--strict", "-o", "app.jar"}).err,
            "no licence is known for libtop.so\n");

  CHECK(licence_in("app.jar", "libzstd1-*/copyright.txt") ==
        read_file("/usr/share/doc/libzstd1/copyright"));
  CHECK(licence_in("app.jar", "libzstd1-*/GPL-2.txt") ==
        read_file("/usr/share/common-licenses/GPL-2"));
  CHECK_HAS(licence_in("app.jar", "NOTICE.txt"), "\nlibzstd1 " + version + '\n');
  const auto release = [](const std::string& text) {
    return output_of({"sh", "-c", ". /etc/os-release; printf %s " + text});
  };
  CHECK_HAS(origin_of("libzstd.so.1", "purl"),
            "pkg:deb/" + release("$ID") + "/libzstd1@" + replaced(version, "+", "%2B") +
                "?arch=amd64&distro=" + release("$ID-$VERSION_ID"));
  const std::string shown = nbpack({"inspect", "app.jar"}).out;
  CHECK_HAS(shown, "from libzstd1 " + version);
  CHECK_HAS(shown, "no origin is known for libtop.so\n");

  Child program(probe({"load=app.jar", "wait"}));
  const std::string directory = line_after(program.await_ready(), "directory ");
  CHECK(output_of({"find", directory, "-type", "f", "-printf", "."}) == "..");
}

TEST_CASE_FIXTURE(Workspace, "a sysroot's own dpkg database is asked and its packages told apart") {
  library("root/usr/lib/libdep.so.1", "int dep(void) { return 1; }");
  library("libtop.so", exporting("top", {"dep"}), {"root/usr/lib/libdep.so.1"});
  write_file("root/var/lib/dpkg/info/libdep++1:amd64.list", "/.\n/lib\n/lib/libdep.so.1\n");
  write_file("root/var/lib/dpkg/status",
             "Package: libdep++1\nArchitecture: i386\nVersion: 1\n\n"
             "Package: libdep++1\nArchitecture: amd64\nSource: dep (3)\nVersion: 1:2~rc1\n");
  write_file("root/etc/os-release", "ID=ubuntu\nVERSION_ID=\"24.04\"\n");
  write_file("root/usr/share/doc/libdep++1/copyright", "Format: 1\n\nFiles: *\nLicense: Expat\n");
  pack({"libtop.so", "--sysroot", "root", "-o", "app.jar", "--sbom", "sbom.json"});
  CHECK(origin_of("libdep.so.1", "purl") ==
        "pkg:deb/ubuntu/libdep%2B%2B1@1:2~rc1?arch=amd64&distro=ubuntu-24.04&upstream=dep%403");
  CHECK(origin_of("libdep.so.1", "license") == "Expat");
  CHECK(system_packages_in("sbom.json") == "ubuntu 24.04: libdep++1 1:2~rc1 from dep 3");
}

TEST_CASE("a Debian package has a licence only if all its code has the same") {
  const auto licence_with = [](const std::string& more) {
    return nb::pack::debian_licence("Format: 1\n\nFiles: *\nLicense: GPL-2+\n The text.\n" + more);
  };
  CHECK(licence_with("") == "GPL-2+");
  CHECK(licence_with("\nFiles: src/*\nLicense: GPL-2+\n\nLicense: MIT\n The text.") == "GPL-2+");
  CHECK(licence_with("\nFiles: debian/*\nLicense: MIT") == "GPL-2+");
  CHECK(licence_with("\nFiles: libuuid/*\nLicense: BSD-3-clause") == "");
  CHECK(licence_with(" \r\nfiles:\n debian/*\n lib/*\nlicense: MIT") == "");
  CHECK(nb::pack::debian_licence("This package is free.\nLicense: GPL-2+\n") == "");
}

TEST_CASE("only a valid SPDX expression is taken for one") {
  for (const std::string valid : {"MIT", "(MIT OR Apache-2.0) AND LicenseRef-Own-1", "MPL-1.1+",
                                  "GPL-3.0-only WITH GCC-exception-3.1"}) {
    CHECK(nb::pack::spdx_expression(valid).value_or("") == valid);
  }
  CHECK(nb::pack::spdx_expression("BSD-3-clause or ZLIB").value_or("") == "BSD-3-Clause OR Zlib");
  for (const std::string text :
       {"", "BSD", "GPL-2+ or MIT", "MIT License", "MIT OR", "(MIT", "MIT)", "()", "MIT WITH ISC",
        "(MIT) WITH LLVM-exception", "MIT, ISC"}) {
    CHECK_MESSAGE(!nb::pack::spdx_expression(text), text);
  }
}

TEST_CASE_FIXTURE(Workspace, "an SBOM tells SPDX identifiers and expressions from free text") {
  library("env/lib/libtop.so", "");
  for (const Words& row : {Words{"MIT", R"([{"license":{"id":"MIT"}}])"},
                           {"MIT OR ISC", R"([{"expression":"MIT OR ISC"}])"},
                           {"BSD-like", R"([{"license":{"name":"BSD-like"}}])"}}) {
    const nlohmann::json record = {
        {"name", "top"}, {"license", row[0]}, {"files", {"lib/libtop.so"}}};
    write_file("env/conda-meta/top.json", record.dump());
    pack({"env/lib", "-o", "app.jar", "--sbom", "sbom.json"});
    CHECK(output_of({"jq", "-jc", ".components[0].licenses", "sbom.json"}) == row[1]);
  }
}

TEST_CASE_FIXTURE(Workspace, "a conda channel's password and token are not published") {
  library("env/lib/libtop.so", "");
  write_file("cache/info/licenses/third/COPYING", "terms");
  const nlohmann::json record = {{"name", "top"},
                                 {"version", "1.2"},
                                 {"subdir", "linux-64"},
                                 {"channel", "https://me:secret@example.org/t/token/ours/linux-64"},
                                 {"link", {{"source", here + "/cache"}}},
                                 {"files", {"lib/libtop.so"}}};
  write_file("env/conda-meta/top.json", record.dump());
  write_file("env/conda-meta/broken.json", "{");
  CHECK(pack({"env/lib", "-o", "app.jar"}).err == "");
  CHECK(origin_of("libtop.so", "purl") == "pkg:conda/top@1.2?channel=ours&subdir=linux-64");
  CHECK(licence_in("app.jar", "top-1.2/third_COPYING.txt") == "terms");
}

TEST_CASE_FIXTURE(Workspace, "the token of a conda channel that has no name is not published") {
  library("env/lib/libtop.so", "");
  const nlohmann::json record = {{"name", "top"},
                                 {"subdir", "linux-64"},
                                 {"channel", "https://example.org/t/secret/linux-64"},
                                 {"files", {"lib/libtop.so"}}};
  write_file("env/conda-meta/top.json", record.dump());
  pack({"env/lib", "-o", "app.jar"});
  CHECK(origin_of("libtop.so", "purl") == "pkg:conda/top?subdir=linux-64");
}

TEST_CASE_FIXTURE(Workspace, "an archive that states a licence passes it on") {
  library("in/native/libtop.so", "");
  std::string name = "top-1.2.jar";
  std::string purl;
  std::string stated = "A & B";
  write_file("in/LICENSE", "terms");
  SUBCASE("a NuGet package") {
    fs::rename("in/LICENSE", "in/Terms.md");
    write_file("in/Top.nuspec",
               "\xEF\xBB\xBF<package><metadata><!-- <id>Old</id> -->\r\n<id>Top</id><version>1.2"
               "</version><license type=\"file\">Terms.md</license></metadata></package>");
    name = "any.nupkg", purl = "pkg:nuget/Top@1.2", stated = "";
  }
  SUBCASE("a JAR with its own POM and another") {
    write_file("in/META-INF/maven/a/shaded/pom.properties",
               "groupId=a\nartifactId=shaded\nversion=9");
    write_file("in/META-INF/maven/g.h/top/pom.properties",
               "groupId=g.h\r\nartifactId=top\r\nversion=1.2\r\n");
    write_file("in/META-INF/maven/g.h/top/pom.xml",
               "<name>Top</name><licenses><license>\n<name>A &amp; B</name></license>"
               "<license><name>C</name></license></licenses>");
    purl = "pkg:maven/g.h/top@1.2", stated = "A & B; C";
  }
  SUBCASE("a JAR with only a manifest") {
    write_file("in/META-INF/MANIFEST.MF",
               "Manifest-Version: 1.0\r\nBundle-License: A \r\n & B\r\n");
    purl = "pkg:generic/top@1.2";
  }
  SUBCASE("a wheel") {
    write_file("in/top-1.2.dist-info/METADATA", "Name: Top\nVersion: 1.2\nLicense: A & B\n");
    name = "top-1.2-py3-none-any.whl", purl = "pkg:pypi/top@1.2";
  }
  zip_folder("in", name);
  CHECK(pack({name, "-o", "app.jar"}).err == "");
  CHECK(origin_of("libtop.so", "purl") == purl);
  CHECK(origin_of("libtop.so", "license") == stated);
  CHECK(licence_in("app.jar", "top-1.2/*") == "terms");
}

TEST_CASE_FIXTURE(Workspace, "a licence in a tarball can be data too and its lack gets a note") {
  library("top/lib/libtop.so", "");
  output_of({"tar", "czf", "top-1.2.tar.gz", "top"});
  CHECK_HAS(pack({"top-1.2.tar.gz", "--sbom", "sbom.json", "-o", "app.jar"}).err,
            "no licence is known for libtop.so");
  write_file("top/share/COPYING", noise(10000));
  output_of({"tar", "czf", "top-1.2.tar.gz", "top"});
  pack({"top-1.2.tar.gz", "--data", "top-1.2.tar.gz/top/share", "-o", "app.jar"});
  CHECK(licence_in("app.jar", "top-1.2/COPYING.txt") == noise(10000));
  nbpack({"extract", "app.jar", "-o", "out"});
  CHECK(read_file("out/share/COPYING") == noise(10000));
}

TEST_CASE_FIXTURE(Workspace, "the author's licences are carried and a package declares them") {
  library("libtop.so", "");
  write_file("a/LICENSE", "first");
  write_file("b/license.txt", "second");
  const Words flags{"libtop.so", "--name", "app", "--license", "b/license.txt", "--license", "a"};
  CHECK(pack(flags + Words{"-o", "App.1.0.0.nupkg"}).err == "");
  CHECK(licence_in("App.1.0.0.nupkg", "own/*") == "firstsecond");
  CHECK(output_of({"unzip", "-p", "App.1.0.0.nupkg", "LICENSE.txt"}) == "first\n\nsecond");
  CHECK_HAS(output_of({"unzip", "-p", "App.1.0.0.nupkg", "App.nuspec"}), ">LICENSE.txt</license>");

  pack(flags + Words{"-o", "classes"});
  CHECK(exists(std::string("classes/") + licences + "own/LICENSE.txt"));
  pack({"libtop.so", "--name", "app", "-o", "classes"});
  CHECK_FALSE(exists(std::string("classes/") + licences));

  CHECK_HAS(nbpack({"build", "libtop.so", "--license", "absent", "-o", "app.jar"}).err,
            "cannot read absent");
  CHECK_HAS(nbpack({"build", "libtop.so", "--license", "libtop.so", "-o", "app.jar"}).err,
            "has no text");
  CHECK_FALSE(exists("app.jar"));
}

TEST_CASE_FIXTURE(Workspace, "hidden files are never taken for licences") {
  library("sdk/libtop.so", "");
  write_file("sdk/legal/LICENSE", "terms");
  for (const std::string hidden : {".git/config", ".env", "._LICENSE", "more/.cache/NOTICE"}) {
    write_file("sdk/legal/" + hidden, "secret in " + hidden);
  }
  zip_folder("sdk", "sdk.zip");
  pack({"sdk.zip", "--license", "sdk/legal", "--name", "app", "-o", "App.1.0.0.nupkg"});
  CHECK(licence_in("App.1.0.0.nupkg", "*/*") == "termsterms");
  CHECK_LACKS(output_of({"unzip", "-p", "App.1.0.0.nupkg"}), "secret");
}

TEST_CASE_FIXTURE(Workspace, "a licence that a package cannot declare fails the build") {
  library("libtop.so", "");
  for (const std::string& text : {std::string("\xa9 2020"), std::string("\xff\xfeM\0", 4),
                                  std::string("M\0I\0T\0", 6), std::string(1'100'000, 'x')}) {
    write_file("LICENSE", text);
    pack({"libtop.so", "--license", "LICENSE", "-o", "app.jar"});
    CHECK((licence_in("app.jar", "own/LICENSE.txt") == text));
    for (const Words& command :
         {Words{"build", "libtop.so", "--license", "LICENSE"}, {"merge", "app.jar"}}) {
      CHECK_HAS(nbpack(command + Words{"-o", "App.1.0.0.nupkg"}).err, "package cannot declare");
      CHECK_FALSE(exists("App.1.0.0.nupkg"));
    }
  }
}

TEST_CASE_FIXTURE(Workspace, "a licence with a long name survives a merge") {
  library("libtop.so", "");
  write_file(std::string(120, 'L'), "terms");
  pack({"libtop.so", "--license", std::string(120, 'L'), "-o", "app.jar"});
  CHECK(nbpack({"merge", "app.jar", "-o", "all.jar"}).err == "");
  CHECK(licence_in("all.jar", "own/*") == "terms");
}

TEST_CASE_FIXTURE(Workspace,
                  "merging keeps each variant's licences and splitting drops the others") {
  use_zstd();
  library("plain/libtop.so", "");
  dll("top.dll", exporting("top"));
  write_file("LICENSE", "ours");
  write_file("nbpack.toml",
             "license = 'LICENSE'\n[[variant]]\nname = 'plain'\ninputs = ['plain', 'top.dll']");
  pack({"-o", "second", "--name", "app"});
  pack({"libtop.so", "-o", "first.jar", "--name", "app"});
  CHECK(nbpack({"merge", "second", "first.jar", "-o", "app.jar"}).err == "");
  CHECK(origin_of("libzstd.so.1", "name") == "libzstd1");
  CHECK(licence_in("app.jar", "own/LICENSE.txt") == "ours");

  nbpack({"merge", "app.jar", "--platform", "win-x64", "-o", "windows.jar"});
  const std::string entries = output_of({"unzip", "-Z1", "windows.jar"});
  CHECK_HAS(entries, "META-INF/licenses/app/win-x64/own/LICENSE.txt");
  CHECK_LACKS(entries, "linux");

  output_of({"zip", "-qd", "app.jar", "*/own/LICENSE.txt"});
  CHECK_HAS(nbpack({"merge", "app.jar", "-o", "again.jar"}).err, "own/LICENSE.txt is missing");
  CHECK_FALSE(exists("again.jar"));
}

TEST_CASE_FIXTURE(Workspace, "an SBOM has hashes and packages and the graph and is reproducible") {
  use_zstd();
  pack({"libtop.so", "--sbom", "lists/first.json", "-o", "app.jar"});
  const auto query = [](const std::string& filter) {
    return output_of({"jq", "-j", filter, "lists/first.json"});
  };
  const std::string zstd = R"(.components[] | select(.name == "libzstd.so.1"))";
  CHECK(query(zstd + ".hashes[0].content") ==
        output_of({"sh", "-c", "\"$0\" extract app.jar -o out >&2; sha256sum <out/libzstd.so.1",
                   built("NBPACK")})
            .substr(0, 64));
  CHECK(query(zstd + ".purl") == origin_of("libzstd.so.1", "purl"));
  CHECK(
      query(
          R"jq(.dependencies[] | .ref as $from | select($from | startswith("app")) | .dependsOn[] | "\($from) > \(.);")jq") ==
      "app > app/linux-x64/default/libtop.so;"
      "app/linux-x64/default/libtop.so > app/linux-x64/default/libzstd.so.1;");

  nbpack({"merge", "app.jar", "-o", "elsewhere", "--sbom", "second.json"});
  CHECK(read_file("second.json") == read_file("lists/first.json"));
  for (const std::string taken : {"libtop.so", "app.jar"}) {
    CHECK_HAS(nbpack({"build", "libtop.so", "--sbom", taken, "-o", "app.jar"}).err,
              "would overwrite");
  }
}

TEST_SUITE_BEGIN("slow");

TEST_CASE_FIXTURE(Workspace, "an RPM's library brings the licence of its source's other package") {
  library("libdep.so.1", "int dep(void) { return 1; }");
  write_file("COPYING", "terms");
  write_file("dep.spec",
             "Name: dep\nVersion: 1.2\nRelease: 3\nEpoch: 4\nSummary: s\nLicense: MIT\n"
             "%description\n%package libs\nSummary: s\n%description libs\n%install\n"
             "install -D " +
                 here +
                 "/libdep.so.1 %{buildroot}/usr/lib64/libdep.so.1\n"
                 "install -D " +
                 here +
                 "/COPYING %{buildroot}/usr/share/dep/terms\n"
                 "%files\n%license /usr/share/dep/terms\n%files libs\n/usr/lib64/libdep.so.1\n");
  output_of({"rpmbuild", "-bb", "--define", "_topdir " + here, "dep.spec"});
  output_of({"sh", "-c", R"(rpm --dbpath "$0/it's/var/lib/rpm" -i --justdb --nodeps RPMS/*/*.rpm)",
             here});
  write_file("it's/usr/lib64/libdep.so.1", read_file("libdep.so.1"));
  write_file("it's/usr/share/dep/terms", "terms");
  write_file("it's/etc/os-release", "ID=fedora\nVERSION_ID=41\n");
  pack({"it's/usr/lib64", "-o", "app.jar", "--sbom", "sbom.json"});
  CHECK(system_packages_in("sbom.json") == "fedora 41: dep-libs 1.2-3 from dep");
  CHECK(origin_of("libdep.so.1", "purl") ==
        "pkg:rpm/fedora/"
        "dep-libs@1.2-3?arch=x86_64&distro=fedora-41&epoch=4&upstream=dep-1.2-3.src.rpm");
  CHECK(origin_of("libdep.so.1", "license") == "MIT");
  CHECK(licence_in("app.jar", "dep-libs-1.2-3/terms.txt") == "terms");
}

TEST_CASE_FIXTURE(Workspace, "the SBOM of conda-forge's and Debian's libraries fits the schema") {
  use_zstd();
  write_file("data/\"odd\" é", "");
  pack({"libtop.so", installed("openssl/lib/libssl.so"), "--data", "data", "--isolate", "--version",
        "1 \"2\"", "--level", "1", "--sbom", "sbom.json", "-o", "app.jar"});
  CHECK(origin_of("lib/libcrypto.so.3", "license") == "Apache-2.0");
  CHECK_HAS(origin_of("lib/libcrypto.so.3", "purl"), "pkg:conda/openssl@3.6");
  CHECK_HAS(licence_in("app.jar", "openssl-*"), "Apache License");

  const std::string folder = installed("cyclonedx");
  const Words validate{folder + "/bin/python", "-c", R"(
import sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
sys.exit(JsonStrictValidator(SchemaVersion.V1_6).validate_str(open("sbom.json").read()))
)"};
  const Result result = run(validate);
  CHECK_MESSAGE(result.status == 0, result.err);
  write_file("sbom.json", replaced(read_file("sbom.json"), "SHA-256", "SHA-257"));
  CHECK_HAS(run(validate).err, "SHA-257");
}
