#include "data/install_paths.hpp"

#include <algorithm>
#include <cctype>

#include "base/names.hpp"
#include "base/text.hpp"
#include "binary/path_strings.hpp"
#include "os/file.hpp"
#include "util/glob.hpp"
#include "util/unicode.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

bool matches_one_of(const std::vector<std::string>& globs, const std::string& name) {
  return std::ranges::any_of(globs,
                             [&](const std::string& glob) { return matches_glob(glob, name); });
}

/// Returns whether a path is the root, /usr or /var. It does not resolve symlinks.
bool is_root_usr_or_var(const Path& folder) {
  const Path below_root = folder.relative_path();
  return below_root.empty() || below_root == "usr" || below_root == "var";
}

/// Returns false for a path or printf format that could match any package's files, such as
/// "share/%s" or "lib/lib%s.so".
bool is_specific(const std::string& format) {
  const std::string start = format.substr(0, format.find_first_of("%*"));
  return start == format
             ? !is_shared_folder(format)
             : !is_shared_folder(folder_of(start)) || is_distinctive_stem(leaf_of(start));
}

/// Returns the words of a text file that look like file names, such as "units.xml".
std::set<std::string> file_names_in(const Path& file) {
  constexpr std::size_t longest_configuration = 1U << 16U;
  std::string text = read_start(file, longest_configuration);
  if (text.find('\0') != std::string::npos) {
    return {};
  }
  std::replace_if(
      text.begin(), text.end(),
      [](char c) {
        return contains("\t\r\n\"'<>=:;,()", {&c, 1});
      },
      ' ');
  std::set<std::string> names;
  for (const std::string& word : split(text, ' ')) {
    if (word.size() < 256 && word.find('.', 1) < word.size() - 1 &&
        word.find_first_of("/%*") == std::string::npos) {
      names.insert(word);
    }
  }
  return names;
}

/// Turns "%s/share/geo" and "/share/geo" into "share/geo". A library appends such strings to a
/// folder that it finds at run time.
std::string as_relative(std::string word) {
  word.erase(0, word.starts_with("%s") ? 2 : 0);
  return word.substr(std::min(word.find_first_not_of('/'), word.size()));
}

bool lies_in_shared_folder(const std::string& name) {
  return is_shared_folder(name.substr(0, name.find('/')));
}

/// Resolves each word that contains "../" against the binary's folder. We cannot tell whether a PE
/// or Mach-O file looks up its own path, so for those only results below a shared folder count.
std::set<std::string> names_above(const std::string& folder, const Binary& binary,
                                  const std::set<std::string>& words) {
  std::set<std::string> names;
  for (const std::string& word : words) {
    const std::size_t up = (word + '/').find("../");
    if (const auto name =
            up == std::string::npos ? std::nullopt : name_along(folder, word.substr(up));
        name && (binary.elf || lies_in_shared_folder(*name))) {
      names.insert(*name);
    }
  }
  return names;
}

}  // namespace

bool is_shared_folder(const std::string& name) {
  static const std::vector<std::string> names =
      split(" bin sbin lib lib32 lib64 libexec etc share var share/locale", ' ');
  return std::count(names.begin(), names.end(), name) > 0 ||
         (folder_of(name) == "lib" && matches_glob("lib/*-linux-*", name));
}

bool is_unused_at_run_time(const std::string& name) {
  static const std::vector<std::string> folders = split(
      "include conda-meta compiler_compat man doc share/man share/doc share/info share/gtk-doc "
      "lib/cmake var/cache var/log var/run var/tmp",
      ' ');
  static const std::vector<std::string> leaves =
      split("*.h *.hh *.hpp *.hxx *.a *.la *.lib *.o pkgconfig __pycache__", ' ');
  const auto holds_it = [&](const std::string& folder) {
    return (name + '/').starts_with(folder + '/');
  };
  return std::ranges::any_of(folders, holds_it) || matches_one_of(leaves, leaf_of(name));
}

Path installation_containing(const Path& file, const Sysroot& sysroot) {
  const Path start = canonical_path(file.parent_path() / ".");
  const auto is_libraries = [](const Path& folder) {
    return matches_one_of({"lib", "lib32", "lib64", "bin", "libexec"}, text_of(folder.filename()));
  };
  Path top;
  for (Path folder = normalized(start); top.empty() && folder.has_relative_path();
       folder = folder.parent_path()) {
    top = is_folder(folder / "conda-meta") ? folder : top;
  }
  for (const Path& folder : {normalized(start), normalized(start).parent_path()}) {
    top = top.empty() && is_libraries(folder) ? folder.parent_path() : top;
  }
  return is_system_prefix(top, sysroot) ? Path() : top;
}

bool is_system_prefix(const Path& folder, const Sysroot& sysroot) {
  const auto is_sysroots = [&](const char* path) {
    return os::same_file(text_of(folder), text_of(sysroot.path_of(path)));
  };
  return is_root_usr_or_var(folder) || is_sysroots("/") || is_sysroots("/usr");
}

InstallPaths::InstallPaths(const Path& folder) : install_(folder) {
  if (!install_.exists()) {
    return;
  }
  prefix_.folder = normalized(install_.path_of(""));
  for (const Path& spelling : {normalized(std::filesystem::absolute(folder)), prefix_.folder}) {
    if (!is_root_usr_or_var(spelling)) {
      prefix_.spellings.insert(text_of(spelling));
    }
  }
}

WantedPaths InstallPaths::wanted_by(const FoundLibrary& binary) {
  WantedPaths wanted;
  if (!install_.exists()) {
    return wanted;
  }
  const std::set<std::string> words = path_strings(binary.bytes, *binary.binary);
  learn_spellings(words);
  std::set<std::string> names = prefix_in_binary(binary.bytes, *binary.binary, prefix_).names;
  const std::optional<std::string> place = install_.name_of(binary.path);
  const bool starts_from_itself = place && may_locate_itself(*binary.binary);
  if (starts_from_itself) {
    names.merge(names_above(folder_of(*place), *binary.binary, words));
  }
  std::set<std::string> bases;
  for (const std::string& name : names) {
    add(name, wanted);
    if (is_shared_folder(name)) {
      bases.insert(name);
      add_named_after(name, binary, wanted);
    }
  }
  if (starts_from_itself) {
    bases.insert("");
  }
  // A string that names only a folder such as "share" is probably the start of a path that is built
  // at run time. Try each of the binary's other path strings as the remainder.
  for (const std::string& base : bases) {
    for (const std::string& word : words) {
      const std::string name = name_along(base, as_relative(word)).value_or("");
      if (lies_in_shared_folder(name)) {
        add(name, wanted);
      }
    }
  }
  return wanted;
}

WantedPaths InstallPaths::wanted_by_text(const DataFile& file, bool and_siblings) const {
  std::set<std::string> names;
  for (const PrefixMention& mention : prefix_in_text(Image::of_file(file.path), prefix_)) {
    // Skip programs, such as a script's interpreter or the compiler that a configuration records.
    if (!mention.name.starts_with("bin/") && !mention.name.starts_with("sbin/")) {
      names.insert(mention.name);
    }
  }
  if (and_siblings && !is_shared_folder(folder_of(file.name))) {
    for (const std::string& leaf : file_names_in(file.path)) {
      if (is_present(file.path.parent_path() / leaf)) {
        names.insert(name_in(folder_of(file.name), leaf));
      }
    }
  }
  WantedPaths wanted;
  for (const std::string& name : names) {
    add(name, wanted);
  }
  return wanted;
}

/// Finds other paths by which a library refers to the prefix. One may go through symlinks. After
/// `make install DESTDIR=/stage`, a library in /stage/opt/app knows the prefix as /opt/app.
void InstallPaths::learn_spellings(const std::set<std::string>& words) {
  const std::string end = '/' + text_of(prefix_.folder.filename()) + '/';
  for (const std::string& word : words) {
    const std::size_t at = word.starts_with('/') ? (word + '/').find(end) : std::string::npos;
    if (at == std::string::npos || !characters_of(word)) {
      continue;
    }
    const std::size_t start = word.find_first_not_of('/') - 1;
    const std::string spelling = word.substr(start, at + end.size() - 1 - start);
    const std::string rest = as_relative(word.substr(at + end.size() - 1));
    const bool is_staged = text_of(prefix_.folder).ends_with(spelling) && contains(rest, "/") &&
                           is_present(install_.path_of(rest));
    if (!is_root_usr_or_var(spelling) &&
        (is_staged || os::same_file(spelling, text_of(prefix_.folder)))) {
      prefix_.spellings.insert(spelling);
    }
  }
}

/// Adds the files that match a name in the installation, which may contain printf fields or '*'.
void InstallPaths::add(const std::string& format, WantedPaths& wanted) const {
  if (!is_specific(format) || is_unused_at_run_time(format) || !characters_of(format)) {
    return;
  }
  std::string pattern = format;
  for (auto at = pattern.find('*'); at != std::string::npos; at = pattern.find('*', at)) {
    pattern.replace(at, 1, "%s");
  }
  // If nothing matches, allow an extension: libmagic has "share/misc/magic" and reads "magic.mgc".
  const std::string glob = glob_of_format(pattern);
  if (!add_matches(glob, wanted) && !is_shared_folder(folder_of(format))) {
    add_matches(glob + ".*", wanted);
  }
}

bool InstallPaths::add_matches(const std::string& glob, WantedPaths& wanted) const {
  std::vector<Path> paths = expand_glob(prefix_.folder, glob);
  if (paths.empty()) {
    return false;
  }
  const std::string name = text_of(paths.front().lexically_relative(prefix_.folder));
  const bool is_one = paths.size() == 1;
  wanted[is_one ? name : glob] = std::move(paths);
  return true;
}

/// Adds whatever in a shared folder is named after the library. CPython, for example, has only its
/// prefix compiled in, and builds the path "lib/python3.12" at run time.
void InstallPaths::add_named_after(const std::string& folder, const FoundLibrary& binary,
                                   WantedPaths& wanted) {
  std::string stem = text_of(binary.bytes.path.filename());
  stem.erase(0, stem.starts_with("lib") ? 3 : 0);
  stem = stem.substr(0, stem.find(binary.binary->elf ? ".so" : "."));
  if (folder == "share/locale") {
    const std::string domain = stem.substr(0, stem.find_first_of("-."));
    add_matches(folder + "/*/LC_MESSAGES/" + literal_glob(domain) + "*.mo", wanted);
    return;
  }
  // libtcl8.6 reads both "tcl8.6" and "tcl8".
  const std::string major = stem.substr(0, stem.find('.'));
  const auto is_named_after = [&](const std::string& leaf) {
    return leaf == major || (leaf.starts_with(stem) && !is_named_like_a_library(leaf) &&
                             std::isalnum(static_cast<unsigned char>(leaf[stem.size()])) == 0);
  };
  for (const std::string& place :
       folder.empty() ? split("lib lib64 share etc", ' ') : std::vector{folder}) {
    for (const std::string& leaf : listings_.names_starting(install_.path_of(place), major)) {
      if (!place.ends_with("bin") && !is_hidden(leaf) && is_named_after(leaf)) {
        add(name_in(place, leaf), wanted);
      }
    }
  }
}

}  // namespace nb::pack
