// Plans the edits to ELF files that the user asks for with a flag.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "edit/editors.hpp"
#include "repair/repair.hpp"

namespace nb::pack {

void clear_execstacks(Plan& plan, Diagnostics& diagnostics) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    if (origin.binary->elf->executable_stack && !origin.is_kept()) {
      origin.edits.clear_execstack = true;
      diagnostics.note(plan.about(file) + "asks for an executable stack" +
                       detail("repaired", "it no longer does, in the bundle's copy"));
    }
  }
}

void plan_stripping(Plan& plan, bool strip, Diagnostics& diagnostics) {
  std::vector<std::pair<std::uint64_t, std::size_t>> savings;
  std::uint64_t total = 0;
  std::uint64_t saved = 0;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    total += origin.bytes.size;
    try {
      const std::uint64_t bytes = origin.is_kept() ? 0 : elf::debug_bytes(origin.bytes.open());
      origin.edits.strip = strip && bytes > 0;
      savings.emplace_back(bytes, file);
      saved += bytes;
    } catch (const Malformed& problem) {
      if (strip) {
        diagnostics.note(plan.about(file) + "is not stripped: " + problem.what());
      }
    }
  }
  // Suggest --strip only if it saves more than 1 MB, and more than a fifth of the total size.
  if (!strip && saved > std::max<std::uint64_t>(1'000'000, total / 5)) {
    const auto [most, file] = *std::ranges::max_element(savings);
    diagnostics.note(plan.about(file) + "has " + size_text(most) + " of debug information" +
                     detail("fix", "--strip would take " + size_text(saved) +
                                       " off the libraries' " + size_text(total)));
  }
}

}  // namespace nb::pack
