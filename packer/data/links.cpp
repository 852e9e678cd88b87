// Copies an installation's symlinks into the bundle, and adds the links that Windows programs need.
#include <algorithm>

#include "base/names.hpp"
#include "data/data.hpp"
#include "format/closure.hpp"
#include "format/file_names.hpp"
#include "format/platform.hpp"
#include "plan/exclude.hpp"
#include "util/symlinks.hpp"

namespace nb::pack {
namespace {

/// Maps every name in the bundle to its file. The keys ignore case where the platform does.
std::map<std::string, std::size_t> files_by_key(const Plan& plan) {
  std::map<std::string, std::size_t> owners;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const std::string& name : plan.variant.files[file].all_names()) {
      owners.emplace(file_name_key(name, plan.platform), file);
    }
  }
  return owners;
}

void add_links_in(const std::string& folder, const Install& install, Links& links) {
  if (install.resolved_name(install.path_of(folder)) != folder) {
    return;
  }
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(install.path_of(folder), ignored)) {
    if (const auto target = is_link(entry) ? install.resolved_name(entry) : std::nullopt) {
      links.emplace(name_in(folder, text_of(entry.path().filename())), *target);
    }
  }
}

class LinkAdder {
 public:
  explicit LinkAdder(Plan& plan) : plan_(plan), owners_(files_by_key(plan)) {
    plan.variant.links.clear();
    folders_ = folders_in(plan.variant);
    folders_.insert("");
    for (const std::string& folder : folders_) {
      folder_keys_.insert(file_name_key(folder, plan.platform));
    }
  }

  [[nodiscard]] const std::set<std::string>& folders() const { return folders_; }

  void add_file_link(const std::string& name, const std::string& target) {
    const auto owner = owners_.find(file_name_key(target, plan_.platform));
    if (owner != owners_.end() && is_free(name)) {
      owners_.emplace(file_name_key(name, plan_.platform), owner->second);
      plan_.variant.files[owner->second].other_names.push_back(name);
      for (const std::string& folder : folders_above(name)) {
        folders_.insert(folder);
        folder_keys_.insert(file_name_key(folder, plan_.platform));
      }
    }
  }

  void add_folder_link(const std::string& name, const std::string& target) {
    if (!folders_.contains(target) || !is_free(name)) {
      return;
    }
    if (!is_windows(plan_.platform)) {
      plan_.variant.links.emplace(name, target);
      return;
    }
    // On Windows, a symlink to a folder needs a privilege. So each file in it gets another name.
    const std::string start = file_name_key(target + '/', plan_.platform);
    std::vector<std::string> below;
    for (auto owner = owners_.lower_bound(start);
         owner != owners_.end() && owner->first.starts_with(start); ++owner) {
      for (const std::string& own : plan_.variant.files[owner->second].all_names()) {
        if (file_name_key(own, plan_.platform) == owner->first) {
          below.push_back(own);
        }
      }
    }
    for (const std::string& own : below) {
      add_file_link(name_in(name, own.substr(start.size())), own);
    }
  }

 private:
  [[nodiscard]] bool is_free(const std::string& name) const {
    const std::string key = file_name_key(name, plan_.platform);
    return !owners_.contains(key) && !folder_keys_.contains(key) &&
           !file_name_problem(name, plan_.platform);
  }

  Plan& plan_;
  std::map<std::string, std::size_t> owners_;
  std::set<std::string> folders_;
  std::set<std::string> folder_keys_;
};

}  // namespace

void keep_links(Plan& plan) {
  const Install install(plan.contents.prefix);
  if (!install.exists()) {
    return;
  }
  LinkAdder keeper(plan);
  Links links = plan.links;
  for (const std::string& folder : keeper.folders()) {
    add_links_in(folder, install, links);
  }
  std::erase_if(links, [&](const auto& link) {
    return is_excluded(plan.contents.exclude, install.path_of(link.first));
  });
  for (const auto& [name, target] : links) {
    keeper.add_file_link(name, target);
  }
  for (const auto& [name, target] : links) {
    keeper.add_folder_link(name, target);
  }
}

void link_dlls_to_programs(Plan& plan) {
  std::map<std::string, std::size_t> owners = files_by_key(plan);
  std::vector<File>& files = plan.variant.files;
  for (std::size_t program = 0; program < plan.size() && is_windows(plan.platform); ++program) {
    if (!plan.is_program(program)) {
      continue;
    }
    const Closure closure(plan.variant, {program});
    for (const std::size_t importer : closure.files()) {
      for (const Need& need : files[importer].needs) {
        const std::string name = name_in(folder_of(files[program].name), need.import);
        const auto [owner, is_new] = owners.emplace(file_name_key(name, plan.platform), need.file);
        // If another file has this name, add it anyway, so that check_loadable reports the clash.
        if (is_new || owner->second != need.file) {
          files[need.file].other_names.push_back(name);
        }
      }
    }
  }
}

}  // namespace nb::pack
