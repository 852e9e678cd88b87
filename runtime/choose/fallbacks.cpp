#include "choose/fallbacks.hpp"

#include <algorithm>
#include <set>

#include "base/names.hpp"
#include "base/text.hpp"
#include "choose/system_libraries.hpp"
#include "format/elf_names.hpp"

namespace nb {
namespace {

template <typename Item>
void add_all(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// Decides for each library of a variant whether the host's copy or ours is used, and then rewrites
/// the variant to say so.
class FallbackDecision {
 public:
  FallbackDecision(Variant& variant, SystemLibraries& system, const Log& log)
      : variant_(variant),
        system_(system),
        log_(log),
        uses_(variant.files.size()),
        copies_(uses_.size()) {
    for (std::size_t importer = 0; importer < uses_.size(); ++importer) {
      const File& file = variant.files[importer];
      for (const Need& need : file.needs) {
        uses_[need.file].push_back({importer, &need});
        has_programs_ = has_programs_ || file.kind == FileKind::data;
      }
    }
  }

  void apply() {
    std::vector<bool> must_be_ours(uses_.size());
    for (bool changed = true; changed;) {
      changed = false;
      for (std::size_t file = uses_.size(); file-- > 0;) {  // importers first
        copies_[file] = look_for(file);
        copies_[file].is_usable = copies_[file].is_usable && !must_be_ours[file];
      }
      // If our copy of a library runs beside the host's, the fallbacks that import it must be ours
      // too, and all is decided again. For example, the host's libstdc++ would throw exceptions
      // with the unwinder in the host's libgcc_s, while our libraries use the one in ours.
      for (std::size_t file = 0; file < uses_.size(); ++file) {
        for (const Use& use : runs_beside_host_copy(file) ? uses_[file] : std::vector<Use>()) {
          if (copies_[use.importer].is_usable &&
              !variant_.files[use.importer].private_name.empty()) {
            must_be_ours[use.importer] = changed = true;
          }
        }
      }
    }
    rewrite_variant();
  }

 private:
  struct Use {
    std::size_t importer;
    const Need* need;
  };

  /// Whether the host has a copy that is not usable, so that ours must run under its private name.
  [[nodiscard]] bool runs_beside_host_copy(std::size_t file) const {
    return !copies_[file].is_usable && !copies_[file].path.empty() &&
           !variant_.files[file].private_name.empty();
  }

  /// Looks for the host's copy of a fallback. It does the same for an ordinary dependency if the
  /// host supplies all of its importers, since the host's importers expect the host's copy.
  [[nodiscard]] HostCopy look_for(std::size_t index) const {
    const File& file = variant_.files[index];
    Terms terms;
    bool has_importer = false;
    for (const Use& use : uses_[index]) {
      if (!copies_[use.importer].is_usable) {
        has_importer = true;
        add_all(terms.versions, use.need->terms.versions);
        add_all(terms.symbols, use.need->terms.symbols);
      }
    }
    if (uses_[index].empty() || file.kind != FileKind::library ||
        (has_importer && !file.fallback) ||
        std::count(variant_.entries.begin(), variant_.entries.end(), index) > 0) {
      return {};
    }
    const std::string& import = uses_[index].front().need->import;
    const std::string name = is_private_name(import) ? leaf_of(file.name) : import;
    HostCopy copy = system_.copy_of(name, terms);
    copy.is_usable = copy.is_usable && (!has_programs_ || would_serve_a_program(name, terms));
    log_.debug(printable(name) + (copy.path.empty() ? " is not on this system"
                                  : copy.is_usable  ? " is the host's " + copy.path
                                                    : " is too old in " + copy.path));
    return copy;
  }

  void leave_to_host(std::size_t index) {
    File& file = variant_.files[index];
    file.host_path = copies_[index].path;
    file.content = {};
    file.needs.clear();
    file.system.clear();
  }

  /// Renames a file to its private name. Under its original name the host's libraries could find
  /// it, so that name remains only as an alias for our own API.
  void use_private_name(std::size_t index) {
    File& file = variant_.files[index];
    const std::string own = name_in(folder_of(file.name), file.private_name);
    std::set<std::string> others;
    for (const std::string& name : file.all_names()) {
      variant_.aliases.emplace(leaf_of(name), index);
      others.insert(name_in(folder_of(name), file.private_name));
    }
    others.erase(file.name = own);
    file.other_names = {others.begin(), others.end()};
    add_all(file.content.patches, file.patches);
  }

  /// Redirects each import of `file` to the host's copy, or to our copy's private name, as decided.
  void redirect_imports(File& file) const {
    for (Need& need : file.needs) {
      if (copies_[need.file].is_usable) {
        file.system.push_back({need.import, need.terms.versions, {}, false, false});
      } else if (runs_beside_host_copy(need.file)) {
        need.import = variant_.files[need.file].private_name;
        add_all(file.content.patches, need.terms.patches);
      }
    }
    std::erase_if(file.needs, [&](const Need& need) { return copies_[need.file].is_usable; });
  }

  void rewrite_variant() {
    for (std::size_t index = 0; index < variant_.files.size(); ++index) {
      File& file = variant_.files[index];
      redirect_imports(file);
      if (copies_[index].is_usable) {
        leave_to_host(index);
      } else if (runs_beside_host_copy(index)) {
        use_private_name(index);
      }
      if (!file.host_path.empty() || !file.content.patches.empty()) {
        file.elf.reset();  // The summary describes the packed bytes, and other bytes will load.
      }
    }
  }

  Variant& variant_;
  SystemLibraries& system_;
  const Log& log_;
  bool has_programs_ = false;           ///< A bundled program imports a bundled library.
  std::vector<std::vector<Use>> uses_;  ///< For each file, the imports of it.
  std::vector<HostCopy> copies_;
};

}  // namespace

void decide_fallbacks(Variant& variant, const std::vector<std::string>& search, const Log& log) {
  if (std::none_of(variant.files.begin(), variant.files.end(),
                   [](const File& file) { return file.fallback; })) {
    return;
  }
  // Search with an empty variant, so that no bundled file can satisfy the imports of a host's copy.
  Variant bare;
  bare.system_search = variant.system_search;
  SystemLibraries system(bare, search, {}, false);
  FallbackDecision(variant, system, log).apply();
}

}  // namespace nb
