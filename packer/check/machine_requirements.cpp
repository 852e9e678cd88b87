#include "check/machine_requirements.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/platform.hpp"
#include "inputs/inputs.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

constexpr std::uint64_t largest_page = 65536;

/// Returns "2.34" for "GLIBC_2.34", and "" for a symbol version that names no glibc release.
std::string glibc_release_of(const std::string& version) {
  // A library with packed relocations needs this version, which has no number in its name.
  if (version == "GLIBC_ABI_DT_RELR") {
    return "2.36";
  }
  return version.starts_with("GLIBC_2") ? version.substr(version.find('_') + 1) : "";
}

/// Compares versions by number, so that 2.17.0 equals 2.17.
bool is_later(const std::string& release, const std::string& other) {
  std::vector<unsigned> first = version_numbers(release);
  std::vector<unsigned> second = version_numbers(other);
  first.resize(3);
  second.resize(3);
  return first > second;
}

std::string too_new_text(const Plan& plan, std::size_t file, const std::string& needed,
                         const std::string& allowed) {
  const ElfFacts& facts = *plan.origins[file].binary->elf;
  std::set<std::string> symbols;
  // Defined symbols count too: a copy relocation makes a program define a libc variable.
  for (const std::vector<ElfSymbol>* list : {&facts.undefined, &facts.defined}) {
    for (const ElfSymbol& symbol : *list) {
      const SymbolVersion& version = facts.version_of(symbol);
      if (is_later(glibc_release_of(version.name), allowed) &&
          provider_of(version.library, plan.platform) == Provider::libc) {
        symbols.insert(symbol.name + '@' + version.name);
      }
    }
  }
  return plan.about(file) + "needs glibc " + needed + ", and --glibc allows only " + allowed +
         (symbols.empty()
              ? detail("because", "it has packed relocations (GLIBC_ABI_DT_RELR)")
              : detail("symbols", printable(joined({symbols.begin(), symbols.end()})))) +
         detail("fix", plan.origins[file].from_system
                           ? "take it from an older system with --sysroot or -L, or leave it out "
                             "with --system"
                           : "build it against glibc " + allowed);
}

/// Rates how much a file demands of a machine. 0 means nothing, and higher means more.
using Demand = std::uint64_t (*)(const ElfFacts& facts, const std::string& platform);

std::uint64_t cpu_demand(const ElfFacts& facts, const std::string& /*platform*/) {
  return facts.isa_level > 1 ? facts.isa_level : 0;
}

/// Kernels for these CPUs can have pages of up to 64 kB, and a library loads only if its segments
/// are aligned to the page size. A smaller alignment therefore rules out more machines.
std::uint64_t page_demand(const ElfFacts& facts, const std::string& platform) {
  const std::string_view cpu = architecture_of(platform);
  const bool pages_vary = cpu == "arm64" || cpu.starts_with("ppc64") || cpu == "loongarch64";
  return pages_vary && facts.alignment != 0 ? largest_page - std::min(facts.alignment, largest_page)
                                            : 0;
}

std::uint64_t demand_of(const Plan& plan, std::size_t file, Demand demand) {
  const Binary* binary = plan.origins[file].binary;
  return binary != nullptr && binary->elf ? demand(*binary->elf, plan.platform) : 0;
}

/// Returns the lowest demand among the entries, where each entry includes its dependencies.
/// Fallbacks do not count, because the host's copy may replace them.
std::uint64_t demand_of_every_entry(const Plan& plan, Demand demand) {
  const Variant& variant = plan.variant;
  std::vector<std::uint64_t> with_needs(plan.size());
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (!variant.files[file].fallback) {
      with_needs[file] = demand_of(plan, file, demand);
      for (const Need& need : variant.files[file].needs) {
        with_needs[file] = std::max(with_needs[file], with_needs[need.file]);
      }
    }
  }
  const auto least = std::ranges::min_element(
      variant.entries, [&](std::size_t a, std::size_t b) { return with_needs[a] < with_needs[b]; });
  return least == variant.entries.end() ? 0 : with_needs[*least];
}

struct Highest {
  std::uint64_t demand = 0;
  std::vector<std::string> files;
};

Highest highest(const Plan& plan, Demand demand) {
  Highest found;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const std::uint64_t own = demand_of(plan, file, demand);
    if (own > found.demand) {
      found = {own, {}};
    }
    if (own == found.demand && own != 0) {
      found.files.push_back(plan.variant.files[file].name);
    }
  }
  return found;
}

std::string level_name(std::uint64_t level) { return "x86-64-v" + std::to_string(level); }

}  // namespace

std::string glibc_needed_by(const File& file, const std::string& platform) {
  std::string newest;
  for (const SystemNeed& need : file.system) {
    for (const std::string& version : need.versions) {
      if (is_later(glibc_release_of(version), newest) &&
          provider_of(need.name, platform) == Provider::libc) {
        newest = glibc_release_of(version);
      }
    }
  }
  return newest;
}

void check_glibc(const Plan& plan, const std::string& allowed, Diagnostics& diagnostics) {
  for (std::size_t file = 0; file < plan.size() && !allowed.empty(); ++file) {
    const std::string needed = glibc_needed_by(plan.variant.files[file], plan.platform);
    if (is_later(needed, allowed)) {
      diagnostics.error(too_new_text(plan, file, needed, allowed));
    }
  }
}

void add_machine_requirements(Plan& plan) {
  Requirements& requirements = plan.variant.requirements;
  if (const std::uint64_t level = demand_of_every_entry(plan, cpu_demand); level != 0) {
    require_cpu_level(level_name(level), requirements);
  }
  if (const std::uint64_t demand = demand_of_every_entry(plan, page_demand); demand != 0) {
    requirements.page_size = largest_page - demand;
  }
}

std::string machine_requirements_text(const Plan& plan) {
  std::string text;
  if (const Highest cpu = highest(plan, cpu_demand); cpu.demand != 0) {
    text += detail("cpu", level_name(cpu.demand) + " is needed by " + first_few(cpu.files));
  }
  if (const Highest page = highest(plan, page_demand); page.demand != 0) {
    text += detail("pages", "at most " + std::to_string((largest_page - page.demand) / 1024) +
                                " kB, for the alignment of " + first_few(page.files));
  }
  return text;
}

}  // namespace nb::pack
