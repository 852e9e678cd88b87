// Collects the data files of a plan, and gives each its name in the bundle. They come from --data,
// and from the paths that libraries have compiled in.
#include <algorithm>
#include <fstream>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "data/data.hpp"
#include "data/install_paths.hpp"
#include "directory/directory.hpp"
#include "inputs/inputs.hpp"
#include "os/file.hpp"
#include "plan/exclude.hpp"
#include "util/symlinks.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

/// Recognises files that tools leave in a folder, and that often hold secrets: a repository's
/// history, settings for one machine, and the records of macOS's Finder.
bool is_usually_private(const Path& path) {
  const std::string name = text_of(path.filename());
  return is_version_control(path) || name == ".env" || name.starts_with(".env.") ||
         name == ".envrc" || name == ".DS_Store" || name.starts_with("._");
}

/// Recognises the parts of an installation that belong to one machine or user: state, hidden
/// settings and private keys.
bool may_be_secret(const Path& path, const std::string& name) {
  constexpr std::size_t longest_key_file = 1U << 16U;
  const std::string extension = text_of(path.extension());
  const bool may_be_pem = extension == ".pem" || extension == ".key" || extension.empty();
  return name.starts_with("var/") || name.starts_with('.') || name.starts_with("ssl/private/") ||
         extension == ".keytab" || extension == ".p12" || extension == ".pfx" ||
         (may_be_pem && contains(read_start(path, longest_key_file), "PRIVATE KEY-----"));
}

/// One walk through a file or folder that is to be packed as data.
struct DataWalk {
  DataCollector& all;
  Path root;  ///< The folder below which --exclude applies.
  bool in_install;
  std::string addition;  ///< Empty if the user named the root.
  Plan& plan = all.plan;
  const Install& install = all.install;
  Sysroot sysroot = Sysroot(plan.contents.sysroot);
  std::set<Path> above = {};  ///< The real paths of the folders being visited, to stop at a loop.

  void visit(const Path& path, const std::string& name, bool named) {
    if (is_excluded(plan.contents.exclude, root, path) ||
        (in_install && !all.seen.insert(name).second) ||
        (!addition.empty() && !may_be_added(path, name))) {
      return;
    }
    if (in_install && is_link(path) && keep_link(path, name, named)) {
      return;
    }
    if (is_folder(sysroot.resolved(path))) {
      visit_folder(path, name);
    } else {
      plan.data.push_back({name, sysroot.resolved(path), named, addition});
    }
  }

  void visit_folder(const Path& path, const std::string& name) {
    const Path real = resolve_links(sysroot.resolved(path));
    if (!above.insert(real).second) {
      return;  // A symlink has led back to a folder that the walk is already inside.
    }
    std::set<Path> entries;
    for (const auto& entry : std::filesystem::directory_iterator(sysroot.resolved(path))) {
      if (!is_private_directory_name(
              text_of(entry.path().filename()))) {  // nbpack's staging folder
        entries.insert(path / entry.path().filename());
      }
    }
    if (entries.empty() && addition.empty()) {
      // A manifest lists only files, so an empty folder needs one in it. add_data makes that file.
      plan.data.push_back({name_in(name, ".keep"), real});
    }
    for (const Path& entry : entries) {
      if (!is_usually_private(entry) || is_named(entry)) {
        visit(entry, name_in(name, text_of(entry.filename())), false);
      } else if (!is_excluded(plan.contents.exclude, root, entry)) {
        all.left_out.push_back(text_of(entry));
      }
    }
    above.erase(real);
  }

  [[nodiscard]] bool may_be_added(const Path& path, const std::string& name) const {
    std::error_code ignored;
    if (is_shared_folder(name) || is_unused_at_run_time(name) ||
        !std::filesystem::exists(path, ignored)) {
      return false;
    }
    const bool is_inside = install.resolved_name(path).has_value();
    if (is_inside && (is_folder(path) || (std::filesystem::is_regular_file(path, ignored) &&
                                          std::ifstream(path) && !may_be_secret(path, name)))) {
      return true;
    }
    all.left_out.push_back(text_of(path));
    return false;
  }

  [[nodiscard]] bool is_named(const Path& path) const {
    return std::ranges::any_of(plan.contents.data, [&](const Path& given) {
      return os::same_file(text_of(given), text_of(path));
    });
  }

  /// Records a symlink and visits its target. Returns false if it leads out of the installation, in
  /// which case the caller packs the target's content under the symlink's name.
  bool keep_link(const Path& path, const std::string& name, bool named) {
    std::error_code ignored;
    if (!named && !std::filesystem::exists(sysroot.resolved(path), ignored)) {
      all.diagnostics.note(shown(path) + ": not packed: it is a link that leads nowhere");
      return true;
    }
    const std::optional<std::string> target = install.resolved_name(sysroot.resolved(path));
    if (!target) {
      return false;
    }
    if (*target == name) {  // The symlink is the prefix itself, so visit it again as a folder.
      all.seen.erase(name);
    } else {
      plan.links.emplace(name, *target);
    }
    // Unless the user named it, do not follow a symlink to one of its own parent folders, which
    // would pack all of that folder.
    if (named || !(target->empty() || name.starts_with(*target + '/'))) {
      const Path outer_root = std::exchange(root, install.path_of(""));
      visit(install.path_of(*target), *target, named);
      root = outer_root;
    }
    return true;
  }
};

/// Makes `files`, which lie at `place` in the installation, reachable under `short_name` too.
void link_from_top(const std::string& short_name, const std::string& place,
                   std::span<const DataFile> files, Links& links) {
  if (const auto link = links.find(place); link != links.end()) {
    links.emplace(short_name, link->second);
  }
  for (const DataFile& file : files) {
    if ((file.name + '/').starts_with(place + '/')) {
      links.emplace(short_name + file.name.substr(place.size()), file.name);
    }
  }
}

}  // namespace

void DataCollector::add_given() {
  std::vector<Path> paths = plan.contents.data;
  for (const Path& program : plan.contents.programs) {
    std::ranges::copy_if(files_not_excluded(plan.contents.exclude, program),
                         std::back_inserter(paths), is_script);
  }
  for (const Path& given : paths) {
    const std::optional<std::string> place = install.name_of(given);
    const std::string own_name = text_of(normalized(std::filesystem::absolute(given)).filename());
    const std::size_t known = plan.data.size();
    install.add_links_along(given, plan.links);
    DataWalk{*this, given, place.has_value(), ""}.visit(given, place.value_or(own_name), true);
    // The user gave no --prefix, and so expects share/app/models to be reachable as models.
    if (plan.is_prefix_inferred && place && !place->empty() && *place != own_name) {
      link_from_top(own_name, *place, std::span(plan.data).subspan(known), plan.links);
    }
  }
}

void DataCollector::add_discovered(const Path& path, const std::string& addition) {
  if (const std::optional<std::string> name = install.name_of(path)) {
    install.add_links_along(path, plan.links);
    DataWalk{*this, install.path_of(""), true, addition}.visit(path, *name, false);
  }
}

void DataCollector::note_left_out() const {
  if (!left_out.empty()) {
    diagnostics.note("left out of the data: " + first_few(left_out) +
                     detail("fix", "to pack one of them, also name it with --data"));
  }
}

}  // namespace nb::pack
