// What a release promised. A failure here means that users' programs or bundles would break.
#include <nlohmann/json.hpp>

#include <regex>
#include <set>

#include "support/workspace.hpp"

using namespace test;

namespace {

std::string pinned(const std::string& name) { return built("SOURCE") + "/tests/release/" + name; }

std::string c_functions_in(const std::string& library) {
  return output_of({"sh", "-c",
                    "nm --defined-only -j \"$0\" | grep ^nb_ | grep -v -e [.] -e _for_shim$ | "
                    "LC_ALL=C sort",
                    library});
}

}  // namespace

TEST_SUITE_BEGIN("hosts");

TEST_CASE_FIXTURE(Workspace, "version 1 bundles still load") {
  Child plain(probe({"load=" + pinned("format-1/plain.nbundle"), "request=extra-alias", "wait"}));
  const std::string out = plain.await_ready();
  const std::string directory = line_after(out, "directory ");
  CHECK_HAS(out, "top 42\n");
  CHECK_HAS(out, "extra 43\n");
  CHECK(names_in(directory) ==
        Words{"data", "libdep.so.1", "libdep.so.1.0", "libextra.so", "libtop.so"});
  CHECK((read_file(directory + "/data/two-frames") == std::string(1'100'000, 'x')));
  CHECK(read_file(directory + "/data/empty") == "");

  const std::string chosen = output_of(probe({"load=" + pinned("format-1/variants.jar")}));
  CHECK_HAS(chosen, "top 42\n");
  CHECK(line_after(chosen, "variant ") == "sse2");
  CHECK(count_of(chosen, "passed-over ") == 2);
  CHECK_HAS(output_of(probe({"load=" + pinned("format-1/signed.nbundle")})), "top 42\n");
}

TEST_CASE_FIXTURE(Workspace, "a version 1 cache is still used as it is") {
  output_of({"tar", "--no-same-owner", "-xf", pinned("format-1/cache.tar.gz")});
  const std::string entry = names_in("cache").at(0);
  const Result result =
      run(probe({"load=" + pinned("format-1/plain.nbundle")}, {"NATIVEBUNDLE_CACHE=cache"}));
  CHECK(line_after(result.out, "directory ") == here + "/cache/" + entry);
  CHECK(result.err == "");
}

TEST_CASE_FIXTURE(Workspace, "version 2 bundles still load and their cache is used as it is") {
  output_of({"tar", "--no-same-owner", "-xf", pinned("format-2/cache.tar.gz")});
  const std::string entry = here + "/cache/" + names_in("cache").at(0);
  const Words steps{"load=" + pinned("format-2/tree.nbundle"), "request=extra", "find=share/model"};
  for (const Words& place : {Words{}, Words{"NATIVEBUNDLE_CACHE=cache"}}) {
    const Result result = run(probe(steps, place));
    const std::string directory = line_after(result.out, "directory ");
    CHECK(result.err == "");
    CHECK_HAS(result.out, "top 42 " + directory + "/share\n");
    CHECK_HAS(result.out, "extra 43\n");
    CHECK((directory == entry) == !place.empty());
  }
  CHECK(read_file(entry + "/lib64/libtop.so") == read_file(entry + "/lib/libtop.so"));

  Child fast(probe({"load=" + pinned("format-2/fast.nbundle"), "find=two-frames", "wait"}));
  const std::string out = fast.await_ready();
  CHECK_HAS(out, "top 42");
  CHECK(read_file(line_after(out, "found ")).size() == 1'100'000);
}

TEST_CASE_FIXTURE(Workspace, "version 3 bundles still load and their cache is used as it is") {
  output_of({"tar", "--no-same-owner", "-xf", pinned("format-3/cache.tar.gz")});
  const std::string entry = here + "/cache/" + names_in("cache").at(0) + "/bundle/files";
  const Words steps{"load=" + pinned("format-3/private.nbundle"), "request=extra"};
  for (const Words& place : {Words{}, Words{"NATIVEBUNDLE_CACHE=cache"}}) {
    const Result result = run(probe(steps, place));
    CHECK(result.err == "");
    CHECK_HAS(result.out, "top 42\n");
    CHECK_HAS(result.out, "extra 43\n");
    CHECK((line_after(result.out, "directory ") == entry) == !place.empty());
  }
  CHECK((read_file(entry + "/two-frames") == std::string(1'100'000, 'x')));

  Child install(probe({"load=" + pinned("format-3/install.nbundle"), "wait"}));
  const std::string out = install.await_ready();
  const std::string home = line_after(out, "directory ") + "/share/app";
  CHECK(line_after(out, "home ") == home);
  CHECK(read_file(home + "/app.conf") == "home=" + home + '\n');
}

TEST_SUITE_BEGIN("native");

TEST_CASE_FIXTURE(Workspace, "a flipped bit cannot rename a file in a manifest that has no seal") {
  output_of({"unzip", "-q", pinned("format-1/plain.nbundle"), "-d", "tree"});
  const std::string path = "tree/" + manifest_path("plain");
  write_file(path, replaced(read_file(path), "data/empty", "data/emptx"));
  CHECK_HAS(nbpack({"check", "tree"}).err, "do not match their hash");
}

TEST_CASE_FIXTURE(Workspace, "bundles of earlier formats can be merged into the newest") {
  output_of({built("NBPACK"), "extract", pinned("format-1/plain.nbundle"), "-o", "files"});
  write_file("nbpack.toml", "[[variant]]\nname = 'new'\ninputs = 'files/libextra.so'");
  const std::string version =
      nb::split(line_after(nbpack({"inspect", pinned("format-1/plain.nbundle")}).out, "plain "),
                ' ')
          .front();
  pack({"--name", "plain", "--version", version, "-o", "new.nbundle"});
  output_of({built("NBPACK"), "merge", pinned("format-1/plain.nbundle"), "new.nbundle", "-o",
             "plain.nbundle"});
  CHECK_HAS(output_of(probe({"load=plain.nbundle"})), "top 42\n");
}

TEST_CASE_FIXTURE(Workspace,
                  "an old cache entry is not used if a shared folder lies two steps up") {
  output_of({"tar", "--no-same-owner", "-xf", pinned("format-1/cache.tar.gz")});
  const std::string old_entry = here + "/cache/" + names_in("cache").at(0);
  output_of({"chmod", "1777", here});
  const Result result =
      run(probe({"load=" + pinned("format-1/plain.nbundle")}, {"NATIVEBUNDLE_CACHE=cache"}));
  CHECK(result.err == "");
  CHECK(top_of_directory(line_after(result.out, "directory ")).starts_with(here + "/cache/plain."));
  CHECK(exists(old_entry + "/libtop.so"));
}

TEST_CASE("a version 1 bundle still verifies with either of its keys") {
  for (const std::string key : {"first.pub", "second.pub"}) {
    CHECK_HAS(
        nbpack({"verify", pinned("format-1/signed.nbundle"), "--key", pinned("format-1/" + key)})
            .out,
        "signed by that key");
  }
}

TEST_CASE_FIXTURE(Workspace, "a version 1 bundle keeps its signatures when it is merged") {
  CHECK(nbpack({"merge", pinned("format-1/signed.nbundle"), "-o", "app.jar"}).err == "");
  CHECK_HAS(nbpack({"verify", "app.jar", "--key", pinned("format-1/first.pub")}).out,
            "signed by that key");
}

TEST_CASE("inspect --json has only gained keys") {
  for (const std::string bundle :
       {"1/plain.nbundle", "1/variants.jar", "1/signed.nbundle", "2/tree.nbundle", "2/fast.nbundle",
        "3/private.nbundle", "3/install.nbundle"}) {
    const std::string path = pinned("format-" + bundle);
    const auto released = nlohmann::json::parse(read_file(path + ".json"));
    const auto now = nlohmann::json::parse(nbpack({"inspect", "--json", path}).out);
    std::string broken;
    for (const auto& change : nlohmann::json::diff(released, now)) {
      broken += change["op"] == "add" ? "" : change.dump();
    }
    CHECK(broken == "");
  }
}

TEST_CASE("the flags of nbpack are the pinned ones and the manual has each") {
  const std::string manual = read_file(built("SOURCE") + "/docs/reference/nbpack.md");
  std::string flags;
  for (const std::string command : {"build", "cache list", "cache prune", "check", "embed",
                                    "extract", "inspect", "merge", "sign", "verify"}) {
    // Since 2.5, CLI11 puts spaces between the names of a flag.
    const std::string help = std::regex_replace(nbpack(nb::split(command + " --help", ' ')).out,
                                                std::regex(R"(( -\w,) +)"), "$1");
    for (const std::string& line : nb::split(help, '\n')) {
      const std::size_t start = line.find_first_not_of(' ');
      if (start != std::string::npos && line[start] == '-') {
        const std::string names = line.substr(start, line.find(' ', start) - start);
        flags += command + ' ' + names + '\n';
        CHECK_HAS(manual, nb::split(names, ',').back());
      }
    }
  }
  CHECK(flags == read_file(pinned("flags.txt")));
}

TEST_SUITE_BEGIN("unsanitized");

TEST_CASE("the exported C symbols are the pinned ones") {
  const std::string listed = read_file(pinned("c-symbols.txt"));
  const std::string runtime = c_functions_in(built("BUILD") + "/runtime/libnativebundle.a");
  CHECK(runtime == listed);

  // The core leaves out the archive sources, and exports nothing else but what the shims call.
  std::string core;
  for (const std::string& line :
       nb::split(output_of({"nm", "-D", "--defined-only", "-j", built("CORE")}), '\n')) {
    const bool for_shims = line.starts_with("JNI_On") || line.ends_with("_for_shim");
    core += line.empty() || for_shims ? "" : line + '\n';
  }
  const Words names =
      nb::split(core + "nb_describe\nnb_describe_memory\nnb_open\nnb_open_memory\n", '\n');
  const Words expected = nb::split(listed, '\n');
  CHECK((std::set(names.begin(), names.end()) == std::set(expected.begin(), expected.end())));
}
