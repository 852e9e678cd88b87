#include "plan/plan.hpp"

#include <algorithm>

#include "search/policy.hpp"

namespace nb::pack {

bool Plan::is_entry(std::size_t file) const {
  return std::count(variant.entries.begin(), variant.entries.end(), file) > 0;
}

bool Plan::is_imported(std::size_t file) const {
  return std::ranges::any_of(variant.files, [&](const File& importer) {
    return std::ranges::any_of(importer.needs, [&](const Need& need) { return need.file == file; });
  });
}

bool Plan::matches(const std::vector<std::string>& globs, std::size_t file) const {
  std::vector<std::string> names = variant.files[file].all_names();
  names.push_back(text_of(origins[file].found_at));
  return std::ranges::any_of(
      names, [&](const std::string& name) { return matches_any(globs, name, platform); });
}

std::vector<std::size_t> roots_of(const Variant& variant) {
  std::vector<std::size_t> roots = variant.entries;
  for (std::size_t file = 0; file < variant.files.size(); ++file) {
    const File& root = variant.files[file];
    if (root.kind == FileKind::plugin || (root.kind == FileKind::data && !root.needs.empty())) {
      roots.push_back(file);
    }
  }
  return roots;
}

bool may_be_opened_natively(const Plan& plan, std::size_t file) {
  const auto is_opener = [&](const Origin& other) {
    return &other != &plan.origins[file] && other.binary != nullptr && other.binary->calls_dlopen;
  };
  return plan.origins[file].may_be_unused || std::ranges::any_of(plan.origins, is_opener);
}

bool is_unused_cxx_runtime(const Plan& plan, std::size_t file) {
  const auto is_runtime = [&](const std::string& name) {
    const Provider provider = provider_of(name, plan.platform);
    return provider == Provider::cxx_runtime || provider == Provider::visual_cpp;
  };
  return std::ranges::any_of(plan.variant.files[file].all_names(), is_runtime) &&
         !plan.is_imported(file);
}

}  // namespace nb::pack
