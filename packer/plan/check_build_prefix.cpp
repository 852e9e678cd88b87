// Libraries that have the place of their install compiled in, as conda's have.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "plan/checks.hpp"
#include "plan/install.hpp"
#include "plan/policy.hpp"
#include "read/path_strings.hpp"

namespace nb::pack {
namespace {

/// How a file's prefix may be spelled inside it: the --prefix, or else what is above its lib or
/// bin.
std::vector<std::string> prefixes_of(const Plan& plan, const Install& install, std::size_t file) {
  const Path& path = plan.origins[file].found_at;
  std::vector<Path> tops;
  if (install.name_of(path)) {
    tops = {std::filesystem::absolute(plan.contents.prefix), install.path_of("")};
  } else {
    for (Path folder :
         {std::filesystem::absolute(path).parent_path(), real_place(path.parent_path() / ".")}) {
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
    if (plain.has_relative_path() && text_of(plain) != "/usr" &&
        std::count(prefixes.begin(), prefixes.end(), text_of(plain)) == 0) {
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
    auto name = rest.starts_with('/') ? name_along("", rest) : std::nullopt;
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

  void check(std::size_t file) {
    const std::vector<std::string> prefixes = prefixes_of(plan_, install_, file);
    if (prefixes.empty()) {
      return;
    }
    const std::set<std::string> words =
        path_strings(plan_.origins[file].bytes, *plan_.origins[file].binary);
    const bool may_be_staged = install_.name_of(plan_.origins[file].found_at).has_value();
    std::set<std::string> paths;
    for (const std::string& prefix : prefixes) {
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
      findings_.push_back(printable(base_name(plan_.variant.files[file].name)) + ": " +
                          first_few({paths.begin(), paths.end()}));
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
      message += detail("paths", findings_[index]);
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
  const Plan& plan_;
  const Install install_;
  bool is_answered_ = false;
  std::size_t first_ = 0;
  std::string example_;
  std::set<std::string> prefixes_;
  std::vector<std::string> findings_;
};

}  // namespace

void check_build_prefix(const Plan& plan, Diagnostics& diagnostics) {
  PrefixCheck prefixes(plan);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.origins[file].binary != nullptr) {
      prefixes.check(file);
    }
  }
  prefixes.report(diagnostics);
}

}  // namespace nb::pack
