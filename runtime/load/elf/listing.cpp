// Turns a lookup scope (see scope.hpp) into the DT_NEEDED entries and the run path of a stub. The
// stub is a generated library with no code, and one dlopen of it loads the whole scope.
#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "load/elf/steps.hpp"

namespace nb {
namespace {

/// The DT_RPATH for a stub, with $ORIGIN for the bundle's directory. The libraries that a stub
/// loads inherit its DT_RPATH, so they find one another by name without being edited. It has the
/// folders of the scope's bundled members, and those of the entries.
std::string run_path_for(const Variant& variant, const Scope& scope) {
  std::vector<std::string> folders;
  const auto add = [&](const std::string& folder) {
    const std::string path = name_in("$ORIGIN", folder);
    // A colon separates the folders of a run path, so a folder that has one cannot be listed.
    if (!contains(folder, ":") && std::count(folders.begin(), folders.end(), path) == 0) {
      folders.push_back(path);
    }
  };
  // The loader takes the first file with the right name. So the folders that hold an imported name
  // come first, in case another folder has a different file of that name.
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
  // Without a stub, the dependencies would inherit the DT_RPATH of the scope's root library. So its
  // folders are added too, if they lie inside the bundle's directory.
  const std::string own_folder = folder_of(variant.files[scope.front().file.value()].name);
  for (const std::string& path : split(scope.front().library->rpath(), ':')) {
    constexpr std::string_view origin = "$ORIGIN/";
    if (const auto folder = path.starts_with(origin)
                                ? name_along(own_folder, path.substr(origin.size()))
                                : std::nullopt) {
      add(*folder);
    }
  }
  return joined(folders, ":");
}

}  // namespace

os::Stub stub_for(const Variant& variant, const Scope& scope) {
  os::Stub stub;
  stub.run_path = run_path_for(variant, scope);
  std::vector<std::string> names;
  for (const Member& member : scope) {
    if (!member.listed.empty()) {
      stub.imports.push_back(member.listed);
    }
    std::copy_if(member.imported_as.begin(), member.imported_as.end(), std::back_inserter(names),
                 [&](const std::string& name) {
                   return name != member.library->soname() || !os::loader_is_glibc;
                 });
  }
  // The stub also imports each name by which a member is imported, except a SONAME on glibc, which
  // matches already. The importer's own search for that name could find a file outside the bundle.
  // The stub's search runs first and finds ours, and the loader reuses that result.
  stub.imports.insert(stub.imports.end(), names.begin(), names.end());
  return stub;
}

void list_by_private_names(const LoadContext& context, bool is_root_public, Scope& scope) {
  for (Member& member : scope) {
    if (!member.is_new_and_bundled() || context.copies[*member.file].other ||
        !context.variant.files[*member.file].has_private_name() ||
        !is_private_name(member.library->soname())) {
      continue;
    }
    const bool is_public = context.is_public(*member.file) || member.imported_by_system ||
                           (is_root_public && &member == &scope.front());
    if (context.variant.isolate || !is_public) {
      member.listed = member.library->soname();
    }
  }
}

}  // namespace nb
