// Signing bundles, and opening them with trusted keys.
#include <dlfcn.h>

#include "support/in_process.hpp"
#include "support/workspace.hpp"

// The test program exports this, as a program does that overrides a library's hook.
extern "C" int nb_test_hook() { return 9; }

using namespace test;
using nativebundle::Bundle;
namespace fs = std::filesystem;
TEST_SUITE_BEGIN("native");

namespace {

struct Signatures : Workspace {
  Signatures() {
    for (const std::string key : {"old", "new"}) {
      output_of({"openssl", "genpkey", "-algorithm", "ed25519", "-out", key + ".pem"});
      output_of({"openssl", "pkey", "-in", key + ".pem", "-pubout", "-out", key + ".pub"});
    }
    library(
        "libplugin.so",
        "#include <stdio.h>\n"
        "__attribute__((constructor)) static void start(void) { fclose(fopen(\"ran\", \"w\")); }");
    pack({"libplugin.so", "-o", "tree", "--name", "app"});
  }

  static std::string sign(const std::string& key, const std::string& bundle = "tree") {
    return output_of({built("NBPACK"), "sign", bundle, "--key", key + ".pem"});
  }

  static std::string load_trusting(const Words& keys, const std::string& bundle = "tree") {
    nativebundle::Options options = in_tmp();
    for (const std::string& key : keys) {
      options.trusted_keys.push_back(read_file(key));
    }
    return failure_of([&] { Bundle::open(bundle, options).load(); });
  }

  static void check_refused(const std::string& reason) {
    const std::string failure = load_trusting({"old.pub"});
    CHECK(failure.starts_with("untrusted: "));
    CHECK_HAS(failure, reason);
    CHECK_FALSE(exists("ran"));
    CHECK(names_in("tmp") == Words{});
    const Result verified = nbpack({"verify", "tree", "--key", "old.pub"});
    CHECK(verified.status == 1);
    CHECK_HAS(verified.err, reason);
  }

  const std::string manifest = "tree/" + manifest_path("app");
  const std::string signatures = replaced(manifest, ".json", ".sig");
};

}  // namespace

TEST_CASE_FIXTURE(Signatures, "trusted keys refuse an override and guard a description") {
  nativebundle::Options options = in_tmp();
  options.trusted_keys = {read_file("old.pub")};
  CHECK_HAS(failure_of([&] { nativebundle::Description::read("tree", options); }), "untrusted: ");
  sign("old");
  options.override = "app=.";
  const std::string failure = failure_of([&] { Bundle::open("tree", options).load(); });
  CHECK(failure.starts_with("untrusted: "));
  CHECK_HAS(failure, "unset NATIVEBUNDLE_OVERRIDE");
  CHECK_FALSE(exists("ran"));

  options.override = "another=.";
  Bundle::open("tree", options).load();
  CHECK(exists("ran"));
}

TEST_CASE_FIXTURE(Signatures, "a signed bundle's variable still yields to the user's value") {
  pack({"libplugin.so", "-o", "tree", "--name", "app", "--env", "MODEL_PATH=ours"});
  sign("old");
  REQUIRE(::setenv("MODEL_PATH", "mine", 1) == 0);  // NOLINT(concurrency-mt-unsafe)
  CHECK(load_trusting({"old.pub"}) == "no error");
  CHECK(output_of({"printenv", "MODEL_PATH"}) == "mine\n");
}

TEST_CASE_FIXTURE(Signatures, "an empty list of keys that was given is an error") {
  nativebundle::Options options = in_tmp();
  const std::vector<std::string> found;
  options.trusted_keys = found;
  CHECK_HAS(failure_of([&] { Bundle::open("tree", options); }), "invalid_argument: ");
  options.trusted_keys = nativebundle::Options().trusted_keys;
  CHECK(failure_of([&] { Bundle::open("tree", options); }) == "no error");
}

TEST_CASE_FIXTURE(Signatures, "a signed bundle loads and openssl agrees with its signature") {
  sign("old");
  CHECK(load_trusting({"old.pub"}) == "no error");
  CHECK(exists("ran"));
  CHECK_HAS(output_of({"openssl", "pkeyutl", "-verify", "-pubin", "-inkey", "old.pub", "-rawin",
                       "-in", manifest, "-sigfile", signatures}),
            "Verified Successfully");
  CHECK_HAS(nbpack({"verify", "tree", "--key", "old.pub"}).out,
            "1 file intact, signed by that key");
}

TEST_CASE_FIXTURE(Signatures, "a host that names its bundle refuses the publisher's other ones") {
  const std::string public_key_pem = read_file("old.pub");
  const auto load = [&] {
    nativebundle::Options options;
    options.name = "plugins";
    options.trusted_keys = {public_key_pem};
    auto bundle = nativebundle::Bundle::open("plugins.nbundle", options);
    bundle.load();
  };
  for (const std::string name : {"other", "plugins"}) {
    pack({"libplugin.so", "--name", name, "-o", "plugins.nbundle"});
    sign("old", "plugins.nbundle");
    CHECK_HAS(failure_of(load), name == "other" ? "no_bundle: " : "no error");
    CHECK(exists("ran") == (name == "plugins"));
  }
}

TEST_CASE_FIXTURE(Signatures, "a key may come through a pipe and a wrong one is named") {
  output_of({"sh", "-c", "cat old.pem | \"$0\" sign tree --key /dev/stdin", built("NBPACK")});
  CHECK(load_trusting({"old.pub"}) == "no error");
  CHECK_HAS(nbpack({"verify", "tree", "--key", "old.pem"}).err,
            "old.pem: is not the PEM text of an Ed25519 public key");
  CHECK_HAS(nbpack({"verify", "tree", "--key", "absent"}).err, "absent: No such file");
  CHECK_HAS(nbpack({"verify", "tree", "--key", "/dev/zero"}).err, "larger than the limit");
}

TEST_CASE_FIXTURE(Signatures, "signing keeps an archive's mode and never drops its launch script") {
  pack({"libplugin.so", "-o", "app.jar"});
  const std::string launcher = "#!/bin/sh\n" + read_file("app.jar");
  fs::permissions("app.jar", fs::perms(0700));
  sign("old", "app.jar");
  CHECK(fs::status("app.jar").permissions() == fs::perms(0700));

  write_file("app.jar", launcher);
  CHECK_HAS(nbpack({"sign", "app.jar", "--key", "old.pem"}).err,
            "before its first entry would be lost");
  CHECK((read_file("app.jar") == launcher));
}

TEST_CASE_FIXTURE(Signatures, "an unsigned or wrongly signed bundle is refused") {
  check_refused("it is not signed");
  sign("new");
  check_refused("no trusted key signed it");
  write_file(signatures, noise(std::size_t{64} * 64));
  check_refused("no trusted key signed it");
  CHECK_HAS(nbpack({"sign", "tree", "--key", "old.pem"}).err, "64");
  for (const std::string& bytes : {std::string("short"), noise(std::size_t{65} * 64)}) {
    write_file(signatures, bytes);
    check_refused("64 signatures");
  }
}

TEST_CASE_FIXTURE(Signatures, "of the subcommands only check runs a bundle's code") {
  for (const Words& command :
       {Words{"sign", "tree", "--key", "old.pem"}, Words{"verify", "tree", "--key", "old.pub"},
        Words{"inspect", "tree"}, Words{"merge", "tree", "-o", "app.jar"},
        Words{"extract", "tree", "-o", "files"}, Words{"extract", "tree", "--cache", "cache"}}) {
    CHECK(nbpack(command).status == 0);
  }
  CHECK_FALSE(exists("ran"));
  CHECK(nbpack({"check", "tree"}).status == 0);
  CHECK(exists("ran"));
}

TEST_CASE_FIXTURE(Signatures, "an edited manifest is refused before it is parsed") {
  sign("old");
  write_file(manifest, read_file(manifest) + ' ');
  check_refused("changed after signing");
  write_file(manifest, "not even JSON");
  check_refused("changed after signing");
}

TEST_CASE_FIXTURE(Signatures, "a swapped object under a good signature is refused") {
  sign("old");
  const std::string folder = fs::path(manifest).parent_path();
  write_file("evil", read_file("libplugin.so").replace(9, 1, "x"));
  for (const std::string& name : names_in(folder)) {
    if (name.ends_with(".zst")) {
      write_file(folder + '/' + name, output_of({"zstd", "-9c", "--no-check", "evil"}));
    }
  }
  CHECK_HAS(load_trusting({"old.pub"}), "libplugin.so is damaged");
  CHECK_FALSE(exists("ran"));
}

TEST_CASE_FIXTURE(Signatures, "a renamed bundle is refused") {
  sign("old");
  fs::rename("tree/META-INF/nativebundle/app", "tree/META-INF/nativebundle/admin");
  check_refused("was written for \"app\" (linux-x64), and has been renamed or moved");
}

TEST_CASE_FIXTURE(Signatures, "another platform's bundle is refused") {
  library("libplugin.so", "", {"-nostdlib"});
  fs::remove_all("tree");
  pack({"libplugin.so", "-o", "tree", "--name", "app", "--platform", "linux-musl-x64"});
  sign("old");
  fs::rename("tree/META-INF/nativebundle/app/linux-musl-x64", fs::path(manifest).parent_path());
  check_refused("was written for \"app\" (linux-musl-x64)");
}

TEST_CASE_FIXTURE(Signatures, "two signatures allow a change of key") {
  pack({"libplugin.so", "-o", "app.jar"});
  write_file("org/example/Modèle.class", "a class");
  output_of({"env", "LC_ALL=C.UTF-8", "zip", "-qr", "app.jar", "org"});
  CHECK_HAS(sign("old", "app.jar"), "1 signature\n");
  CHECK_HAS(sign("new", "app.jar"), "2 signatures");
  const std::string signed_twice = read_file("app.jar");
  CHECK_HAS(sign("old", "app.jar"), "2 signatures");
  CHECK((read_file("app.jar") == signed_twice));
  CHECK(load_trusting({"old.pub"}, "app.jar") == "no error");
  CHECK(load_trusting({"new.pub"}, "app.jar") == "no error");
  CHECK(output_of({"env", "LC_ALL=C.UTF-8", "unzip", "-p", "app.jar",
                   "org/example/Modèle.class"}) == "a class");
}

TEST_CASE_FIXTURE(Signatures, "a key works as Windows saves it and any other kind is named") {
  for (const std::string key : {"old.pem", "old.pub"}) {
    write_file(key, "\xef\xbb\xbf" + replaced(read_file(key), "\n", "\r\n"));
  }
  sign("old");
  CHECK(load_trusting({"new.pub", "old.pub"}) == "no error");
  CHECK_HAS(load_trusting({"old.pub", "old.pem"}), "not the PEM text of an Ed25519 public key");
  output_of({"openssl", "genpkey", "-algorithm", "ed448", "-out", "other.pem"});
  for (const std::string key : {"other.pem", "new.pub"}) {
    CHECK_HAS(nbpack({"sign", "tree", "--key", key}).err, key + ": is not an Ed25519 private key");
  }
}

TEST_CASE_FIXTURE(Signatures, "a public key is found among other text and a garbled one is not") {
  sign("old");
  const std::string key = read_file("old.pub");
  write_file("wrapped.pub",
             "The publisher's key\n" + replaced(key, "\nMCow", "\nMC\now") +
                 output_of({"openssl", "pkey", "-pubin", "-in", "old.pub", "-text", "-noout"}));
  CHECK(load_trusting({"wrapped.pub"}) == "no error");

  output_of({"openssl", "genpkey", "-algorithm", "x25519", "-out", "exchange.pem"});
  for (const std::string& text :
       {output_of({"openssl", "pkey", "-in", "exchange.pem", "-pubout"}), key.substr(0, 60),
        replaced(key, "=\n", "AAAA=\n"), replaced(key, "\nMCow", "\nMC!ow"), std::string("-")}) {
    write_file("bad.pub", text);
    CHECK_HAS(load_trusting({"bad.pub"}), "not the PEM text of an Ed25519 public key");
  }
}

TEST_CASE_FIXTURE(Signatures, "trusted keys imply that the program may not override a symbol") {
  library("lib/libdep.so.1", "int nb_test_hook(void) { return 2; }");
  library("lib/libtop.so", printing("top", "nb_test_hook()", "int nb_test_hook(void);"),
          {"lib/libdep.so.1"});
  pack({"lib", "-o", "app.nbundle"});
  sign("old", "app.nbundle");
  CHECK_HAS(load_trusting({"old.pub"}, "app.nbundle"), "clash: ");
}

TEST_CASE_FIXTURE(Signatures, "merging keeps a signature only where the manifest is unchanged") {
  sign("old");
  output_of({built("NBPACK"), "merge", "tree", "tree", "-o", "same.nbundle"});
  CHECK(load_trusting({"old.pub"}, "same.nbundle") == "no error");
  write_file("nbpack.toml", "[[variant]]\nname = 'extra'\ninputs = 'libplugin.so'");
  pack({"-o", "app.nbundle"});
  CHECK_HAS(nbpack({"merge", "tree", "app.nbundle", "-o", "more.nbundle"}).err, "run nbpack sign");
  CHECK_HAS(load_trusting({"old.pub"}, "more.nbundle"), "it is not signed");
}

TEST_CASE_FIXTURE(Signatures, "merging copies that different keys signed keeps every signature") {
  fs::copy("tree", "copy", fs::copy_options::recursive);
  sign("old");
  sign("new", "copy");
  output_of({built("NBPACK"), "merge", "tree", "copy", "tree", "-o", "both.nbundle"});
  CHECK(load_trusting({"old.pub"}, "both.nbundle") == "no error");
  CHECK(load_trusting({"new.pub"}, "both.nbundle") == "no error");
  CHECK_HAS(sign("new", "both.nbundle"), "2 signatures");
}

TEST_CASE_FIXTURE(Signatures, "signing keeps the permissions of an archive's other entries") {
  pack({"libplugin.so", "-o", "app.jar"});
  write_file("start", "#!/bin/sh");
  fs::permissions("start", fs::perms(0750));
  output_of({"zip", "-q", "app.jar", "start"});
  sign("old", "app.jar");
  CHECK_HAS(output_of({"unzip", "-Z", "app.jar", "start"}), "-rwxr-x---");
}
