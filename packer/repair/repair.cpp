#include "repair/repair.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"

namespace nb::pack {

void RepairLog::require(const Plan& plan, std::size_t file, const std::string& fault,
                        const std::string& remedy, const std::string& relink) {
  const Origin& origin = plan.origins[file];
  if (allowed_ && !origin.is_kept()) {
    diagnostics_.note(plan.about(file) + fault +
                      detail("repaired", remedy + ", in the bundle's copy"));
  } else {
    diagnostics_.error(
        plan.about(file) + fault +
        detail("fix", relink + (allowed_ ? "; it cannot be repaired, since it " + origin.why_kept
                                         : ", or drop --no-repair")));
  }
}

bool RepairLog::allow(const Plan& plan, std::size_t file, const std::string& fault,
                      const std::string& remedy, const std::string& relink) {
  const Origin& origin = plan.origins[file];
  if (origin.is_kept()) {
    diagnostics_.warning(
        plan.about(file) + fault +
        detail("risk", "it " + origin.why_kept + ", so it stays so, and a dlopen of it may fail") +
        detail("fix", relink));
  } else {
    require(plan, file, fault, remedy, relink);
  }
  return !origin.is_kept();
}

std::string imported_name(const Variant& variant, const Need& need) {
  const std::vector<std::string> names = variant.files[need.file].all_names();
  const auto found = std::ranges::find(names, leaf_of(need.import), leaf_of);
  return found == names.end() ? names.front() : *found;
}

Closure files_of_programs(const Plan& plan) {
  std::vector<std::size_t> programs;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.is_program(file)) {
      programs.push_back(file);
    }
  }
  return {plan.variant, programs};
}

void add_need(Plan& plan, std::size_t file, std::size_t provider, bool edit) {
  const std::string& soname = plan.origins[provider].binary->own_name;
  const std::string name = leaf_of(soname.empty() ? plan.variant.files[provider].name : soname);
  plan.variant.files[file].needs.push_back({name, provider});
  if (!edit) {
    return;
  }
  plan.origins[file].edits.add_needed.insert(name);
  // In an install tree, the SONAME may not be the name of any file, so the import needs a link.
  File& library = plan.variant.files[provider];
  if (leaf_of(imported_name(plan.variant, {name, provider})) != name) {
    library.other_names.push_back(name_in(folder_of(library.name), name));
  }
}

bool is_opened_natively(const Plan& plan, const SearchScope& scope, std::size_t file) {
  const std::size_t root = scope.files().front();
  return scope.contains(file) &&
         (plan.is_program(root) || (plan.is_plugin(root) && may_be_opened_natively(plan, root) &&
                                    !Closure(plan.variant, plan.variant.entries).contains(file)));
}

std::string symbol_list(const std::set<std::string>& symbols, std::size_t most) {
  std::vector<std::string> names;
  for (auto symbol = symbols.begin(); symbol != symbols.end() && names.size() < most; ++symbol) {
    const std::unique_ptr<char, void (*)(void*)> plain(
        symbol->starts_with("_Z") ? abi::__cxa_demangle(symbol->c_str(), nullptr, nullptr, nullptr)
                                  : nullptr,
        std::free);
    names.push_back(printable(plain ? plain.get() : *symbol));
  }
  if (symbols.size() > most) {
    names.push_back("and " + std::to_string(symbols.size() - most) + " more");
  }
  return joined(names, "; ");
}

}  // namespace nb::pack
