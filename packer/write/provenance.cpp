#include "write/provenance.hpp"

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "check/machine_requirements.hpp"

namespace nb::pack {
namespace {

/// Returns the folders that the user pointed nbpack at, both as given and as real paths.
std::set<Path> user_folders(const Contents& contents, const std::vector<Input>& inputs) {
  std::set<Path> folders(contents.library_path.begin(), contents.library_path.end());
  folders.insert(contents.data.begin(), contents.data.end());
  for (const Input& input : inputs) {
    folders.insert(input.path.parent_path());
  }
  if (!contents.prefix.empty()) {
    folders.insert(contents.prefix);
  }
  for (const Path& folder : std::set(folders)) {
    folders.insert(canonical_path(folder / "."));
  }
  return folders;
}

/// A relative path is the user's, and so is a path that starts in one of the user's folders, even
/// if a later ".." leaves that folder.
bool is_user_path(const Path& path, const std::set<Path>& folders) {
  for (Path place = path; place.has_relative_path(); place = place.parent_path()) {
    if (folders.contains(place) || folders.contains(place / "")) {
      return true;
    }
  }
  return path.is_relative() && !path.has_root_directory();
}

/// Returns the binaries that are not the user's own, but that nbpack found elsewhere on this
/// machine.
std::set<std::size_t> taken_binaries(const Plan& plan, const std::vector<Input>& inputs,
                                     const Search& search, const OpenArchives& archives) {
  const std::set<Path> folders = user_folders(plan.contents, inputs);
  std::set<Path> named(plan.contents.programs.begin(), plan.contents.programs.end());
  for (const Input& input : inputs) {
    named.insert(input.path);
  }
  std::set<std::size_t> taken;
  for (std::size_t index = 0; index < plan.size(); ++index) {
    const Origin& origin = plan.origins[index];
    if (origin.binary == nullptr || named.contains(origin.found_at) ||
        archives.holds(origin.bytes.path)) {
      continue;
    }
    const Path folder = origin.found_at.parent_path();
    if (search.is_system_folder(folder) || archives.holds(origin.found_at) ||
        !is_user_path(folder, folders)) {
      taken.insert(index);
    }
  }
  return taken;
}

/// Says which files need the newest glibc, and whether the user's own files need less.
std::string newest_glibc_text(const Plan& plan, const std::set<std::size_t>& taken) {
  std::string newest;
  std::string newest_of_inputs;
  std::map<std::string, std::vector<std::string>> files_needing;
  for (std::size_t index = 0; index < plan.size(); ++index) {
    const File& file = plan.variant.files[index];
    const std::string needed = glibc_needed_by(file, plan.platform);
    files_needing[needed].push_back(file.name);
    if (version_numbers(needed) > version_numbers(newest)) {
      newest = needed;
    }
    if (!taken.contains(index) && version_numbers(needed) > version_numbers(newest_of_inputs)) {
      newest_of_inputs = needed;
    }
  }
  if (newest.empty()) {
    return "";
  }
  const bool is_raised = !newest_of_inputs.empty() && newest_of_inputs != newest;
  return detail("glibc", newest + " is needed by " + first_few(files_needing[newest]) +
                             (is_raised ? "; the inputs need only " + newest_of_inputs : ""));
}

std::string taken_text(const Plan& plan, const std::set<std::size_t>& taken) {
  std::map<std::string, std::set<std::string>> by_folder;
  for (const std::size_t index : taken) {
    const Path folder = plan.origins[index].found_at.parent_path().lexically_normal();
    by_folder[shown(folder)].insert(plan.variant.files[index].name);
  }
  std::string text;
  for (const auto& [folder, names] : by_folder) {
    text += detail("taken", "from this machine's " + folder + ": " +
                                printable(joined({names.begin(), names.end()})));
  }
  return text;
}

/// Returns a line for each thing that nbpack added unasked, with the number and size of its files.
std::string additions_text(const Plan& plan) {
  struct Cost {
    std::size_t files = 0;
    std::uint64_t bytes = 0;
  };
  std::map<std::string, Cost> costs;
  std::vector<std::string> relocated;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    if (!origin.addition.empty()) {
      ++costs[origin.addition].files;
      costs[origin.addition].bytes += origin.bytes.size;
    }
    if (!origin.relocations.empty()) {
      relocated.push_back(leaf_of(plan.variant.files[file].name));
    }
  }
  std::string text;
  if (plan.is_prefix_inferred || !relocated.empty()) {
    text = detail("prefix", shown(plan.prefix.folder) +
                                (relocated.empty() ? "" : ", moved in " + first_few(relocated)));
  }
  for (const auto& [name, cost] : costs) {
    text += detail("added", printable(name) + " (" + counted(cost.files, "file") + ", " +
                                size_text(cost.bytes) + "), named by " +
                                printable(plan.additions.at(name)));
  }
  return text;
}

}  // namespace

std::string provenance_text(const Plan& plan, const std::vector<Input>& inputs,
                            const Search& search, const OpenArchives& archives) {
  const std::set<std::size_t> taken = taken_binaries(plan, inputs, search, archives);
  return newest_glibc_text(plan, taken) + machine_requirements_text(plan) +
         taken_text(plan, taken) + additions_text(plan);
}

}  // namespace nb::pack
