#include "choose/choose.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "choose/cuda.hpp"
#include "os/cpu.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// Returns the variant that `setting` forces on this bundle, or "". For example, "speech=cpu,avx2"
/// forces "cpu" on the bundle "speech", and "avx2" on other bundles.
std::string forced_name(const Manifest& manifest, std::string_view setting) {
  // An item with no "bundle=" applies only to bundles that have named variants.
  const bool has_choice =
      manifest.variants.front().name != default_variant_name || manifest.variants.size() > 1;
  const std::string prefix = manifest.name + '=';
  std::string bare;
  for (std::string item : split(setting, ',')) {
    std::erase(item, ' ');
    if (item.starts_with(prefix)) {
      return item.substr(prefix.size());
    }
    if (has_choice && !item.empty() && !contains(item, "=")) {
      bare = item;
    }
  }
  return bare;
}

[[noreturn]] void no_variant(const Manifest& manifest, const std::string& forced,
                             const std::vector<PassedOver>& passed_over) {
  const std::string setting = "NATIVEBUNDLE_VARIANT (or the variant option)";
  if (passed_over.empty()) {
    throw no_such_variant(manifest, forced, "change or unset " + setting);
  }
  if (!forced.empty()) {
    throw Error(NB_NO_VARIANT, passed_over.front().reason +
                                   detail("variant", in_quotes(forced) + ", forced by " + setting));
  }
  if (passed_over.size() == 1) {
    throw Error(NB_NO_VARIANT, passed_over.front().reason);
  }
  std::string message = "none of its " + counted(passed_over.size(), "variant") + " can run here";
  for (const PassedOver& passed : passed_over) {
    message += "\n  " + printable(passed.variant) + ": " + indented(passed.reason);
  }
  throw Error(NB_NO_VARIANT, message);
}

}  // namespace

Error no_such_variant(const Manifest& manifest, std::string_view name, const std::string& fix) {
  std::vector<std::string> names;
  for (const Variant& variant : manifest.variants) {
    names.push_back(printable(variant.name));
  }
  return {NB_NO_VARIANT, "it has no variant " + in_quotes(name) + detail("it has", joined(names)) +
                             detail("fix", fix)};
}

Choice choose_variant(const Manifest& manifest, std::string_view forced,
                      const CheckVariant& check_variant) {
  const std::string wanted = forced_name(manifest, forced);
  std::vector<PassedOver> passed_over;
  std::vector<PassedOver> unable;
  std::optional<Choice> partly_usable;
  for (const Variant& variant : manifest.variants) {
    if (!wanted.empty() && variant.name != wanted) {
      passed_over.push_back({variant.name, "variant " + in_quotes(wanted) + " is forced"});
      continue;
    }
    const std::optional<VariantProblem> problem = check_variant(variant);
    if (!problem) {
      return {passed_over.size(), passed_over};  // The count of earlier variants is its index.
    }
    if (problem->some_entry_can_run && !partly_usable) {
      partly_usable = Choice{passed_over.size(), passed_over};
    }
    unable.push_back({variant.name, problem->reason});
    passed_over.push_back(unable.back());
  }
  if (!partly_usable) {
    no_variant(manifest, wanted, unable);
  }
  return *partly_usable;
}

std::optional<std::string> unmet_requirement(const Requirements& requirements) {
  if (!requirements.unknown.empty()) {
    return "it requires " + in_quotes(requirements.unknown.begin()->first) +
           ", which this release of NativeBundle cannot check";
  }
  std::vector<std::string> lacking;
  for (const std::string& feature : requirements.cpu) {
    if (!os::cpu_has(feature)) {
      lacking.push_back(printable(feature));
    }
  }
  if (!lacking.empty()) {
    return "the CPU lacks " + joined(lacking);
  }
  if (requirements.page_size != 0 && os::page_size() > requirements.page_size) {
    return "it is aligned for memory pages of " + std::to_string(requirements.page_size / 1024) +
           " kB, and this system's have " + std::to_string(os::page_size() / 1024) + " kB" +
           detail("fix", "link it with -z max-page-size=65536");
  }
  return requirements.cuda.empty() ? std::nullopt : cuda_problem(requirements.cuda);
}

}  // namespace nb
