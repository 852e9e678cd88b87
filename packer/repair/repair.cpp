// What the deciding passes share.
#include "repair/repair.hpp"

#include <llvm/Demangle/Demangle.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plan/policy.hpp"

namespace nb::pack {

void RepairLog::record(const Plan& plan, std::size_t file, const std::string& fault,
                       const std::string& remedy, const std::string& relink) {
  if (allowed_) {
    diagnostics_.note(plan.about(file) + fault +
                      detail("repaired", remedy + ", in the bundle's copy"));
  } else {
    diagnostics_.error(plan.about(file) + fault + detail("fix", relink + ", or drop --no-repair"));
  }
}

void add_import(Plan& plan, std::size_t file, std::size_t provider) {
  const std::string& soname = plan.origins[provider].binary->own_name;
  const std::string name = soname.empty() ? plan.variant.files[provider].name : base_name(soname);
  plan.origins[file].edits.add_needed.insert(name);
  plan.variant.files[file].needs.push_back({name, provider});
}

std::string symbol_list(const std::set<std::string>& symbols, std::size_t most) {
  std::vector<std::string> names;
  for (auto symbol = symbols.begin(); symbol != symbols.end() && names.size() < most; ++symbol) {
    names.push_back(printable(llvm::demangle(*symbol)));
  }
  if (symbols.size() > most) {
    names.push_back("and " + std::to_string(symbols.size() - most) + " more");
  }
  return joined(names, "; ");
}

}  // namespace nb::pack
