// Our glob matching, compared with fnmatch, and globs among the inputs.
#include "util/glob.hpp"

#include <fnmatch.h>

#include <random>

#include "support/manifests.hpp"

using namespace test;
TEST_SUITE_BEGIN("native");

TEST_CASE("random globs match what fnmatch matches") {
  std::mt19937 random(3);
  const auto made_of = [&](const Words& parts) {
    std::string text;
    for (auto count = random() % 6; count > 0; --count) {
      text += parts[random() % parts.size()];
    }
    return text;
  };
  int matches = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::string glob =
        made_of({"a", "b", "/", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]", "\\*"});
    const std::string text = made_of({"a", "b", "c", "/", "*", "]"});
    const bool expected = ::fnmatch(glob.c_str(), text.c_str(), 0) == 0;
    REQUIRE_MESSAGE(nb::pack::matches_glob(glob, text) == expected, glob, " against ", text);
    matches += expected ? 1 : 0;
  }
  CHECK(matches > 1000);
}

TEST_CASE_FIXTURE(Workspace, "an input is a glob only if no file has that very name") {
  library("lib/liba.so", "");
  library("lib/lib[ab].so", "");
  pack({"lib/lib?.so", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"liba.so"});
  pack({"lib/lib[ab].so", "-o", "app.nbundle"});
  CHECK(file_names(variant_of()) == Words{"lib[ab].so"});
}

TEST_CASE("a literal glob matches its own text and no other") {
  for (const std::string text : {"a\\b", "a\\", "a*b", "a?b", "a[x]b", "a,b"}) {
    const std::string glob = nb::pack::literal_glob(text);
    CHECK(nb::pack::globs_in(glob) == Words{glob});
    CHECK(nb::pack::matches_glob(glob, text));
    CHECK_FALSE(nb::pack::matches_glob(glob, "ab"));
    CHECK_FALSE(nb::pack::matches_glob(glob, "axb"));
  }
}
