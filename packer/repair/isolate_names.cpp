// --isolate: giving two versions of a library different names for their loader.
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "format/elf_names.hpp"
#include "format/platform.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

/// Covers a library's bytes and all that will be done to them.
std::string fingerprint(const Plan& plan, std::size_t file, Files& files) {
  const Edits& edits = plan.origins[file].edits;
  Sha256 hash;
  hash.add_field(files.sha256(plan.origins[file].bytes));
  hash.add_field(plan.variant.files[file].name);
  hash.add_field(joined(edits.run_paths) + (edits.clear_execstack ? " noexecstack" : "") +
                 (edits.strip ? " stripped" : ""));
  for (const auto* names : {&edits.add_needed, &edits.own_symbols, &edits.borrowed_symbols}) {
    hash.add_field(joined({names->begin(), names->end()}));
  }
  return to_hex(hash.finish());
}

void rename_import(Origin& origin, Need& need, const std::string& name) {
  Edits& edits = origin.edits;
  const auto replaced = std::find_if(edits.replace_needed.begin(), edits.replace_needed.end(),
                                     [&](const auto& pair) { return pair.second == need.import; });
  const std::vector<Import>& imports = origin.binary->imports;
  if (edits.add_needed.erase(need.import) > 0) {
    edits.add_needed.insert(name);
  } else if (replaced != edits.replace_needed.end()) {
    replaced->second = name;
  } else if (std::any_of(imports.begin(), imports.end(),
                         [&](const Import& import) { return import.name == need.import; })) {
    edits.replace_needed.emplace(need.import, name);
  }
  need.import = name;
}

/// A file under --keep keeps its name, and so must those that it imports.
std::vector<bool> files_to_rename(const Plan& plan, Diagnostics& diagnostics) {
  std::vector<bool> renamed(plan.size(), true);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.is_program(file) || plan.variant.files[file].fallback) {
      renamed[file] = false;
    }
    if (is_kept(plan, file)) {
      diagnostics.note(plan.about(file) +
                       "is under --keep, so --isolate leaves its name and those of its imports");
      renamed[file] = false;
      for (const Need& need : plan.variant.files[file].needs) {
        renamed[need.file] = false;
      }
    }
  }
  return renamed;
}

/// For each library, a name made from it and all that it needs. Empty for one that keeps its own.
std::vector<std::string> isolated_names(const Plan& plan, Files& files, Diagnostics& diagnostics) {
  const std::vector<bool> renamed = files_to_rename(plan, diagnostics);
  std::vector<std::string> fingerprints;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    fingerprints.push_back(fingerprint(plan, file, files));
  }
  std::vector<std::string> names;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Closure closure(plan.variant, {file});
    std::set<std::string> reached;
    for (const std::size_t member : closure.files()) {
      reached.insert(fingerprints[member]);
    }
    Sha256 hash;
    hash.add_field(fingerprints[file]);
    hash.add_field(joined({reached.begin(), reached.end()}));
    names.push_back(renamed[file] ? isolated_name(to_hex(hash.finish())) : "");
  }
  return names;
}

/// Windows knows a DLL by the name of its file, so that is what changes, and only for one that is
/// imported. The old name stays as a link. A host that scans the folder would see a plug-in twice.
std::string rename_dll(File& dll, const std::string& isolated, bool is_imported) {
  if (!is_imported || dll.kind == FileKind::plugin) {
    return "";
  }
  std::string stem = leaf_of(dll.name);
  stem = stem.substr(0, stem.rfind('.'));
  std::replace(stem.begin(), stem.end(), '.', '_');  // a forwarder's DLL can have no dot
  dll.other_names.insert(dll.other_names.begin(), dll.name);
  dll.name = name_in(folder_of(dll.name), stem + isolated.substr(isolated.rfind('-')) + ".dll");
  return leaf_of(dll.name);
}

/// An importer's run path may lead to any folder in which the library has a name.
void link_beside_each_name(File& library, const std::string& isolated) {
  std::set<std::string> links;
  for (const std::string& name : library.all_names()) {
    links.insert(name_in(folder_of(name), isolated));
  }
  library.other_names.insert(library.other_names.end(), links.begin(), links.end());
}

}  // namespace

void isolate_names(Plan& plan, Files& files, Diagnostics& diagnostics) {
  std::vector<std::string> names = isolated_names(plan, files, diagnostics);
  std::vector<bool> imported(plan.size());
  for (const File& file : plan.variant.files) {
    for (const Need& need : file.needs) {
      imported[need.file] = true;
    }
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    File& library = plan.variant.files[file];
    Origin& origin = plan.origins[file];
    if (names[file].empty()) {
      continue;
    }
    if (is_windows(plan.platform)) {
      names[file] = rename_dll(library, names[file], imported[file]);
    } else if (is_macos(plan.platform)) {  // its importers go by path, and need no name
      origin.edits.soname = origin.binary->own_name.empty() ? "" : "@rpath/" + names[file];
      names[file].clear();
    } else {
      origin.edits.soname = names[file];
      if (imported[file] || library.kind != FileKind::plugin) {
        link_beside_each_name(library, names[file]);
      }
    }
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (Need& need : plan.variant.files[file].needs) {
      if (!names[need.file].empty()) {
        rename_import(plan.origins[file], need, names[need.file]);
      }
    }
  }
}

}  // namespace nb::pack
