#include "plan/exclude.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "util/glob.hpp"

namespace nb::pack {
namespace {

std::vector<std::string> plain_parts(const std::string& path) {
  std::vector<std::string> parts = split(path, '/');
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "."; });
  return parts;
}

/// Returns whether a glob matches the last few components of `path`. A wildcard can span folders
/// only below `root`, so that the result does not depend on where the inputs lie.
bool excludes(const std::string& glob, const Path& root, const Path& path) {
  const std::vector<std::string> wanted = plain_parts(glob);
  const std::vector<std::string> parts = plain_parts(text_of(path));
  const std::size_t below =
      parts.size() - std::min(parts.size(), plain_parts(text_of(root)).size());
  // A glob without a slash matches only the last component. Any other may reach back to the name of
  // `root`, or further if it has more components than that.
  const std::size_t most =
      std::min(parts.size(), wanted.size() == 1 ? 1 : std::max(wanted.size(), below + 1));
  const std::string pattern = joined(wanted, "/");
  for (std::size_t count = wanted.size(); count > 0 && count <= most; ++count) {
    const auto first = parts.end() - static_cast<std::ptrdiff_t>(count);
    if (matches_glob(pattern, joined({first, parts.end()}, "/"))) {
      return true;
    }
  }
  return false;
}

bool any_excludes(const std::vector<std::string>& globs, const Path& root, const Path& path) {
  return std::ranges::any_of(globs,
                             [&](const std::string& glob) { return excludes(glob, root, path); });
}

/// Removes from `unused` each glob that matches `given` or anything below it.
void remove_matching_globs(const Path& given, std::set<std::string>& unused) {
  const auto is_done_after = [&](const Path& path) {
    std::erase_if(unused, [&](const auto& glob) { return excludes(glob, given, path); });
    return unused.empty();
  };
  if (!is_done_after(given) && is_folder(given)) {
    files_below(given, is_done_after);
  }
}

}  // namespace

bool is_excluded(const std::vector<std::string>& globs, const Path& root, const Path& path) {
  Path place = root;
  bool found = false;
  for (const Path& part : path.lexically_relative(root)) {
    found = found || any_excludes(globs, root, place /= part);
  }
  return found;
}

std::vector<Path> files_not_excluded(const std::vector<std::string>& globs, const Path& given) {
  const auto is_left_out = [&](const Path& path) { return any_excludes(globs, given, path); };
  if (is_left_out(given)) {
    return {};
  }
  return is_folder(given) ? files_below(given, is_left_out) : std::vector{given};
}

void check_exclusions(const Plan& plan, Diagnostics& diagnostics) {
  const std::vector<std::string>& globs = plan.contents.exclude;
  if (globs.empty()) {
    return;
  }
  std::vector<std::pair<Path, Path>> roots;
  for (const Path& input : plan.contents.inputs) {
    if (is_folder(input)) {
      roots.emplace_back(input, canonical_path(input));
    }
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    const Path& real = origin.bytes.path;
    bool found = any_excludes(globs, origin.found_at, origin.found_at) ||
                 any_excludes(globs, real.filename(), real.filename());
    for (const auto& [given, root] : roots) {
      found = found || (is_within(real, root) &&
                        (any_excludes(globs, given, given) ||
                         is_excluded(globs, given, given / real.lexically_relative(root))));
    }
    if (found && origin.binary != nullptr) {
      const std::string& name = plan.variant.files[file].name;
      diagnostics.error(
          plan.about(file) + "is excluded, but an import or a link leads to it" +
          detail("fix", "exclude those too, or leave it to the user's system with --system " +
                            printable(name)));
      diagnostics.suggest("--system", literal_glob(name));
    }
  }
}

void note_unused_exclusions(const Recipe& recipe, const std::vector<Plan>& plans,
                            Diagnostics& diagnostics) {
  std::vector<const Contents*> all{&recipe.common};
  std::set<std::string> unused(recipe.common.exclude.begin(), recipe.common.exclude.end());
  for (const VariantRecipe& variant : recipe.variants) {
    all.push_back(&variant.contents);
    unused.insert(variant.contents.exclude.begin(), variant.contents.exclude.end());
  }
  for (const Contents* contents : all) {
    for (const auto* list : {&contents->inputs, &contents->data}) {
      for (const Path& given : *list) {
        remove_matching_globs(given, unused);
      }
    }
  }
  for (const Plan& plan : plans) {
    for (const Path& path : plan.discovered) {
      std::erase_if(unused, [&](const std::string& glob) {
        return is_excluded({glob}, plan.prefix.folder, path);
      });
      remove_matching_globs(path, unused);
    }
  }
  for (const std::string& glob : unused) {
    diagnostics.note("--exclude " + in_quotes(glob) + " matches no library or data of the inputs");
  }
}

}  // namespace nb::pack
