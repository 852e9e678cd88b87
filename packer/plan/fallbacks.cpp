// A fallback is a bundled library that runs only if the host's copy is missing or too old. These
// passes choose the fallbacks, and record what the host's copy must offer.
#include <algorithm>
#include <unordered_set>

#include "binary/pe_file.hpp"
#include "format/platform.hpp"
#include "plan/passes.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

/// A DLL has no symbol versions, so we require the version of the linker that built our copy. The
/// runtime accepts a host's copy from that linker or a later one.
Terms windows_terms(const Origin& runtime) {
  const Block headers = pe::PeFile(runtime.bytes.open()).headers;
  return {{"MSVC_" + std::to_string(headers.get(pe::linker_major)) + '.' +
           std::to_string(headers.get(pe::linker_minor))},
          {},
          {}};
}

/// Lists the symbols and versions that `importer` uses from the fallback. `versions_suffice` omits
/// versioned symbols, since a compiler runtime that has a version has all the symbols in it.
Terms elf_terms(const Binary& importer, const std::string& name, const Binary& fallback,
                bool versions_suffice) {
  Terms terms;
  for (const Import& import : importer.imports) {
    if (import.name == name) {
      terms.versions = import.versions;
    }
  }
  std::unordered_set<std::string_view> offered;
  for (const ElfSymbol& symbol : fallback.elf->defined) {
    offered.insert(symbol.name);
  }
  for (const ElfSymbol& symbol : importer.elf->undefined) {
    const std::string& library = importer.elf->version_of(symbol).library;
    if (!symbol.weak && offered.contains(symbol.name) &&
        (library.empty() || (library == name && !versions_suffice))) {
      terms.symbols.push_back(symbol.name);
    }
  }
  std::sort(terms.versions.begin(), terms.versions.end());
  std::sort(terms.symbols.begin(), terms.symbols.end());
  return terms;
}

/// Returns whether the runtime should try the host's copy of this import before the bundled one.
bool prefers_host(const Plan& plan, const Need& need) {
  const Origin& origin = plan.origins[need.file];
  // Check the SONAME too, because conda's libgomp.so.1 is a symlink to LLVM's OpenMP runtime.
  const std::string& soname = origin.binary->own_name;
  const bool is_once =
      is_once_per_process(need.import, plan.platform) || is_once_per_process(soname, plan.platform);
  const bool has_imported_name = !is_linux(plan.platform) || soname == need.import;
  if (has_imported_name && is_compiler_runtime(need.import, plan.platform)) {
    return true;
  }
  const bool is_tied_to_host =
      is_graphics_or_sound_library(need.import, plan.platform) ||
      (origin.from_system && is_distribution_specific(need.import, plan.platform));
  return !plan.is_entry(need.file) && (is_once || (has_imported_name && is_tied_to_host));
}

}  // namespace

void mark_fallbacks(Plan& plan) {
  // On Windows, --isolate renames the Visual C++ runtime, so the bundled copy always runs. On
  // macOS, an import does not say where the host's copy would be.
  if ((plan.variant.isolate && is_windows(plan.platform)) || is_macos(plan.platform)) {
    return;
  }
  Variant& variant = plan.variant;
  for (const File& importer : variant.files) {
    for (const Need& need : importer.needs) {
      File& file = variant.files[need.file];
      if (file.kind == FileKind::library && prefers_host(plan, need)) {
        file.fallback = true;
        std::erase(variant.entries, need.file);
      }
    }
  }
}

void record_fallback_requirements(Plan& plan) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (Need& need : plan.variant.files[file].needs) {
      const Origin& origin = plan.origins[need.file];
      if (!plan.variant.files[need.file].fallback) {
        continue;
      }
      const bool is_runtime = is_compiler_runtime(need.import, plan.platform);
      if (is_linux(plan.platform)) {
        need.terms = elf_terms(*plan.origins[file].binary, need.import, *origin.binary,
                               is_runtime && !is_musl(plan.platform));
      } else if (is_runtime) {
        need.terms = windows_terms(origin);
      }
    }
  }
}

}  // namespace nb::pack
