#include "plan/provenance.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plan/policy.hpp"

namespace nb::pack {
namespace {

/// Tells the user's own libraries from those that happened to be on the build machine.
class OwnPlaces {
 public:
  OwnPlaces(const Plan& plan, const std::vector<Input>& inputs, const Search& search,
            const OpenArchives& archives)
      : search_(search), archives_(archives) {
    for (const Input& input : inputs) {
      inputs_.insert(input.path);
      folders_.insert(input.path.parent_path());
    }
    inputs_.insert(plan.contents.programs.begin(), plan.contents.programs.end());
    for (const auto* list : {&plan.contents.library_path, &plan.contents.data}) {
      folders_.insert(list->begin(), list->end());
    }
    if (!plan.contents.prefix.empty()) {
      folders_.insert(plan.contents.prefix);
    }
    for (const Path& folder : std::set(folders_)) {
      folders_.insert(real_place(folder / "."));
    }
  }

  /// A path that starts in one of the user's folders is theirs, even with a ".." further on.
  bool has(const Origin& origin) {
    if (inputs_.contains(origin.found_at) || archives_.holds(origin.bytes.path)) {
      return true;
    }
    const auto [known, is_new] = answers_.emplace(origin.found_at.parent_path(), false);
    if (is_new && !search_.is_systems(known->first) && !archives_.holds(origin.found_at)) {
      known->second = known->first.is_relative() && !known->first.has_root_directory();
      for (Path place = known->first; place.has_relative_path(); place = place.parent_path()) {
        known->second = known->second || folders_.contains(place) || folders_.contains(place / "");
      }
    }
    return known->second;
  }

 private:
  const Search& search_;
  const OpenArchives& archives_;
  std::set<Path> inputs_;
  std::set<Path> folders_;
  std::map<Path, bool> answers_;
};

/// Empty if it asks for none.
std::string glibc_needed_by(const File& file, const std::string& platform) {
  std::string newest;
  for (const SystemNeed& need : file.system) {
    if (need.versions.empty() || provider_of(need.name, platform) != Provider::libc) {
      continue;
    }
    for (const std::string& version : need.versions) {
      // A library with packed relocations asks for them by a name in place of a number.
      const std::string number =
          version == "GLIBC_ABI_DT_RELR" ? "2.36" : version.substr(version.find('_') + 1);
      if (version.starts_with("GLIBC_") && version_numbers(number) > version_numbers(newest)) {
        newest = number;
      }
    }
  }
  return newest;
}

struct GlibcFloor {
  std::string version;
  std::vector<std::string> files;

  void add(const std::string& needed, const std::string& file) {
    if (version_numbers(needed) > version_numbers(version)) {
      *this = {needed, {}};
    }
    if (needed == version) {
      files.push_back(file);
    }
  }
};

}  // namespace

std::string provenance_text(const Plan& plan, const std::vector<Input>& inputs,
                            const Search& search, const OpenArchives& archives) {
  OwnPlaces own(plan, inputs, search, archives);
  std::map<std::string, std::set<std::string>> taken;
  GlibcFloor floor;
  GlibcFloor own_floor;
  for (std::size_t index = 0; index < plan.size(); ++index) {
    const Origin& origin = plan.origins[index];
    const File& file = plan.variant.files[index];
    if (origin.binary == nullptr) {
      continue;
    }
    const std::string needed = glibc_needed_by(file, plan.platform);
    floor.add(needed, file.name);
    if (own.has(origin)) {
      own_floor.add(needed, file.name);
    } else {
      taken[shown(origin.found_at.parent_path().lexically_normal())].insert(file.name);
    }
  }
  std::string text;
  if (!floor.version.empty()) {
    const bool is_raised = !own_floor.version.empty() && own_floor.version != floor.version;
    text = detail("glibc", floor.version + " is needed by " + first_few(floor.files) +
                               (is_raised ? "; the inputs need only " + own_floor.version : ""));
  }
  for (const auto& [folder, names] : taken) {
    text += detail("taken", "from this machine's " + folder + ": " +
                                printable(joined({names.begin(), names.end()})));
  }
  return text;
}

}  // namespace nb::pack
