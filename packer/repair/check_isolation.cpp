// Warns about what --isolate can break on Windows, and about what it cannot isolate on macOS.
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "binary/path_strings.hpp"
#include "format/platform.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

/// Counts the DLL names in a file's 8-bit and UTF-16 strings. The keys are in lower case.
std::map<std::string, std::size_t> dll_names_in(const Image& image) {
  using namespace std::string_view_literals;
  std::map<std::string, std::size_t> counts;
  for (const std::string_view ending :
       {".dll"sv, ".Dll"sv, ".DLL"sv, ".\0d\0l\0l\0"sv, ".\0D\0l\0l\0"sv, ".\0D\0L\0L\0"sv}) {
    for (const std::string& name : dll_names_ending_in(image, ending)) {
      ++counts[name.substr(name.rfind(' ') + 1)];
    }
  }
  return counts;
}

/// Warns if a file mentions a renamed DLL more often than its import table explains. LoadLibrary
/// and GetModuleHandle do not find that DLL by its old name.
void check_old_names(const Plan& plan, std::size_t file, const std::vector<bool>& renamed,
                     Diagnostics& diagnostics) {
  const Origin& origin = plan.origins[file];
  std::map<std::string, std::size_t> counts = dll_names_in(origin.bytes.open());
  for (const Import& import : origin.binary->imports) {
    counts[lower_case(import.name)] -= std::min<std::size_t>(counts[lower_case(import.name)], 1);
  }
  for (std::size_t other = 0; other < plan.size(); ++other) {
    if (other == file || !renamed[other]) {
      continue;
    }
    const std::string old_name = leaf_of(plan.variant.files[other].other_names.front());
    if (counts[lower_case(old_name)] > 0) {
      const std::string name = printable(old_name);
      diagnostics.warning(plan.about(file) + "may ask LoadLibrary for " + name +
                          ", which --isolate loads under another name" +
                          detail("fix", "leave that name with --keep " + name));
    }
  }
}

}  // namespace

void check_isolation(const Plan& plan, Diagnostics& diagnostics) {
  const std::vector<bool> renamed = files_to_rename(plan);
  std::vector<std::string> weak;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.origins[file].binary == nullptr) {
      continue;
    }
    const Binary& binary = *plan.origins[file].binary;
    if (is_windows(plan.platform) && binary.calls_dlopen) {
      check_old_names(plan, file, renamed, diagnostics);
    }
    if (binary.has_weak_definitions && plan.is_imported(file)) {
      weak.push_back(shown(plan.origins[file].found_at));
    }
  }
  if (!weak.empty()) {
    diagnostics.warning(
        joined(weak) + ": --isolate cannot keep weak definitions apart on macOS" +
        detail("risk", "two versions share their C++ inline functions, templates and statics") +
        detail("fix", "build with -fvisibility=hidden, or a namespace for each version"));
  }
}

}  // namespace nb::pack
