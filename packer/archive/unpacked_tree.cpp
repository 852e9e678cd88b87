#include "archive/unpacked_tree.hpp"

#include "format/file_names.hpp"
#include "host/host.hpp"
#include "os/host.hpp"
#include "util/symlinks.hpp"

namespace nb::pack {

bool is_placeable(const std::string& name) { return !file_name_problem(name, "linux-x64"); }

void UnpackedTree::refuse(const std::string& problem) const {
  throw Error(NB_DAMAGED, shown(archive_) + ": " + problem);
}

void UnpackedTree::refuse_duplicate(const std::string& name) const {
  refuse("has two different entries named " + in_quotes(name));
}

bool UnpackedTree::has(const std::string& name) const {
  return name.empty() || has_file(name) || has_folder(name);
}

void UnpackedTree::note_folders_above(const std::string& name) {
  for (std::string& folder : folders_above(name)) {
    folders_.insert(std::move(folder));
  }
}

void UnpackedTree::add_file(const std::string& name, const Extent& temporary) {
  if (has_file(name)) {
    require_same(name, temporary);
  } else {
    host::move(temporary.path, reserve(name, true));
    sizes_.emplace(name, temporary.size);
  }
}

void UnpackedTree::add_symlink(const std::string& name, const std::string& target) {
  if (const auto problem = file_name_problem(name, "linux-x64")) {
    refuse(*problem);
  }
  if (links_.emplace(name, target).first->second != target) {
    refuse_duplicate(name);
  }
}

bool UnpackedTree::add_hard_link(const std::string& name, const std::string& original) {
  if (links_.contains(original)) {
    add_symlink(name, links_.at(original));
  } else if (!has_file(original)) {
    return false;
  } else if (has_file(name)) {
    require_same(name, {root_ / original, 0, sizes_.at(original)});
  } else {
    limits_.count_bytes(name, sizes_.at(original));
    create({name, original});
    sizes_.emplace(name, sizes_.at(original));
  }
  return true;
}

void UnpackedTree::require_same(const std::string& name, const Extent& bytes) {
  if (!files_.same_bytes({root_ / name, 0, sizes_.at(name)}, bytes)) {
    refuse_duplicate(name);
  }
}

std::vector<UnpackedTree::Copy> UnpackedTree::plan_copies() {
  std::erase_if(links_, [&](const auto& link) { return has_file(link.first); });
  for (const auto& [name, target] : links_) {
    if (has_folder(name)) {
      refuse("has an unsafe entry name, which leads through the link " + in_quotes(name));
    }
  }
  std::vector<Copy> copies;
  for (const auto& [name, target] : links_) {
    std::set<std::string> above;
    plan_link(name, name, above, copies);
  }
  return copies;
}

/// Plans to copy the target of `link` to `name`. A folder is copied with all that it holds. `above`
/// lists the folders that the enclosing calls are copying, so that a loop of links ends.
void UnpackedTree::plan_link(const std::string& name, const std::string& link,
                             std::set<std::string>& above, std::vector<Copy>& copies) {
  const auto copy_file = [&](const std::string& to, const std::string& from) {
    limits_.count_entry();
    limits_.count_bytes(to, sizes_.at(from));
    copies.push_back({to, from});
  };
  const std::optional<std::string> end = follow_links(links_, link);
  if (!end || !has(*end)) {
    return;
  }
  if (name == link) {
    const auto path_of = [&](const std::string& at) { return at.empty() ? root_ : root_ / at; };
    add_emulated_link(root_ / link, path_of(follow_one_link(links_, link).value()), path_of(*end));
  }
  if (has_file(*end)) {
    copy_file(name, *end);
    return;
  }
  // The target folder is created too, since it is not on disk if nothing was unpacked into it.
  copies.push_back({name, ""});
  copies.push_back({end->empty() ? name : *end, ""});
  const std::string folder = *end + '/';
  if (end->empty() || link.starts_with(folder) || !above.insert(folder).second) {
    return;  // a symlink to a folder that contains it
  }
  for (auto file = sizes_.lower_bound(folder);
       file != sizes_.end() && file->first.starts_with(folder); ++file) {
    copy_file(name + file->first.substr(end->size()), file->first);
  }
  for (auto inner = links_.lower_bound(folder);
       inner != links_.end() && inner->first.starts_with(folder); ++inner) {
    const std::string inner_name = name + inner->first.substr(end->size());
    limits_.count_entry();
    if (is_placeable(inner_name)) {
      plan_link(inner_name, inner->first, above, copies);
    } else {
      copies.push_back({inner_name, ""});  // ends the recursion; create() reports the name
    }
  }
  above.erase(folder);
}

void UnpackedTree::create(const Copy& copy) {
  const Path path = reserve(copy.name, !copy.original.empty());
  if (!copy.original.empty()) {
    std::filesystem::copy_file(root_ / copy.original, path);
  }
}

/// Creates a folder, or the folders above a new file, and returns the path. Throws if the file
/// system would merge two members, as it does if it ignores case.
Path UnpackedTree::reserve(const std::string& name, bool is_file) {
  if (const auto problem = file_name_problem(name, "linux-x64")) {
    refuse(*problem);
  }
  const std::string fix = detail("fix", "pack this archive on Linux");
  if (const auto problem = file_name_problem(name, os::platform())) {
    refuse("cannot be unpacked here: " + *problem + fix);
  }
  std::vector<std::string> steps = folders_above(name);
  steps.push_back(name);
  for (const std::string& step : steps) {
    const bool step_is_file = is_file && &step == &steps.back();
    const auto [created, is_new] = created_.emplace(step, step_is_file);
    if (created->second != step_is_file) {
      refuse(in_quotes(step) + " is the name of both a file and a folder");
    }
    if (is_new && is_present(root_ / step)) {
      refuse("cannot be unpacked here: the file system takes " + in_quotes(step) +
             " for another of its names" + fix);
    }
    if (is_new && !step_is_file) {
      std::filesystem::create_directory(root_ / step);
    }
  }
  return root_ / name;
}

}  // namespace nb::pack
