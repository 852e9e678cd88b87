#include "write/depfile.hpp"

#include <cerrno>
#include <fstream>
#include <set>

#include "base/error.hpp"
#include "format/layout.hpp"
#include "host/host.hpp"
#include "os/file.hpp"
#include "read/whole_file.hpp"

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

/// Folders are listed too, so that a file that is added to one is noticed, and so are the links by
/// which files were found.
std::set<Path> paths_read(const Recipe& recipe, const std::vector<Plan>& plans, const Path& config,
                          const OpenArchives& archives) {
  std::set<Path> paths(archives.files.begin(), archives.files.end());
  paths.insert(config);
  for (const Plan& plan : plans) {
    for (const auto* list : {&plan.contents.inputs, &plan.contents.data, &plan.contents.programs}) {
      for (const Path& given : *list) {
        const std::vector<Path> found = is_folder(given) ? folders_from(given) : std::vector{given};
        paths.insert(found.begin(), found.end());
      }
    }
    for (const Origin& origin : plan.origins) {
      paths.insert({origin.found_at, origin.bytes.path});
    }
  }
  // An output folder may lie in a data folder, and cannot depend on itself.
  const Path bundles = real_place(recipe.output / entry_root);
  std::erase_if(paths, [&](const Path& path) {
    return path.empty() || archives.holds(path) ||
           os::same_file(text_of(path), text_of(recipe.output)) ||
           (is_folder(path) && lies_in(fs::canonical(path), bundles));
  });
  return paths;
}

std::string make_word(const Path& path) {
  std::string word;
  for (const char c : text_of(fs::absolute(path))) {
    if (c == ' ' || c == '#') {
      word += '\\';
    } else if (c == '$') {
      word += '$';
    }
    word += c;
  }
  return word;
}

/// Make would take these characters for part of the rule, and no escape suits Make, Ninja and CMake
/// alike. A path that never exists stands in, so that the bundle is packed every time.
/// All three know a drive's colon.
Path spellable(const Path& input) {
  const std::string below_root = text_of(fs::absolute(input).relative_path());
  const bool plain = below_root.find_first_of("\r\n:;|=") == std::string::npos;
  return plain ? input : "/nonexistent/an-input-that-make-cannot-spell";
}

/// A forgotten value, as in `--depfile liba.so libb.so`, must not cost the user a library.
void require_free(const Path& depfile, const std::set<Path>& inputs) {
  if (os::kind_behind_links(text_of(depfile)) != os::Kind::file) {
    return;
  }
  bool taken = read_start(depfile, 256).find('\0') != std::string::npos;
  for (const Path& input : inputs) {
    taken = taken || os::same_file(text_of(input), text_of(depfile));
  }
  if (taken) {
    throw UsageError("--depfile would overwrite " + shown(depfile) + ", which is no depfile");
  }
}

}  // namespace

void write_depfile(const Recipe& recipe, const std::vector<Plan>& plans, const Path& config,
                   const OpenArchives& archives) {
  const std::set<Path> inputs = paths_read(recipe, plans, config, archives);
  require_free(recipe.depfile, inputs);
  std::set<std::string> words;
  for (const Path& input : inputs) {
    words.insert(make_word(spellable(input)));
  }
  fs::create_directories(fs::absolute(recipe.depfile).parent_path());
  std::ofstream makefile(recipe.depfile, std::ios::binary);
  makefile << make_word(recipe.output) << ':';
  for (const std::string& word : words) {
    makefile << " \\\n  " << word;
  }
  makefile << '\n';
  for (const std::string& word : words) {
    makefile << word << ":\n";  // or Make would stop at an input that has been deleted
  }
  makefile.close();
  if (!makefile) {
    throw Error(NB_IO, "cannot write " + shown(recipe.depfile) + ": " +
                           std::generic_category().message(errno));
  }
}

void touch_output(const Recipe& recipe) {
  host::touch(recipe.output);  // A failure only costs another packing.
}

}  // namespace nb::pack
