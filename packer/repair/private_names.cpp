// Gives libraries private names. Each name contains a hash of everything that determines the
// library's behaviour. The OS loader then cannot confuse a renamed library with a host library that
// has the original name.
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "binary/path_strings.hpp"
#include "format/elf_names.hpp"
#include "format/platform.hpp"
#include "plan/order.hpp"
#include "repair/repair.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

std::string hash_of(const std::vector<std::string>& fields) {
  Sha256 hash;
  for (const std::string& field : fields) {
    hash.add_field(field);
  }
  return to_hex(hash.finish());
}

std::string as_list(const std::set<std::string>& names) {
  return joined({names.begin(), names.end()});
}

/// Hashes a file's bytes, its name, and its planned edits other than new names and signing.
std::string fingerprint(const Plan& plan, std::size_t file, FileCache& files) {
  const Edits& edits = plan.origins[file].edits;
  return hash_of({files.sha256(plan.origins[file].bytes), plan.variant.files[file].name,
                  joined(edits.run_paths) + (edits.clear_execstack ? " noexecstack" : "") +
                      (edits.strip ? " stripped" : "") +
                      (plan.variant.files[file].overridden ? " overridden" : ""),
                  as_list(edits.add_needed),
                  as_list(edits.own_symbols) + as_list(edits.unversioned_symbols),
                  as_list(edits.borrowed_symbols)});
}

/// Returns the libraries and plug-ins that an ELF file may open with dlopen. They are those whose
/// names occur in its strings. Since it may also build a name at run time, they include every entry
/// that does not depend on it.
std::vector<std::size_t> opened_by(const Plan& plan, std::size_t file,
                                   const std::vector<Closure>& entries) {
  const Origin& origin = plan.origins[file];
  std::vector<std::size_t> opened;
  if (origin.binary == nullptr || !origin.binary->elf || !origin.binary->calls_dlopen) {
    return opened;
  }
  for (const std::string& name : library_name_strings(origin.bytes, *origin.binary)) {
    if (const std::optional<std::size_t> sibling = plan.variant.library_named(name)) {
      opened.push_back(*sibling);
    }
  }
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    if (!entries[entry].contains(file)) {
      opened.push_back(plan.variant.entries[entry]);
    }
  }
  return opened;
}

/// Returns each library's hash. It covers the fingerprints of the library, of everything that it
/// needs or may open, and of the bundle's data and plug-ins. Two bundles in one process share a
/// library only if this hash is equal.
std::vector<std::string> identity_hashes(const Plan& plan, const std::vector<bool>& renamed,
                                         FileCache& files) {
  std::vector<Closure> entries;
  for (const std::size_t entry : plan.variant.entries) {
    entries.emplace_back(plan.variant, std::vector{entry});
  }
  Variant reachable = plan.variant;
  std::vector<std::string> fingerprints;
  std::set<std::string> other_files;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    // Renaming a file changes the bytes of its importers, so it must change their hashes too.
    fingerprints.push_back(fingerprint(plan, file, files) + (renamed[file] ? "" : " as it is"));
    if (reachable.files[file].kind != FileKind::library) {
      other_files.insert(fingerprints.back());
    }
    for (const std::size_t opened : opened_by(plan, file, entries)) {
      reachable.files[file].needs.push_back({"", opened});
    }
  }
  const std::string common = hash_of({"", as_list(other_files)});
  // The libraries of an import cycle share one hash. It covers the hashes of their dependencies,
  // which come earlier in load order.
  std::vector<std::string> cycle_hashes(plan.size());
  std::vector<std::string> hashes(plan.size());
  for (const std::vector<std::size_t>& cycle : dependency_components(reachable)) {
    std::set<std::string> parts;
    for (const std::size_t file : cycle) {
      parts.insert(fingerprints[file]);
      for (const Need& need : reachable.files[file].needs) {
        parts.insert(cycle_hashes[need.file]);
      }
    }
    const std::string all = hash_of({common, as_list(parts)});
    for (const std::size_t file : cycle) {
      cycle_hashes[file] = all;
      hashes[file] = hash_of({all, fingerprints[file]});
    }
  }
  return hashes;
}

/// Changes an import to `name`. The import may be in the file already, or an earlier repair may
/// have added or replaced it.
void rename_import(Origin& origin, Need& need, const std::string& name) {
  Edits& edits = origin.edits;
  if (edits.add_needed.erase(need.import) > 0) {
    edits.add_needed.insert(name);
  }
  for (auto& [import, replacement] : edits.replace_needed) {
    replacement = replacement == need.import ? name : replacement;
  }
  if (std::ranges::count(origin.binary->imports, need.import, &Import::name) > 0) {
    edits.replace_needed.emplace(need.import, name);
  }
  need.import = name;
}

/// Renames the file, since Windows identifies a DLL by its file name. The old name becomes a link.
std::string rename_dll(File& dll, const std::string& hash) {
  std::string stem = leaf_of(dll.name);
  stem = stem.substr(0, stem.rfind('.'));
  // An export forwarder is written as "dll.symbol", so the DLL's stem must not contain a dot.
  std::replace(stem.begin(), stem.end(), '.', '_');
  dll.other_names.insert(dll.other_names.begin(), dll.name);
  dll.name = name_in(folder_of(dll.name), stem + '-' + hash.substr(0, 16) + ".dll");
  return leaf_of(dll.name);
}

/// Gives a dylib a private install name. Bundled importers use paths, so the new name only has to
/// stop the host's imports from matching it.
void rename_dylib(const Plan& plan, Origin& origin, const std::string& hash) {
  Origin trial = origin;
  trial.edits.soname = "@rpath/.nb-" + hash.substr(0, 16);
  if (!origin.binary->own_name.empty() &&
      (plan.variant.isolate || can_edit_without_loss(plan, trial))) {
    origin = trial;
  }
}

/// Adds a link with the private name to each folder in which the library has a name, since an
/// importer's run path may lead to any of them.
void link_beside_each_name(File& library, const std::string& private_name) {
  std::set<std::string> links;
  for (const std::string& name : library.all_names()) {
    links.insert(name_in(folder_of(name), private_name));
  }
  library.other_names.insert(library.other_names.end(), links.begin(), links.end());
}

/// A program runs in its own process, where the original names do no harm. On Windows the files
/// themselves are renamed, so there a program's imports change too.
bool imports_private_names(const Plan& plan, std::size_t file) {
  return !plan.is_program(file) || is_windows(plan.platform);
}

/// Returns, for each file, whether it has an importer that would use its private name.
std::vector<bool> imported_files(const Plan& plan) {
  std::vector<bool> imported(plan.size());
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const Need& need : plan.variant.files[file].needs) {
      imported[need.file] = imported[need.file] || imports_private_names(plan, file);
    }
  }
  return imported;
}

bool wants_private_name(const Plan& plan, std::size_t index, bool is_imported) {
  const File& file = plan.variant.files[index];
  if (file.kind == FileKind::data || file.fallback || plan.origins[index].is_kept()) {
    return false;
  }
  if (is_windows(plan.platform)) {
    // A host that scans the folder would see a renamed plug-in twice.
    return plan.variant.isolate && is_imported && file.kind != FileKind::plugin;
  }
  if (plan.variant.isolate) {
    return true;
  }
  // A dylib has only one install name, so it keeps the original if the host may ask for it.
  const bool is_public = file.kind == FileKind::plugin || file.global || plan.is_entry(index);
  return (is_macos(plan.platform) ? !is_public : is_imported) &&
         !is_once_per_process(leaf_of(file.name), plan.platform);
}

bool ends_in_private_name(const std::string& name) { return is_private_name(leaf_of(name)); }

/// Drops the private names that an input got in an earlier packing, if nothing imports them now.
void drop_obsolete_names(Plan& plan, const std::vector<std::string>& new_names) {
  std::set<std::string> in_use(new_names.begin(), new_names.end());
  for (const File& file : plan.variant.files) {
    for (const Need& need : file.needs) {
      in_use.insert(leaf_of(need.import));
    }
  }
  for (File& file : plan.variant.files) {
    std::erase_if(file.other_names, [&](const std::string& name) {
      return ends_in_private_name(name) && !in_use.contains(leaf_of(name));
    });
  }
}

/// Prints a note for each kept (uneditable) file that prevents a library's private name.
void note_kept_files(const Plan& plan, const std::vector<bool>& imported,
                     Diagnostics& diagnostics) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    const bool has_imports_or_importers = imported[file] || !plan.variant.files[file].needs.empty();
    if (origin.is_kept() &&
        (plan.variant.isolate || (has_imports_or_importers && !is_windows(plan.platform)))) {
      diagnostics.note(plan.about(file) + origin.why_kept +
                       ", so it and its imports get no private names");
    }
  }
}

}  // namespace

void restore_public_names(Plan& plan) {
  for (std::size_t index = 0; index < plan.size(); ++index) {
    File& file = plan.variant.files[index];
    std::vector<std::string>& others = file.other_names;
    const std::string real_name = text_of(plan.origins[index].bytes.path.filename());
    auto best = std::ranges::find(others, real_name, leaf_of);
    if (best == others.end()) {
      best = std::ranges::find_if_not(others, ends_in_private_name);
    }
    if (ends_in_private_name(file.name) && best != others.end()) {
      std::swap(file.name, *best);
    }
  }
}

std::vector<bool> files_to_rename(const Plan& plan) {
  const std::vector<bool> imported = imported_files(plan);
  std::vector<bool> renamed(plan.size());
  for (std::size_t file = 0; file < plan.size(); ++file) {
    renamed[file] = wants_private_name(plan, file, imported[file]);
  }
  // A library keeps its name if the new one cannot be written into all of its importers.
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const Need& need : plan.variant.files[file].needs) {
      const bool keeps_old_import = is_macos(plan.platform)
                                        ? !need.import.starts_with("@loader_path/")
                                        : plan.origins[file].is_kept();
      renamed[need.file] =
          renamed[need.file] && !(keeps_old_import && imports_private_names(plan, file));
    }
  }
  return renamed;
}

void give_private_names(Plan& plan, FileCache& files, Diagnostics& diagnostics) {
  const std::vector<bool> renamed = files_to_rename(plan);
  const std::vector<bool> imported = imported_files(plan);
  note_kept_files(plan, imported, diagnostics);
  if (std::count(renamed.begin(), renamed.end(), true) == 0) {
    return;
  }
  const std::vector<std::string> hashes = identity_hashes(plan, renamed, files);
  std::vector<std::string> names(plan.size());
  for (std::size_t file = 0; file < plan.size(); ++file) {
    File& library = plan.variant.files[file];
    if (!renamed[file]) {
      continue;
    }
    if (is_windows(plan.platform)) {
      names[file] = rename_dll(library, hashes[file]);
    } else if (is_macos(plan.platform)) {
      rename_dylib(plan, plan.origins[file], hashes[file]);
    } else {
      names[file] = private_name_for(leaf_of(library.name), hashes[file]);
      plan.origins[file].edits.soname = names[file];
      if (imported[file] || library.kind != FileKind::plugin) {
        link_beside_each_name(library, names[file]);
      }
    }
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (Need& need : plan.variant.files[file].needs) {
      if (!names[need.file].empty() && imports_private_names(plan, file)) {
        rename_import(plan.origins[file], need, names[need.file]);
      }
    }
  }
  drop_obsolete_names(plan, names);
}

}  // namespace nb::pack
