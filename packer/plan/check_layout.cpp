// Warnings about where files lie: what would break because the bundle is not where, or not how, its
// files were installed.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "plan/checks.hpp"
#include "plan/install.hpp"
#include "plan/policy.hpp"
#include "plan/scopes.hpp"
#include "read/path_strings.hpp"

namespace nb::pack {
namespace {

Path real_folder_of(const Path& path) { return real_place(path.parent_path() / "."); }

/// Whether `word` has `way` as whole parts of a path.
bool has_parts(const std::string& word, const std::string& way) {
  return contains('/' + word + '/', '/' + way + '/');
}

/// Only an ELF file says whether it asks for its own path.
bool locates_itself(const Binary& binary) {
  const auto is_dladdr = [](const ElfSymbol& symbol) { return symbol.name.starts_with("dladdr"); };
  return binary.elf &&
         std::any_of(binary.elf->undefined.begin(), binary.elf->undefined.end(), is_dladdr);
}

/// What is given to nbpack apart from libraries, and where that puts it.
struct Moved {
  Path place;
  std::string name;
  bool holds_plugins = false;
};

std::vector<Moved> moved_by_flattening(const Plan& plan) {
  std::vector<Moved> moved;
  std::set<Path> folders;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    if (plan.is_program(file)) {
      moved.push_back({real_folder_of(origin.found_at) / origin.found_at.filename(),
                       plan.variant.files[file].name});
    } else if (plan.variant.files[file].kind == FileKind::plugin && !origin.keeps_its_place &&
               folders.insert(origin.found_at.parent_path()).second) {
      moved.push_back({real_folder_of(origin.found_at), "", true});
    }
  }
  for (const Path& data : plan.contents.data) {
    const Path place = real_place(data);
    moved.push_back({place, text_of(place.filename())});
  }
  return moved;
}

class FlatteningCheck {
 public:
  FlatteningCheck(const Plan& plan, Diagnostics& diagnostics)
      : plan_(plan), diagnostics_(diagnostics), moved_(moved_by_flattening(plan)) {}

  void check(std::size_t file, const std::set<std::string>& words) {
    const Origin& origin = plan_.origins[file];
    const Path folder = real_folder_of(origin.found_at);
    const bool self_aware = locates_itself(*origin.binary) || origin.binary->is_program;
    for (const Moved& moved : moved_) {
      const std::string way = text_of(moved.place.lexically_relative(folder));
      if (way == "." || way == moved.name ||
          (moved.holds_plugins && !origin.binary->calls_dlopen)) {
        continue;
      }
      // From a folder above its own, a library spells the way with no "..".
      std::string rest = way;
      while (self_aware && rest.starts_with("../")) {
        rest.erase(0, 3);
      }
      const auto spells = [&](const std::string& word) {
        return has_parts(word, way) || (has_parts(word, rest) && !is_present(word));
      };
      const bool is_below = !way.starts_with("..");
      if (std::any_of(words.begin(), words.end(), spells) ||
          (moved.holds_plugins && is_below && locates_itself(*origin.binary))) {
        warn(file, folder, way, moved);
        return;
      }
    }
    if (locates_itself(*origin.binary)) {
      check_unpacked(file, folder, words);
    }
  }

 private:
  /// What it looks for above itself may not have been given at all.
  void check_unpacked(std::size_t file, const Path& folder, const std::set<std::string>& words) {
    constexpr std::array usual{"../share/", "../etc/", "../libexec/", "../bin/", "../Resources/"};
    for (const std::string& word : words) {
      for (const std::string_view start : usual) {
        const std::size_t at = (word + '/').find(start);
        if (at != std::string::npos && is_present(folder / word.substr(at))) {
          const std::string way = word.substr(at);
          warn(file, folder, way, {(folder / way).lexically_normal(), ""});
          return;
        }
      }
    }
  }

  void warn(std::size_t file, const Path& folder, const std::string& way, const Moved& moved) {
    Path prefix = folder;
    while (!lies_in(moved.place, prefix) && prefix.has_relative_path()) {
      prefix = prefix.parent_path();
    }
    const bool is_packed = moved.holds_plugins || !moved.name.empty();
    const std::string result = moved.holds_plugins ? "its plug-ins lie beside it"
                               : is_packed ? "that lies beside it, as " + printable(moved.name)
                                           : "there is nothing above it";
    diagnostics_.warning(plan_.about(file) + "seems to look for " + printable(way) +
                         " from its own folder, a layout that flattening breaks" +
                         detail("in the bundle", result) +
                         detail("fix", "keep the layout with --prefix " + shown(prefix) +
                                           (is_packed ? "" : " --data " + shown(moved.place))));
  }

  const Plan& plan_;
  Diagnostics& diagnostics_;
  std::vector<Moved> moved_;
};

/// How a file's prefix may be spelled inside it: the --prefix, or else what is above its lib or
/// bin.
std::vector<std::string> prefixes_of(const Plan& plan, const Install& install, std::size_t file) {
  const Path& path = plan.origins[file].found_at;
  std::vector<Path> tops;
  if (install.name_of(path)) {
    tops = {std::filesystem::absolute(plan.contents.prefix), install.path_of("")};
  } else {
    for (Path folder : {std::filesystem::absolute(path).parent_path(), real_folder_of(path)}) {
      constexpr std::array usual{"lib", "lib64", "lib32", "bin", "libexec"};
      while (folder.has_relative_path() &&
             std::count(usual.begin(), usual.end(), text_of(folder.filename())) == 0) {
        folder = folder.parent_path();
      }
      tops.push_back(folder.parent_path());
    }
  }
  std::vector<std::string> prefixes;
  for (const Path& top : tops) {
    const Path plain = (top / "").lexically_normal().parent_path();
    // What looks under /usr means the user's system.
    if (plain.has_relative_path() && text_of(plain) != "/usr") {
      prefixes.push_back(text_of(plain));
    }
  }
  return prefixes;
}

/// An install that was staged with DESTDIR has only the end of its present path compiled in.
std::optional<std::string> name_under(const std::string& prefix, bool may_be_staged,
                                      const std::string& word) {
  for (std::size_t start = 0; start != std::string::npos;
       start = may_be_staged ? prefix.find('/', start + 1) : std::string::npos) {
    const std::string_view spelled = std::string_view(prefix).substr(start);
    if (!word.starts_with(spelled)) {
      continue;
    }
    const std::string rest = word.substr(spelled.size());
    if (rest.empty() && start == 0) {
      return "";
    }
    // The last part may be a pattern, or a file that is only there if the user makes it.
    const auto name = rest.starts_with('/') ? name_along("", rest) : std::nullopt;
    if (name && name->find_first_of(" :") == std::string::npos && !name->starts_with("include") &&
        (start == 0 || (contains(*name, "/") && is_present(Path(prefix) / *name)))) {
      return name;
    }
  }
  return std::nullopt;
}

class PrefixCheck {
 public:
  explicit PrefixCheck(const Plan& plan) : plan_(plan), install_(plan.contents.prefix) {
    for (const auto* variables : {&plan.variant.environment, &plan.variant.properties}) {
      for (const auto& variable : *variables) {
        is_answered_ = is_answered_ || contains(variable.second, "${BUNDLE}");
      }
    }
  }

  void check(std::size_t file, const std::set<std::string>& words) {
    const bool may_be_staged = install_.name_of(plan_.origins[file].found_at).has_value();
    std::set<std::string> paths;
    for (const std::string& prefix : prefixes_of(plan_, install_, file)) {
      for (const std::string& word : words) {
        if (const auto name = name_under(prefix, may_be_staged, word)) {
          paths.insert(name->empty() ? "." : *name);
          example_ = example_.starts_with("share/") || name->empty() ? example_ : *name;
          prefixes_.insert(shown(prefix));
        }
      }
    }
    if (!paths.empty()) {
      first_ = findings_.empty() ? file : first_;
      findings_.push_back(base_name(plan_.variant.files[file].name) + ": " +
                          some_of({paths.begin(), paths.end()}, 3, ", "));
    }
  }

  /// Once the bundle declares a variable for its directory, the author has been here.
  void report(Diagnostics& diagnostics) const {
    if (findings_.empty()) {
      return;
    }
    std::string message =
        plan_.about(first_) + "has the build prefix compiled in" +
        (findings_.size() > 1 ? ", like " + counted(findings_.size() - 1, "other file") : "") +
        detail("prefix", joined({prefixes_.begin(), prefixes_.end()}));
    constexpr std::size_t most = 12;
    for (std::size_t index = 0; index < std::min(most, findings_.size()); ++index) {
      message += detail("paths", printable(findings_[index]));
    }
    message +=
        detail("risk", "it reads those paths, not the bundle, and others' machines lack them") +
        detail("fix",
               "pack what it needs with --data, and set the variable that it reads "
               "in their place: --env NAME='" +
                   printable(name_in("${BUNDLE}", example_)) + "'");
    is_answered_ ? diagnostics.note(message) : diagnostics.warning(message);
  }

 private:
  static std::string some_of(std::vector<std::string> items, std::size_t most,
                             std::string_view separator) {
    if (items.size() > most + 1) {
      items[most] = "and " + std::to_string(items.size() - most) + " more";
      items.resize(most + 1);
    }
    return joined(items, separator);
  }

  const Plan& plan_;
  const Install install_;
  bool is_answered_ = false;
  std::size_t first_ = 0;
  std::string example_;
  std::set<std::string> prefixes_;
  std::vector<std::string> findings_;
};

/// A loader takes the first library of a name for every import of it.
void check_namesakes(const Plan& plan, Diagnostics& diagnostics) {
  std::vector<std::size_t> roots = roots_of(plan.variant);
  std::erase_if(roots, [&](std::size_t root) { return plan.is_program(root); });
  const Closure in_process(plan.variant, roots);
  const Closure together(plan.variant, plan.variant.entries);
  std::map<std::string, std::size_t> imported;
  for (const std::size_t importer : in_process.files()) {
    for (const Need& need : plan.variant.files[importer].needs) {
      const std::size_t first = imported.emplace(need.import, need.file).first->second;
      if (first == need.file || need.import.starts_with("@loader_path/") ||
          plan.variant.files[first].name == plan.variant.files[need.file].name) {
        continue;
      }
      const std::string message =
          plan.about(need.file) + "two different libraries are imported as " +
          printable(need.import) + detail("the other", shown(plan.origins[first].found_at)) +
          detail("risk", "the loader gives every importer the one that is loaded first") +
          detail("fix", "give --isolate, or leave one out with --exclude");
      together.contains(first) && together.contains(need.file) ? diagnostics.error(message)
                                                               : diagnostics.warning(message);
    }
  }
}

}  // namespace

void check_layout(const Plan& plan, Diagnostics& diagnostics) {
  const Install install(plan.contents.prefix);
  const auto is_installed = [&](const Origin& origin) {
    return install.name_of(origin.found_at) || install.name_behind(origin.found_at);
  };
  if (install.exists() && std::none_of(plan.origins.begin(), plan.origins.end(), is_installed)) {
    diagnostics.warning(shown(plan.contents.prefix) +
                        ": is the --prefix, but holds none of the files for " + plan.platform +
                        detail("fix", "name the folder above the inputs"));
  }
  check_namesakes(plan, diagnostics);
  FlatteningCheck flattening(plan, diagnostics);
  PrefixCheck prefixes(plan);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    if (origin.binary == nullptr) {
      continue;
    }
    const std::set<std::string> words = path_strings(origin.bytes, *origin.binary);
    prefixes.check(file, words);
    if (!install.exists() && !origin.keeps_its_place && origin.is_input) {
      flattening.check(file, words);
    }
  }
  prefixes.report(diagnostics);
}

}  // namespace nb::pack
