#include "write/elf_summaries.hpp"

#include <algorithm>
#include <set>

#include "base/elf_symbols.hpp"
#include "base/text.hpp"
#include "binary/elf_file.hpp"
#include "format/elf_names.hpp"

namespace nb::pack {
namespace {

/// The runtime reads and hashes the whole manifest at every start. A summary beyond these sizes
/// would cost it more time than reading the same facts from the library.
constexpr std::size_t most_summarized_symbols = 1024;
constexpr std::size_t most_lookup_bytes = 2048;

/// Returns false for the libraries that a summary cannot describe: those that need an executable
/// stack, and ELF filters (DT_FILTER or DT_AUXILIARY).
bool is_ordinary(const Image& image) {
  elf::ElfFile file(image);
  file.read_dynamic();
  const elf::Segment* stack = file.segment(elf::pt_gnu_stack);
  // A file with no PT_GNU_STACK is treated as one that needs an executable stack.
  return stack != nullptr && (stack->flags & elf::pf_x) == 0 &&
         std::none_of(file.tags.begin(), file.tags.end(), [](const elf::Tag& tag) {
           return tag.is_import() && tag.name != elf::dt_needed;
         });
}

/// See ElfSummary::lookups. Returns nothing if the list is too long to be worth recording.
std::optional<std::vector<std::string>> lookups_in(const Binary& binary, const File& file) {
  std::set<std::string> system_versions;
  for (const Import& import : binary.imports) {
    if (std::any_of(file.system.begin(), file.system.end(),
                    [&](const SystemNeed& need) { return need.name == import.name; })) {
      system_versions.insert(import.versions.begin(), import.versions.end());
    }
  }
  std::vector<std::string> names;
  for (const std::vector<ElfSymbol>* symbols : {&binary.elf->defined, &binary.elf->undefined}) {
    for (const ElfSymbol& symbol : *symbols) {
      const bool has_system_version = system_versions.contains(binary.elf->version_of(symbol).name);
      if (symbol.use != Use::none && !is_linker_made(symbol.name) &&
          !takes_from_system(symbol.name, has_system_version)) {
        names.push_back(symbol.name);
      }
    }
  }
  return joined(names).size() <= most_lookup_bytes ? std::optional(names) : std::nullopt;
}

ElfSummary summary_of(const Binary& binary) {
  ElfSummary summary;
  summary.soname = binary.own_name;
  for (const Import& import : binary.imports) {
    summary.imports.push_back(import.name);
  }
  summary.rpath = binary.elf->inheritable_run_paths ? joined(binary.run_paths, ":") : "";
  summary.calls_dlopen = binary.calls_dlopen;
  for (const ElfSymbol& symbol : binary.elf->defined) {
    if (!is_linker_made(symbol.name)) {
      summary.symbol_hashes.push_back(symbol_hash(symbol.name));
    }
  }
  for (const ElfSymbol& symbol : binary.elf->undefined) {
    if (symbol.weak) {
      summary.weak_import_hashes.push_back(symbol_hash(symbol.name));
    }
  }
  return summary;
}

/// Returns, for each file, whether to record ElfSummary::lookups. The runtime uses that list to
/// decide whether a library can load without a stub, which a dependency never does. If a library
/// imports a fallback, which of its symbols come from the system is not known until run time.
std::vector<bool> files_with_lookups(const Variant& variant) {
  std::vector<bool> wanted(variant.files.size(), true);
  for (std::size_t file = 0; file < wanted.size(); ++file) {
    for (const Need& need : variant.files[file].needs) {
      wanted[need.file] = wanted[need.file] && variant.files[file].kind != FileKind::library;
      wanted[file] = wanted[file] && !variant.files[need.file].fallback;
    }
  }
  return wanted;
}

}  // namespace

void summarize_elf_libraries(Plan& plan) {
  const std::vector<bool> with_lookups = files_with_lookups(plan.variant);
  for (std::size_t index = 0; index < plan.size(); ++index) {
    File& file = plan.variant.files[index];
    const Origin& origin = plan.origins[index];
    // An on-demand file gets no summary, because it must cost nothing until it is used. Neither
    // does a relocated file, because unpacking may rewrite its run path.
    if (origin.binary == nullptr || !origin.binary->elf || file.kind == FileKind::data ||
        file.on_demand || !origin.relocations.empty() ||
        origin.binary->elf->defined.size() > most_summarized_symbols) {
      continue;
    }
    const Image image = origin.bytes.open();
    const ParsedFile reading = read_image(image);
    if (reading.binaries.size() == 1 && is_ordinary(image)) {
      file.elf = summary_of(reading.binaries.front());
      if (with_lookups[index]) {
        file.elf->lookups = lookups_in(reading.binaries.front(), file);
      }
    }
  }
}

}  // namespace nb::pack
