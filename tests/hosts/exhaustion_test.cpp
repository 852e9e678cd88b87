// When the process or the kernel lacks something, the error names that, and nothing else.
#include <filesystem>

#include "support/workspace.hpp"

using namespace test;

namespace {

struct Limited : Workspace {
  Limited() {
    top_and_dep("lib");
    write_file("blob", noise(3'000'000));
    pack({"lib", "--data", "blob", "-o", "app.nbundle", "--level", "1"});
  }
};

}  // namespace

TEST_SUITE_BEGIN("hosts");

TEST_CASE_FIXTURE(Limited, "a kernel without getrandom works") {
  CHECK_HAS(output_of(Words{built("DENY"), "getrandom"} + probe({"load=app.nbundle"})), "top 42");
}

TEST_CASE_FIXTURE(Limited, "without locks nothing is swept and a process removes its own") {
  const std::string other = "nativebundle-" + std::string(32, '0');
  std::filesystem::create_directory("tmp/" + other);
  CHECK_HAS(output_of(Words{built("DENY"), "flock"} + probe({"load=app.nbundle"})), "top 42");
  CHECK(names_in("tmp") == Words{other});
}

TEST_SUITE_BEGIN("unsanitized");

TEST_CASE_FIXTURE(Limited, "a file size limit is an error and kills nobody") {
  const Result result = run(Words{"env", "--default-signal", "prlimit", "--fsize=1000000"} +
                            probe({"load=app.nbundle"}));
  CHECK(result.status == 1);
  CHECK_HAS(result.err, "this process has a file size limit of 1.0 MB");
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(Limited, "a lack of descriptors is blamed on no cache and no folder") {
  Words environment;
  SUBCASE("private") {}
  SUBCASE("cached") { environment = {"NATIVEBUNDLE_CACHE=cache"}; }
  output_of(probe({"load=app.nbundle"}, environment));
  int failures = 0;
  for (int limit = 4; limit < 12; ++limit) {
    CAPTURE(limit);
    const Result result = run(Words{"prlimit", "--nofile=" + std::to_string(limit)} +
                              probe({"load=app.nbundle"}, environment));
    if (result.status != 0 && !nb::contains(result.err, "while loading shared libraries")) {
      ++failures;
      CHECK_HAS(result.err, "ulimit -n");
    }
    CHECK_LACKS(result.err, "restoring");
    CHECK_LACKS(result.err, "NATIVEBUNDLE_");
  }
  CHECK(failures > 0);
}

TEST_CASE_FIXTURE(Workspace, "a lack of address space is named") {
  library("libvast.so", "char vast[1L << 30];");
  pack({"libvast.so", "-o", "app.nbundle"});
  const Result result = run(Words{"prlimit", "--as=500000000"} + probe({"load=app.nbundle"}));
  CHECK_HAS(result.err, "there is no address space left");
}

TEST_SUITE_BEGIN("slow as root");

TEST_CASE_FIXTURE(Workspace, "a process that has become another user is denied and told so") {
  top_and_dep("lib");
  library("lib/liblate.so", printing("late", "1"));
  pack({"lib", "--plugin", "liblate.so", "-o", "app.nbundle"});
  std::filesystem::permissions(".", std::filesystem::perms(0755));
  const Words steps{"load=app.nbundle", "become=61234", "request=late"};
  const Result result = run(probe(steps));
  CHECK_HAS(result.err, "liblate.so cannot be read: permission is denied");
  CHECK_LACKS(result.err, "vanished");
  CHECK_HAS(output_of(probe(steps, {"NATIVEBUNDLE_CACHE=cache"})), "late 1");
}
