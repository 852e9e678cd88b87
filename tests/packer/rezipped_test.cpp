// Archives as other tools write them.
#include <algorithm>
#include <filesystem>
#include <map>
#include <random>

#include "support/in_process.hpp"
#include "support/workspace.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

struct Rezipped : Workspace {
  Rezipped() {
    top_and_dep("lib");
    output_of({"openssl", "genpkey", "-algorithm", "ed25519", "-out", "key.pem"});
    pack({"lib", "--name", "app", "-o", "tree"});
  }

  static void in_tree(const std::string& script) {
    fs::remove("app.jar");
    output_of({"env", "-C", "tree", "sh", "-ec", script});
  }

  static std::string open_failure() {
    return failure_of([] { nativebundle::Bundle::open("app.jar", in_tmp()); });
  }

  /// Makes app.jar of all in tree/, with its entries in that order.
  static void zip_again(const std::string& order, const std::string& level) {
    Words names = nb::split(output_of({"env", "-C", "tree", "find", "META-INF"}), '\n');
    std::erase(names, "");
    std::sort(names.begin(), names.end());
    if (order == "reversed") {
      std::reverse(names.begin(), names.end());
    } else if (order == "shuffled") {
      std::shuffle(names.begin(), names.end(), std::mt19937(14));
    }
    write_file("names", nb::joined(names, "\n"));
    in_tree("zip -q " + level + " ../app.jar -@ <../names");
  }

  /// Unlike time, this count does not depend on what else the machine does.
  static double bytes_read_by(const Words& arguments) {
    fs::remove_all("out");
    const Words shell{"env", "TMPDIR=tmp", "sh", "-ec", "\"$@\" >/dev/null; cat /proc/$$/io", "sh"};
    return std::stod(line_after(output_of(shell + Words{built("NBPACK")} + arguments), "rchar: "));
  }

  /// Has each command read what `grow` makes of two sizes, in every order.
  template <typename Grow>
  static void check_linear(Grow grow, int small, const std::vector<Words>& commands) {
    constexpr int factor = 4;
    std::map<Words, std::vector<double>> costs;
    for (const int size : {small, factor * small}) {
      grow(size);
      for (const Words& form :
           {Words{"sorted", "-0"}, {"reversed", "-1"}, {"shuffled", "-0"}, {"shuffled", "-1"}}) {
        zip_again(form[0], form[1]);
        for (const Words& command : commands) {
          costs[form + command].push_back(bytes_read_by(command));
        }
      }
    }
    for (const auto& cost : costs) {
      CHECK_MESSAGE(cost.second[1] < 1.25 * factor * cost.second[0], nb::joined(cost.first, " "));
    }
  }
};

}  // namespace

TEST_SUITE_BEGIN("unsanitized");

TEST_CASE_FIXTURE(Rezipped, "reading an archive that was zipped again is linear in its files") {
  const auto grow = [](int count) {
    for (int i = 0; i < count; ++i) {
      write_file("data/" + std::to_string(i), std::to_string(i));
    }
    pack({"lib", "--data", "data", "--name", "app", "--level", "1", "-o", "tree"});
  };
  check_linear(grow, 150,
               {{"check", "app.jar"},
                {"verify", "app.jar"},
                {"merge", "app.jar", "-o", "merged.jar"},
                {"extract", "app.jar", "-o", "out"},
                {"sign", "app.jar", "--key", "key.pem"}});
}

TEST_CASE_FIXTURE(Rezipped, "reading an archive that was zipped again is linear in its bundles") {
  int packed = 0;
  const auto grow = [&](int count) {
    for (; packed < count; ++packed) {
      pack({"lib", "--name", "app" + std::to_string(packed), "--level", "1", "-o", "tree"});
    }
  };
  check_linear(grow, 25,
               {{"verify", "app.jar"},
                {"inspect", "app.jar"},
                {"merge", "app.jar", "-o", "merged.jar"},
                {"sign", "app.jar", "--key", "key.pem"}});
}

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Rezipped, "every way to lay out a ZIP is read") {
  for (const std::string script : {
           "zip -qr0 - . | cat >../app.jar",  // sizes follow the data
           "zip -qr9 - . | cat >../app.jar",
           "zip -qr -fz ../app.jar .",                     // Zip64
           "yes | head -c 60000 | zip -qrz ../app.jar .",  // a comment
           "zip -qr ../app.jar . && head -c 1000 /dev/zero >>../app.jar",
           "zip -qr ../a.zip . && echo '#!/bin/sh' | cat - ../a.zip >../app.jar",
           "echo '#!/bin/sh' | cat - ../a.zip >../app.jar && zip -qA ../app.jar",
           "zip -qr -fz ../c.zip . && echo '#!/bin/sh' | cat - ../c.zip >../app.jar",
           R"sh(mkdir ../flat && find META-INF -type f | while read -r name; do
                cp "$name" "../flat/$(echo "$name" | tr / '\\')"
              done && cd ../flat && zip -qr ../app.jar .)sh",
       }) {
    CAPTURE(script);
    in_tree(script);
    CHECK(open_failure() == "no error");
  }
}

TEST_CASE_FIXTURE(Rezipped, "an entry that is encrypted or packed by another method is refused") {
  in_tree("zip -qr -Z bzip2 ../app.jar .");
  CHECK_HAS(open_failure(), "is neither stored nor deflated");
  in_tree("zip -qr -P secret ../app.jar .");
  CHECK(open_failure().starts_with("damaged: "));
}

TEST_CASE_FIXTURE(Rezipped, "signing keeps a foreign entry that another method packed") {
  const std::string notes(5000, 'n');
  write_file("notes.txt", notes);
  in_tree("zip -qr ../app.jar . && zip -qj -Z bzip2 ../app.jar ../notes.txt");
  output_of({built("NBPACK"), "sign", "app.jar", "--key", "key.pem"});
  CHECK((output_of({"unzip", "-p", "app.jar", "notes.txt"}) == notes));
}
