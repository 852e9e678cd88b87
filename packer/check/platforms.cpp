// check_platforms_agree: finds an entry that one platform lacks, as happens when its build has
// failed or was forgotten.
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "check/checks.hpp"

namespace nb::pack {
namespace {

/// Returns "z3" for each of libz3.so.4, libz3.4.dylib, libz3-4.dll and z3.dll.
std::string neutral_name(const std::string& name) {
  std::string stem = lower_case(leaf_of(name));
  stem = stem.substr(0, stem.find('.'));
  stem.erase(0, stem.starts_with("lib") ? 3 : 0);
  const std::size_t last = stem.find_last_not_of("0123456789");
  return last != std::string::npos && stem[last] == '-' ? stem.substr(0, last) : stem;
}

struct PlatformLibraries {
  std::set<std::string> all;
  std::map<std::string, const File*> entries;
  bool has_jni = false;
};

using LibrariesByPlatform = std::map<std::string, PlatformLibraries>;

LibrariesByPlatform libraries_by_platform(const std::vector<Plan>& plans) {
  LibrariesByPlatform platforms;
  for (const Plan& plan : plans) {
    PlatformLibraries& libraries = platforms[plan.platform];
    for (const File& file : plan.variant.files) {
      for (const std::string& name :
           file.kind == FileKind::data ? std::vector<std::string>() : file.all_names()) {
        libraries.all.insert(neutral_name(name));
      }
      libraries.has_jni = libraries.has_jni || file.jni;
    }
    for (const std::size_t entry : plan.variant.entries) {
      const File& file = plan.variant.files[entry];
      // Skip a library that nbpack added because another opens it by name. Other platforms' builds
      // may not need it.
      if (!plan.additions.contains(leaf_of(file.name))) {
        libraries.entries.emplace(neutral_name(file.name), &file);
      }
    }
  }
  return platforms;
}

/// Returns whether a platform has an entry that no other platform has. Such an entry may be a
/// common library under another name: foo-win64.dll may be the Windows build of libfoo.so.
bool has_entry_of_its_own(const PlatformLibraries& libraries,
                          const LibrariesByPlatform& platforms) {
  return std::ranges::any_of(libraries.entries, [&](const auto& entry) {
    return std::ranges::count_if(platforms, [&](const auto& platform) {
             return platform.second.all.contains(entry.first);
           }) == 1;
  });
}

}  // namespace

void check_platforms_agree(const std::vector<Plan>& plans, Diagnostics& diagnostics) {
  const LibrariesByPlatform platforms = libraries_by_platform(plans);
  std::map<std::string, std::vector<std::string>> platforms_with;
  for (const auto& [platform, libraries] : platforms) {
    for (const auto& entry : libraries.entries) {
      platforms_with[entry.first].push_back(platform);
    }
  }
  for (const auto& [platform, libraries] : platforms) {
    const bool may_be_renamed = has_entry_of_its_own(libraries, platforms);
    for (const auto& [name, others] : platforms_with) {
      const File& entry = *platforms.at(others.front()).entries.at(name);
      // The platform that is being checked does not count towards the majority.
      const bool most_have_it = 2 * others.size() > platforms.size() - 1;
      if (!libraries.all.contains(name) &&
          ((most_have_it && !may_be_renamed) || (entry.jni && !libraries.has_jni))) {
        diagnostics.warning(platform + " has no " + printable(leaf_of(entry.name)) +
                            ", which is an entry for " + first_few(others) +
                            detail("fix", "add its build for " + platform +
                                              ", or name the other platforms with --platform"));
      }
    }
  }
}

}  // namespace nb::pack
