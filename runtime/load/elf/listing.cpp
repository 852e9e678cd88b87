#include "load/elf/listing.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"

namespace nb {

std::string run_path_for(const Variant& variant, const Scope& scope) {
  std::vector<std::string> folders;
  const auto add = [&](const std::string& folder) {
    const std::string path = name_in("$ORIGIN", folder);
    if (!contains(folder, ":") && std::count(folders.begin(), folders.end(), path) == 0) {
      folders.push_back(path);
    }
  };
  // What is imported comes first, since a file in another folder may have its name.
  for (const bool imported : {true, false}) {
    for (const Member& member : scope) {
      for (const std::string& name :
           member.file ? variant.files[*member.file].all_names() : std::vector<std::string>()) {
        const std::vector<std::string>& imports = member.imported_as;
        if (!imported || std::count(imports.begin(), imports.end(), leaf_of(name)) > 0) {
          add(folder_of(name));
        }
      }
    }
  }
  for (const std::size_t entry : variant.entries) {
    add(folder_of(variant.files[entry].name));
  }
  // The members would inherit the root's DT_RPATH. What leads out of the directory is not ours.
  const os::ElfImage& root = *scope.front().image;
  const std::string own_folder = folder_of(variant.files[scope.front().file.value()].name);
  for (const std::string& path : split(root.has_runpath() ? "" : root.run_path(), ':')) {
    constexpr std::string_view origin = "$ORIGIN/";
    if (const auto folder = path.starts_with(origin)
                                ? name_along(own_folder, path.substr(origin.size()))
                                : std::nullopt) {
      add(*folder);
    }
  }
  return joined(folders, ":");
}

os::Stub stub_for(const Variant& variant, const Scope& scope) {
  os::Stub stub;
  stub.run_path = run_path_for(variant, scope);
  std::vector<std::string> names;
  for (const Member& member : scope) {
    // musl knows a library by a name only if it has searched for it, and would load a second copy.
    const bool by_name = !os::loader_is_glibc && member.is_new && !member.imported_as.empty();
    stub.imports.push_back(by_name ? member.imported_as.front() : member.listed);
    for (const std::string& name : member.imported_as) {
      if (name != member.image->soname()) {
        names.push_back(name);
      }
    }
  }
  // An importer's own search could go anywhere. Ours comes first, and the loader remembers it.
  stub.imports.insert(stub.imports.end(), names.begin(), names.end());
  std::erase(stub.imports, "");
  return stub;
}

void add_names_for_plugins(const Variant& variant, const Scope& scope, os::Stub& stub) {
  std::vector<const Member*> members(variant.files.size());
  for (const Member& member : scope) {
    if (member.file) {
      members[*member.file] = &member;
    }
  }
  for (std::size_t importer = 0; importer < members.size(); ++importer) {
    for (const Need& need : variant.files[importer].needs) {
      const Member* member = members[need.file];
      if (members[importer] == nullptr && member != nullptr && member->is_new &&
          variant.files[importer].kind != FileKind::data &&
          need.import != member->image->soname() &&
          variant.library_named(need.import) == need.file &&
          !os::Library::find_loaded(need.import)) {
        stub.imports.push_back(need.import);
      }
    }
  }
}

Scope in_quick_order(Scope scope, const Variant& variant, const Shortcut& shortcut) {
  const std::size_t file_count = variant.files.size();
  std::vector<std::size_t> ranks(file_count, file_count + 1);
  for (std::size_t place = 0; place < shortcut.order.size(); ++place) {
    ranks[shortcut.order[place]] = std::min(place + 1, file_count);
  }
  // The host's copy of a fallback takes the place of ours.
  std::map<std::string, std::size_t> hosted;
  for (std::size_t file = 0; file < file_count; ++file) {
    if (!variant.files[file].host_path.empty()) {
      for (const std::string& name : variant.files[file].all_names()) {
        hosted.emplace(leaf_of(name), ranks[file]);
      }
    }
  }
  const auto rank = [&](const Member& member) {
    if (member.file) {
      return ranks[*member.file];
    }
    if (const auto found = hosted.find(member.listed); found != hosted.end()) {
      return found->second;
    }
    return member.listed.starts_with("libc.so") ? file_count + 2 : 0;
  };
  std::stable_sort(scope.begin() + 1, scope.end(),
                   [&](const Member& a, const Member& b) { return rank(a) < rank(b); });
  return scope;
}

}  // namespace nb
