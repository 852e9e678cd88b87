// nbpack.toml: its keys, its variants and its mistakes.
#include <algorithm>

#include "support/cross.hpp"
#include "support/manifests.hpp"

using namespace test;
TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Workspace, "nbpack.toml gives what the same flags give however it is saved") {
  top_and_dep("my project/modèle 模型");
  library("my project/deps/libfar.so", "");
  library("my project/plugins/libextra.so", "", {"my project/deps/libfar.so", "-lzstd"});
  write_file("my project/notes.txt", "notes");
  pack({"my project/modèle 模型/libtop.so",
        "-L",
        "my project/deps",
        "--plugin",
        "my project/plugins/*.so",
        "--data",
        "my project/notes.txt",
        "--system",
        "libzstd.so.*",
        "--system-search",
        "${HOME}/lib",
        "--alias",
        "engine=libtop.so",
        "--platform",
        "linux-x64",
        "--sysroot",
        "my project",
        "--isolate",
        "--no-repair",
        "--strict",
        "--level",
        "3",
        "--name",
        "app",
        "--version",
        "1.4.0",
        "-o",
        "flags.nbundle"});
  const std::string config = R"(name = "app"  # a comment
version = "1.4.0"
output = "out/config.nbundle"
inputs = ["modèle 模型/libtop.so"]
library_path = ["deps"]
plugin = ["plugins/*.so"]
data = "notes.txt"
system = ["libzstd.so.*"]
system_search = ["${HOME}/lib"]
alias = { engine = "libtop.so" }
platform = ["linux-x64"]
sysroot = "."
isolate = true
no_repair = true
strict = true
level = 3
)";
  for (const std::string& saved : {config, "\xef\xbb\xbf" + replaced(config, "\n", "\r\n")}) {
    write_file("my project/nbpack.toml", saved);
    pack({"-c", "my project/nbpack.toml"});
    CHECK(sha256_of("my project/out/config.nbundle") == sha256_of("flags.nbundle"));
  }
  pack({"-c", "my project/nbpack.toml", "--version", "2", "-o", "app.nbundle"});
  CHECK(manifest_of().version == "2");
}

TEST_CASE_FIXTURE(Workspace,
                  "a variant exists on the platforms of its own inputs and gets the common ones") {
  library("cuda/libspeech.so", "int cuda;");
  library("cpu/libspeech.so", "int cpu;");
  dll("cpu/speech.dll", "int cpu;");
  library("common/libaudio.so", "");
  dll("common/audio.dll", "int audio;");
  write_file("nbpack.toml", R"(
    inputs = ["common"]
    [[variant]]
    name = "cuda"
    inputs = ["cuda"]
    requires = { cuda = "12.0", cpu = ["AVX2"] }
    [[variant]]
    name = "cpu"
    inputs = ["cpu"])");
  CHECK_HAS(pack({"-o", "app.nbundle"}).out, "  requires:  avx2, a GPU with CUDA 12.0\n");
  const nb::Manifest on_linux = manifest_of();
  REQUIRE(on_linux.variants.size() == 2);
  CHECK(on_linux.variants[0].name == "cuda");
  CHECK(file_names(on_linux.variants[0]) == Words{"libaudio.so", "libspeech.so"});
  const nb::Manifest on_windows = manifest_of("app.nbundle", "win-x64");
  REQUIRE(on_windows.variants.size() == 1);
  CHECK(file_names(on_windows.variants[0]) == Words{"audio.dll", "speech.dll"});
}

TEST_CASE_FIXTURE(Workspace,
                  "the manual's nbpack.toml gives three variants on Linux and one on Windows") {
  library("toolkit/libcudart.so.12", "");
  library("build/cuda/libspeech.so", "", {"toolkit/libcudart.so.12"});
  library("build/avx2/libspeech.so", "int avx2;");
  library("build/cpu/libspeech.so", "int cpu;");
  dll("build/win/speech.dll", "int cpu;");
  write_file("nbpack.toml", R"(
name = "speech"
version = "1.4.0"

[[variant]]
name = "cuda"
inputs = ["build/cuda/libspeech.so"]
system = ["libcudart.so.*"]
system_search = ["${CUDA_HOME}/lib64", "/usr/local/cuda/lib64"]
requires = { cuda = "12.0" }

[[variant]]
name = "avx2"
inputs = ["build/avx2/libspeech.so"]
requires = { cpu = ["avx2", "fma"] }

[[variant]]
name = "cpu"
inputs = ["build/cpu/libspeech.so", "build/win/speech.dll"]
)");
  const std::string out = pack({"--strict", "-o", "speech.jar"}).out;
  CHECK(count_of(out, "speech 1.4.0 (linux-x64), variant ") == 3);
  CHECK(count_of(out, "(win-x64), variant ") == 1);
  CHECK_HAS(out, ", libcudart.so.12\n");
}

TEST_CASE_FIXTURE(Workspace, "every mistake in nbpack.toml is reported with its line") {
  library("libf.so", "");
  write_file("nbpack.toml", R"(name = "Bad Name"
version = 1.4
level = 99
strict = "yes"
isolated = true
platform = ["linux"]
[[variant]]
inputs = ["libf.so", 'lib\absent.so']
requires = { cpu = ["avx9"], cuda = 12.0, gpu = true }
[[variant]]
name = "neon"
inputs = ["libf.so"]
requires = { cpu = ["neon"] }
[[variant]]
name = "neon"
)");
  const Result result =
      nbpack({"build", "-o", "app.nbundle", "--name", "app", "--platform", "linux-x64"});
  CHECK(result.status == 1);
  for (const std::string finding :
       {"1: \"Bad Name\" is not a name", "2: version must be text in quotes",
        "3: level must be a number from 1 to 19", "4: strict must be true or false",
        "5: unknown key \"isolated\"", "6: \"linux\" is not a platform",
        "7: this variant has no name",
        "8: lib\\absent.so does not exist\n  fix:       write paths with forward slashes",
        "9: unknown CPU feature \"avx9\"", "9: cuda must be a version in quotes",
        "9: unknown key \"gpu\"", "14: there is already a variant named \"neon\""}) {
    CHECK_HAS(result.err, "nbpack.toml:" + finding);
  }
  CHECK_HAS(result.err, "variant \"neon\" requires neon, which no linux-x64 machine has");
}

TEST_CASE_FIXTURE(Workspace, "a file that is not TOML is refused with its line") {
  const auto error_for = [](const std::string& text) {
    write_file("nbpack.toml", text);
    const Result result = nbpack({"build", "-o", "app.nbundle"});
    CHECK(result.status == 1);
    return result.err;
  };
  CHECK_HAS(error_for("name = 'a'\n\ninputs = [oops]"), "nbpack.toml:3: ");
  CHECK_HAS(error_for("\ninputs = [\"lib\\win\"]"), "write paths with forward slashes");
  CHECK_HAS(error_for(std::string("\xff\xfen\0a\0", 6)), "save the file as UTF-8");
  CHECK_HAS(error_for("[variant]\nname = 'a'"),
            "nbpack.toml:1: variant must be written as [[variant]]");
}

TEST_CASE_FIXTURE(Workspace, "inputs that hold no library are never left out silently") {
  library("common/libaudio.so", "");
  write_file("cuda/download.log", "failed");
  write_file("nbpack.toml",
             "inputs = ['common']\n[[variant]]\nname = 'cuda'\ninputs = "
             "['cuda']\n[[variant]]\nname = 'cpu'\n");
  const Result result = nbpack({"build", "-o", "app.nbundle"});
  CHECK(result.status == 1);
  CHECK_HAS(result.err, "variant \"cuda\": the inputs hold no shared library");
  CHECK_HAS(pack({"common", "cuda", "-q", "-o", "app.nbundle"}).err,
            "warning: cuda: holds no shared library");
}

TEST_CASE_FIXTURE(Workspace, "an output with backslashes is refused") {
  library("libf.so", "");
  for (const std::string output : {R"("dist\native.jar")", R"('target\classes')"}) {
    write_file("nbpack.toml", "name = 'app'\ninputs = ['libf.so']\noutput = " + output);
    CHECK_HAS(nbpack({"build"}).err, "write paths with forward slashes");
    CHECK(names_in(".") == Words{"libf.so", "nbpack.toml", "tmp"});
  }
}

TEST_CASE_FIXTURE(Workspace, "the sysroot flag wins over a variant's own") {
  top_and_dep("one/usr/lib", 1);
  top_and_dep("two/usr/lib", 2);
  write_file("libtop.so", read_file("one/usr/lib/libtop.so"));
  write_file("nbpack.toml", "[[variant]]\nname = 'cpu'\ninputs = ['libtop.so']\nsysroot = 'one'\n");
  pack({"--sysroot", "two", "-o", "app.nbundle"});
  CHECK(input_sha256(file_named(variant_of(), "libdep.so.1")) ==
        sha256_of("two/usr/lib/libdep.so.1"));
}

TEST_CASE_FIXTURE(Workspace, "a glob for a single folder must have one match") {
  library("libf.so", "");
  write_file("nbpack.toml", "inputs = 'libf.so'\nsysroot = 'root-*'\n");
  write_file("root-1/etc/os-release", "");
  pack({"-o", "app.nbundle"});
  write_file("root-2/etc/os-release", "");
  CHECK_HAS(nbpack({"build", "-o", "app.nbundle"}).err,
            "nbpack.toml:2: sysroot matches both root-1 and root-2");
}

TEST_CASE_FIXTURE(Workspace, "a CPU feature may be spelt as /proc/cpuinfo does") {
  library("libf.so", "");
  write_file("nbpack.toml", R"([[variant]]
    name = "fast"
    inputs = ["libf.so"]
    requires = { cpu = ["sse4_2", "AVX512_VNNI", "pni"] })");
  pack({"-o", "app.nbundle"});
  Words features = variant_of().requirements.cpu;
  std::sort(features.begin(), features.end());
  CHECK(features == Words{"avx512vnni", "sse3", "sse4.2"});
}
