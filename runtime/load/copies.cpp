#include "load/copies.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/names.hpp"
#include "base/text.hpp"
#include "directory/directory.hpp"
#include "format/elf_names.hpp"
#include "format/platform.hpp"
#include "format/symbol_versions.hpp"
#include "os/host.hpp"
#include "os/side_by_side.hpp"
#include "unpack/recheck.hpp"

namespace nb {
namespace {

enum class Comparison { is_ours, equal, different };

/// Compares a loaded library with a bundled file. It uses the file that is mapped, because the
/// library's path may now lead to a newer file, or to none. For example, a library that cannot be
/// unloaded outlives the directory of its closed bundle.
Comparison compare(const LoadContext& context, std::size_t file, const os::Library& loaded,
                   os::MappedFiles& mapped_files) {
  if (context.is_path_of(file, loaded.path())) {
    return Comparison::is_ours;
  }
  const File& ours = context.variant.files[file];
  const std::string own_path = context.path_of(file);
  const std::optional<std::string> mapped = mapped_files.file_of(loaded);
  const std::string stored = mapped.value_or(loaded.path());
  if (os::same_file(stored, own_path)) {
    return Comparison::is_ours;
  }
  const auto equal_if = [](bool is_equal) {
    return is_equal ? Comparison::equal : Comparison::different;
  };
  if (find_mismatches({{stored, &ours.content}}).empty()) {
    // If the OS cannot say which file is mapped, it may have been replaced, so check memory too.
    return equal_if(mapped || loaded.compare_image_with(own_path) != os::ImageMatch::different);
  }
  // We look for the file only after hashing it, because another thread may close its bundle and
  // remove it at any moment.
  if (os::kind_following_links(stored) == os::Kind::file) {
    return Comparison::different;
  }
  // Only the image in memory is left to compare, and a build ID must confirm a match. A private
  // name is derived from the content, so it is as good as a build ID.
  const os::ImageMatch enough =
      ours.has_private_name() ? os::ImageMatch::alike : os::ImageMatch::same;
  return equal_if(loaded.compare_image_with(own_path) >= enough);
}

/// The first symbol version or symbol in `terms` that `library` lacks. Empty if it has them all.
std::string first_lacking(const Terms& terms, const os::Library& library) {
  const std::vector<std::string> versions = lacking_versions(terms.versions, library.versions());
  if (!versions.empty()) {
    return versions.front();
  }
  for (const std::string& symbol : terms.symbols) {
    if (library.symbol(symbol) == nullptr) {
      return symbol;
    }
  }
  return "";
}

std::string clash_advice(const LoadContext& context) {
  if (context.file_store.overridden()) {
    return "fill the override's folder with nbpack extract -o, or load only one of the two";
  }
  return context.format < 3 ? "pack the bundle again with this release of nbpack"
                            : "pack the same build as the loaded one, or let nbpack edit it and "
                              "its importers; nbpack build says which files it leaves as they are";
}

/// Whether the library at `path` is in another bundle's directory, and would find different data or
/// plug-ins there than our copy finds in ours.
bool has_other_files_beside(const LoadContext& context, std::size_t file, const std::string& path) {
  std::string top = path;
  for (std::size_t parts = split(context.variant.files[file].name, '/').size(); parts > 0;
       --parts) {
    top = os::parent(top);
  }
  std::vector<Expected> expected;
  for (const File& each : context.variant.files) {
    if (each.kind != FileKind::library) {
      expected.push_back({os::join(top, each.name), &each.content});
    }
  }
  return !bundle_directory_of(path).empty() && !find_mismatches(expected).empty();
}

/// Whether a loaded library that is equal to `file` would also behave as ours does, so that it can
/// be shared. It must have the same dependencies, and the same data and plug-ins beside it. A
/// private name hashes those files too, so they are compared only for a library without one.
bool can_share(const LoadContext& context, std::size_t file, bool for_jvm) {
  const File& ours = context.variant.files[file];
  const os::Library& other = *context.copies[file].other;
  const std::vector<std::string> bound = os::bound_imports_of(other);
  const auto is_shared_too = [&](const Need& need) {
    const Copy& copy = context.copies[need.file];
    const auto is_another_copy = [&](const std::string& path) {
      return lower_case(os::file_name(path)) == lower_case(need.import) &&
             path != copy.other->path();
    };
    return copy.is_shared && std::none_of(bound.begin(), bound.end(), is_another_copy);
  };
  // The JVM refuses to load one JNI library into two class loaders.
  const bool is_for_one_class_loader = for_jvm && ours.jni && is_linux(os::platform());
  return !ours.overridden && !is_for_one_class_loader &&
         std::all_of(ours.needs.begin(), ours.needs.end(), is_shared_too) &&
         (ours.has_private_name() || !has_other_files_beside(context, file, other.path()));
}

/// Decides what to do when a different library is loaded under the name that `need` imports.
/// Returns true if that library can be used instead of ours, as the host's copy of a fallback can.
/// Returns false if ours can run beside it, which only Windows allows. Otherwise it throws
/// NB_CLASH.
bool accept_different_copy(const LoadContext& context, const Closure& closure, const Need& need,
                           const os::Library& other) {
  const File& ours = context.variant.files[need.file];
  const std::string name = printable(leaf_of(ours.name));
  const std::string where = both_paths(context, need.file, other.path()) +
                            detail("needed by", closure.chain_to(need.file));
  if (ours.fallback && !is_private_name(need.import)) {
    const std::string lacking = first_lacking(need.terms, other);
    if (lacking.empty()) {
      return true;
    }
    if (!is_windows(os::platform())) {
      throw Error(NB_CLASH, "the loaded " + name + " is too old, and a process can have only one" +
                                detail("it lacks", printable(lacking)) + where +
                                detail("fix",
                                       "upgrade the loaded one, or build the bundle's libraries "
                                       "against one that is as old"));
    }
  }
  if (!is_windows(os::platform())) {
    const bool is_bundled =
        !bundle_directory_of(other.path()).empty() || os::parent(other.path()) == os::memory_folder;
    throw Error(NB_CLASH, "a different " + name + " is already loaded, from " +
                              (is_bundled ? "another bundle" : "the host") + where +
                              detail("fix", ours.global && !is_private_name(need.import)
                                                ? "pack it without --global, or load only one"
                                                : clash_advice(context)));
  }
  return false;
}

/// Stops sharing each of the `equal` files that fails can_share(). That can disqualify the file's
/// importers in turn, so it repeats until nothing changes.
void stop_unsafe_sharing(LoadContext& context, const std::vector<std::size_t>& equal,
                         bool for_jvm) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const std::size_t file : equal) {
      if (context.copies[file].is_shared && !can_share(context, file, for_jvm)) {
        context.copies[file].is_shared = false;
        changed = true;
      }
    }
  }
}

}  // namespace

std::vector<Need> imports_resolved_by_name(const LoadContext& context, std::size_t root) {
  const Variant& variant = context.variant;
  const Closure closure(variant, {root});
  const auto is_new = [&](std::size_t file) { return context.copies[file].is_absent(); };
  const bool is_entry = std::count(variant.entries.begin(), variant.entries.end(), root) > 0;
  std::vector<Need> imports;
  for (std::size_t file = 0; file < variant.files.size(); ++file) {
    const File& importer = variant.files[file];
    // If another bundled library will import the root later, that import must resolve to the root,
    // so it is checked now. Bundled programs are ignored, since they run in their own processes. So
    // is a plug-in that imports an entry, since its clash must not stop the entry from loading.
    const bool imports_later =
        importer.kind == FileKind::library || (importer.kind == FileKind::plugin && !is_entry);
    for (const Need& need : importer.needs) {
      const bool counts = closure.contains(file)
                              ? is_new(file)
                              : imports_later && need.file == root && is_new(root);
      if (counts && !need.import.starts_with("@loader_path/")) {  // dyld resolves those by path.
        imports.push_back(need);
      }
    }
    // If the host has a global library of the same name, lookups would find the host's symbols
    // first. So a global library's original names are checked too.
    if (importer.global && closure.contains(file) && is_new(file)) {
      for (const std::string& name : variant.bare_names(importer)) {
        imports.push_back({name, file});
      }
    }
  }
  return imports;
}

void choose_copies(LoadContext& context, const Closure& closure, const std::vector<Need>& imports,
                   bool for_jvm) {
  os::MappedFiles mapped_files;
  std::set<std::string> asked;
  std::vector<std::size_t> equal;
  for (const Need& need : imports) {
    // Each name is looked up only once, unless it is a fallback's. Each importer of a fallback has
    // its own requirements, which must all be checked.
    const bool is_asked = !asked.insert(need.import).second && need.terms == Terms{};
    std::optional<os::Library> other =
        is_asked ? std::nullopt : os::Library::find_loaded(need.import);
    const Comparison comparison =
        other ? compare(context, need.file, *other, mapped_files) : Comparison::is_ours;
    if (comparison == Comparison::is_ours) {
      continue;
    }
    const bool is_usable =
        comparison == Comparison::equal || accept_different_copy(context, closure, need, *other);
    Copy& copy = context.copies[need.file];
    if (copy.is_absent()) {
      // A file can be imported under several names. One unusable copy rules out sharing it.
      copy.is_shared = is_usable && (copy.is_shared || !copy.other);
      if (comparison == Comparison::equal && !context.variant.files[need.file].fallback) {
        equal.push_back(need.file);
      }
    }
    if (!copy.other) {
      copy.import = need.import;
      copy.other = std::make_shared<os::Library>(std::move(*other));
    }
  }
  // On macOS an import by install name always gets the loaded library, so sharing cannot stop.
  if (!is_macos(os::platform())) {
    stop_unsafe_sharing(context, equal, for_jvm);
  }
}

void check_not_redirected(const LoadContext& context, std::size_t file, const os::Library& loaded) {
  os::MappedFiles mapped_files;
  if (compare(context, file, loaded, mapped_files) == Comparison::different) {
    throw Error(NB_CLASH,
                "the OS loaded a different " + printable(context.variant.files[file].name) +
                    " in place of the bundled one" + both_paths(context, file, loaded.path()) +
                    detail("fix",
                           "turn off what redirects the loader, such as "
                           "DYLD_LIBRARY_PATH, LD_AUDIT or, on musl, LD_LIBRARY_PATH"));
  }
}

std::string both_paths(const LoadContext& context, std::size_t file, const std::string& loaded) {
  return detail("loaded", loaded.empty() ? "the program itself" : printable(loaded)) +
         detail("bundled", printable(context.path_of(file)));
}

}  // namespace nb
