// --env and --property, from packing to the code that reads them.
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "os/host.hpp"
#include "support/in_process.hpp"
#include "support/manifests.hpp"
#include "support/workspace.hpp"

using namespace test;
using nativebundle::Bundle;

namespace {

struct Declared : Workspace {
  /// A bundle whose library prints "<name> sees <value>" as it starts.
  static void pack_reader(const std::string& name, const Words& flags) {
    library("lib" + name + ".so", replaced(R"(
              #include <stdio.h>
              #include <stdlib.h>
              __attribute__((constructor)) static void start(void) {
                const char* value = getenv("MODEL_PATH");
                printf("NAME sees %s\n", value ? value : "nothing");
                fflush(stdout);
              })",
                                           "NAME", name));
    pack(flags + Words{"lib" + name + ".so", "-o", name + ".nbundle"});
  }

  static std::string model_path() { return nb::os::variable("MODEL_PATH").value_or("nothing"); }

  const Words in_directory{"--env", "MODEL_PATH=${BUNDLE}/models"};
};

}  // namespace

TEST_SUITE_BEGIN("hosts");

TEST_CASE_FIXTURE(Declared, "a declared variable is set before a library starts") {
  pack_reader("app", {"--env", "MODEL_PATH=${BUNDLE}/a:${BUNDLE}/é b=${HOME}"});
  const Result result = run(probe({"load=app.nbundle"}));
  const std::string directory = line_after(result.out, "directory ");
  CHECK(line_after(result.out, "app sees ") == directory + "/a:" + directory + "/é b=${HOME}");
  CHECK(result.err == "");
}

TEST_CASE_FIXTURE(Declared, "the user's value of a declared variable wins even if it is empty") {
  pack_reader("app", in_directory);
  CHECK_HAS(output_of(probe({"load=app.nbundle"}, {"MODEL_PATH=/mine"})), "app sees /mine\n");
  CHECK_HAS(output_of(probe({"load=app.nbundle"}, {"MODEL_PATH="})), "app sees \n");
}

TEST_CASE_FIXTURE(Declared, "a second version does not take the first one's value for the user's") {
  for (const std::string version : {"old", "new"}) {
    pack_reader(version, {"--env", "MODEL_PATH=" + version, "--name", "app"});
    std::filesystem::create_directory(version);
    std::filesystem::rename(version + ".nbundle", version + "/app.nbundle");
  }
  const Result result = run(probe({"load=old/app.nbundle", "load=new/app.nbundle"}));
  CHECK_HAS(result.out, "old sees old\n");
  CHECK_HAS(result.out, "new sees new\n");
  CHECK(count_of(result.err, "changes MODEL_PATH, which another open bundle") == 1);
}

TEST_CASE_FIXTURE(Declared, "a variable that was set before exec is no clash") {
  library("launcher/liblauncher.so", R"c(
    #include <unistd.h>
    __attribute__((constructor)) static void launch(void) { execl("/bin/sh", "sh", "next", NULL); })c");
  pack({"launcher", "--env", "MODEL_PATH=one", "-o", "launcher.nbundle"});
  pack_reader("two", {"--env", "MODEL_PATH=two"});
  write_file("next", "exec \"$NEXT\" load=two.nbundle");
  CHECK_HAS(output_of(probe({"load=launcher.nbundle"}, {"NEXT=" + built("PROBE")})),
            "two sees two\n");
}

TEST_CASE_FIXTURE(Declared, "two bundles that need different values of a variable clash") {
  pack_reader("one", {"--env", "MODEL_PATH=one"});
  pack_reader("same", {"--env", "MODEL_PATH=one"});
  pack_reader("two", {"--env", "MODEL_PATH=two"});
  const Words steps{"load=one.nbundle", "load=same.nbundle", "load=two.nbundle"};
  const Result result = run(probe(steps));
  CHECK(lines_with(result.out, "same ") == Words{"same sees one"});
  CHECK_LACKS(result.out, "two sees");
  CHECK_HAS(result.err, "error clash: cannot load bundle \"two\"");
  CHECK_HAS(result.err, "it sets MODEL_PATH, but the open bundle \"same\" needs another value");
  CHECK_HAS(output_of(probe(steps, {"MODEL_PATH=/mine"})), "two sees /mine\n");
}

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Declared, "a refused bundle sets nothing and opens once the other is closed") {
  pack_reader("one", in_directory);
  pack_reader("two", in_directory + Words{"--env", "ALSO=1"});
  const Bundle one = Bundle::open("one.nbundle", in_tmp());
  const std::string before = output_of({"env"});
  CHECK_HAS(failure_of([] { return Bundle::open("two.nbundle", in_tmp()); }), "clash: ");
  CHECK(output_of({"env"}) == before);
  one.close();
  const Bundle two = Bundle::open("two.nbundle", in_tmp());
  CHECK(model_path() == two.directory().string() + "/models");
}

TEST_CASE_FIXTURE(Declared, "a child process replaces its parent's value but not the user's") {
  pack_reader("app", in_directory);
  const Bundle bundle = Bundle::open("app.nbundle", in_tmp());
  CHECK(output_of({"printenv", "MODEL_PATH"}) == bundle.directory().string() + "/models\n");

  const Result child = run(probe({"load=app.nbundle"}));
  CHECK(line_after(child.out, "app sees ") == line_after(child.out, "directory ") + "/models");
  CHECK(child.err == "");
  CHECK_HAS(output_of(probe({"load=app.nbundle"}, {"MODEL_PATH=/mine"})), "app sees /mine\n");
}

TEST_CASE_FIXTURE(Declared,
                  "a variable follows the bundle that loads and goes with its directory") {
  pack_reader("app", in_directory);
  nativebundle::Options options = in_tmp();
  options.log = NB_LOG_OFF;
  const std::string before = output_of({"env"});
  const Bundle first = Bundle::open("app.nbundle", options);
  const Bundle second = Bundle::open("app.nbundle", options);
  const Bundle third = Bundle::open("app.nbundle", options);
  CHECK(model_path() == third.directory().string() + "/models");
  CHECK(third.environment().at("MODEL_PATH") == model_path());

  first.load();
  CHECK(model_path() == first.directory().string() + "/models");
  third.close();
  CHECK(model_path() == first.directory().string() + "/models");
  first.close();
  CHECK(model_path() == second.directory().string() + "/models");
  second.close();
  CHECK(output_of({"env"}) == before);
}

TEST_CASE_FIXTURE(Declared, "a value that the program sets after opening is left alone") {
  pack_reader("app", in_directory);
  const Bundle bundle = Bundle::open("app.nbundle", in_tmp());
  nb::os::set_variable("MODEL_PATH", "/mine");
  bundle.load();
  bundle.close();
  CHECK(model_path() == "/mine");
}

TEST_CASE_FIXTURE(Declared,
                  "a thread that reads the environment is safe while variables come and go") {
  Words flags = in_directory;
  for (int index = 0; index < 50; ++index) {
    flags.push_back("--env=DECLARED_" + std::to_string(index) + "=1");
  }
  pack_reader("app", flags);
  // The C library now owns the array, and would free it to make a longer one.
  ::setenv("LAST", "mine", 1);  // NOLINT(concurrency-mt-unsafe): no other thread runs yet
  const auto entries_of = [](char** array) {
    Words entries;
    for (; *array != nullptr; ++array) {
      entries.emplace_back(*array);
    }
    return entries;
  };
  char** const held_by_a_slow_reader = environ;
  const Words before = entries_of(environ);

  std::atomic<bool> done{false};
  int misses = 0;
  std::thread reader([&] {
    while (!done) {
      misses += nb::os::variable("LAST") == "mine" && !nb::os::variable("ABSENT") ? 0 : 1;
    }
  });
  for (int round = 0; round < 10; ++round) {
    const Bundle bundle = Bundle::open("app.nbundle", in_tmp());
    CHECK(model_path() == bundle.directory().string() + "/models");
    CHECK(entries_of(held_by_a_slow_reader) == before);
    bundle.close();
  }
  done = true;
  reader.join();
  CHECK(misses == 0);
  CHECK(entries_of(environ) == before);
}

TEST_CASE_FIXTURE(Declared, "properties are only listed and change no environment") {
  pack_reader("app", {"--property", "lib.path=${BUNDLE}"});
  const std::string before = output_of({"env"});
  nb_bundle* bundle = nullptr;
  REQUIRE(nb_open("app.nbundle", nullptr, &bundle) == nullptr);
  CHECK(std::string(nb_bundle_property(bundle, 0)->name) == "lib.path");
  CHECK(std::string(nb_bundle_property(bundle, 0)->value) == nb_bundle_info(bundle)->directory);
  CHECK(nb_bundle_property(bundle, 1) == nullptr);
  CHECK(output_of({"env"}) == before);
  nb_bundle_release(bundle);
}

TEST_CASE_FIXTURE(Declared, "inspect shows the declared variables") {
  for (const std::string kind : {"env", "property"}) {
    pack_reader("app", {"--" + kind, "A=${BUNDLE}/x", "--" + kind, "EMPTY="});
    const std::string shown = nbpack({"inspect", "app.nbundle"}).out;
    CHECK_HAS(line_after(shown, "  " + kind + ':'), " A=${BUNDLE}/x");
    CHECK_HAS(shown, " EMPTY=\n");
    CHECK_HAS(nbpack({"inspect", "--json", "app.nbundle"}).out, R"("A": "${BUNDLE}/x")");
  }
}

TEST_CASE_FIXTURE(Workspace, "a variable's flag wins over its variant and that over the top") {
  library("libapp.so", "int app;");
  write_file("nbpack.toml", R"(
    env = { PROJ_DATA = "${BUNDLE}/proj" }
    property = { "org.xerial.snappy.lib.path" = "${BUNDLE}" }
    [[variant]]
    name = "plain"
    inputs = "libapp.so"
    [[variant]]
    name = "own"
    inputs = "libapp.so"
    env = { PROJ_DATA = "own", LEVEL = "own" }
    property.without.quotes = "yes")");
  pack({"-o", "app.nbundle", "--env", "LEVEL=flag"});
  const std::vector<nb::Variant> variants = manifest_of().variants;
  CHECK((variants[0].environment ==
         nb::Variables{{"PROJ_DATA", "${BUNDLE}/proj"}, {"LEVEL", "flag"}}));
  CHECK((variants[1].environment == nb::Variables{{"PROJ_DATA", "own"}, {"LEVEL", "flag"}}));
  CHECK((variants[1].properties ==
         nb::Variables{{"org.xerial.snappy.lib.path", "${BUNDLE}"}, {"without.quotes", "yes"}}));
}

TEST_CASE_FIXTURE(Workspace, "a variable that cannot be meant is refused") {
  library("libapp.so", "int app;");
  const std::map<std::string, std::string> flags{
      {"--env=NAME", "takes NAME=VALUE"},
      {"--env==value", "is not a name"},
      {"--env=A =b", "is not a name"},
      {"--env=A=$BUNDLE/share", "write ${BUNDLE}"},
      {"--env=NATIVEBUNDLE_OVERRIDE=x=y", "a setting of NativeBundle itself"},
      {"--property=nativebundle.cache=x", "a setting of NativeBundle itself"}};
  for (const auto& flag : flags) {
    const Result result = nbpack({"build", "libapp.so", "-o", "app.nbundle", flag.first});
    CHECK(result.status == 2);
    CHECK_HAS(result.err, flag.second);
  }
  write_file("nbpack.toml",
             "inputs = 'libapp.so'\nproperty = ['a=b']\n[env]\nTHREADS = 4\nCUT = \"a\\u0000b\"");
  const std::string errors = nbpack({"build", "-o", "app.nbundle"}).err;
  CHECK_HAS(errors, "nbpack.toml:2: property must be a table");
  CHECK_HAS(errors, "nbpack.toml:4: the value of \"THREADS\" must be text in quotes");
  CHECK_HAS(errors, "nbpack.toml:5: the value of \"CUT\" has a NUL");
  CHECK_FALSE(exists("app.nbundle"));
}
