#include <iostream>

#include "commands/commands.hpp"
#include "format/platform.hpp"
#include "plan/checks.hpp"
#include "plan/extras.hpp"
#include "plan/globals.hpp"
#include "plan/groups.hpp"
#include "plan/inputs.hpp"
#include "plan/order.hpp"
#include "plan/resolve.hpp"
#include "recipe/package.hpp"
#include "repair/repair.hpp"
#include "write/compress.hpp"
#include "write/depfile.hpp"
#include "write/describe.hpp"
#include "write/manifest_json.hpp"
#include "write/output.hpp"

namespace nb::pack {
namespace {

/// With no inputs on the command line, an nbpack.toml in the working directory is the recipe.
Path config_file(const BuildArguments& arguments) {
  const Path usual = "nbpack.toml";
  return arguments.config.empty() && arguments.flags.common.inputs.empty() && is_present(usual)
             ? usual
             : arguments.config;
}

Recipe load_recipe(const BuildArguments& arguments, Diagnostics& diagnostics) {
  const Path file = config_file(arguments);
  const Recipe config = file.empty() ? Recipe{} : read_config(file, diagnostics);
  try {
    return complete_recipe(arguments.flags, config);
  } catch (const UsageError&) {
    diagnostics.stop_if_failed();  // a mistake in the file explains what is missing
    throw;
  }
}

void plan_elf_edits(Plan& plan, const Recipe& recipe, SystemSymbols& system, RepairLog& repairs,
                    Diagnostics& diagnostics) {
  link_symbols(plan, system, repairs, diagnostics);
  if (recipe.isolate) {
    isolate_statics(plan, diagnostics);
  }
  repair_imports(plan, recipe.isolate, repairs);
  if (recipe.clear_execstack) {
    clear_execstacks(plan, diagnostics);
  }
}

void plan_edits(Plan& plan, const Recipe& recipe, SystemSymbols& system, Files& files,
                Diagnostics& diagnostics) {
  RepairLog repairs(!recipe.no_repair, diagnostics);
  if (is_linux(plan.platform)) {
    plan_elf_edits(plan, recipe, system, repairs, diagnostics);
  } else if (is_macos(plan.platform)) {
    repair_install_names(plan, recipe.isolate, repairs);
  }
  if (recipe.isolate) {
    isolate_names(plan, files, diagnostics);
    check_isolation(plan, diagnostics);
  }
  mind_signatures(plan, repairs, diagnostics);
  put_in_load_order(plan);
  plan.variant.needs_groups =
      plan.variant.needs_groups || (is_linux(plan.platform) && imports_need_groups(plan));
}

/// Every pass that only decides. Nothing is written until all plans have passed.
void make_plan(Plan& plan, const std::vector<Input>& inputs, const Recipe& recipe, Files& files,
               Diagnostics& diagnostics) {
  const Search search(plan.platform, plan.contents.sysroot, files);
  const bool complete = resolve(plan, inputs, search, files, diagnostics);
  choose_entries(plan.variant);
  put_in_load_order(plan);
  SystemSymbols system(plan, search);
  if (complete) {
    plan_edits(plan, recipe, system, files, diagnostics);
  }
  add_data(plan, recipe, files, diagnostics);
  put_in_load_order(plan);
  if (complete && is_linux(plan.platform)) {
    plan_groups(plan, system);
  }
  check_loadable(plan, diagnostics);
  check_hazards(plan, diagnostics);
  check_layout(plan, diagnostics);
}

std::vector<Plan> make_plans(const Recipe& recipe, Files& files, Diagnostics& diagnostics) {
  InputFinder finder(recipe, files, diagnostics);
  std::vector<Plan> plans;
  for (const VariantRecipe& variant : recipe.variants) {
    for (const auto& [platform, inputs] : finder.find(variant)) {
      Plan& plan = plans.emplace_back(Plan{platform, variant.contents, {}, {}});
      plan.contents.add(recipe.common);
      plan.variant.name = variant.name;
      plan.variant.requirements = variant.requirements;
      plan.variant.system_search = plan.contents.system_search;
      plan.variant.environment = plan.contents.environment;
      plan.variant.properties = plan.contents.properties;
      make_plan(plan, inputs, recipe, files, diagnostics);
    }
  }
  finder.report_unused();
  std::erase_if(plans, [](const Plan& plan) { return plan.size() == 0; });
  if (plans.empty() && !diagnostics.has_errors()) {
    diagnostics.error("there is nothing to pack: no variant has a library for these platforms");
  }
  add_aliases(plans, diagnostics);
  check_globals(plans, diagnostics);
  return plans;
}

std::vector<Packed> by_platform(std::vector<Plan> plans, const Recipe& recipe,
                                const ObjectStore& objects) {
  std::map<std::string, std::vector<Variant>> variants;
  for (Plan& plan : plans) {
    variants[plan.platform].push_back(std::move(plan.variant));
  }
  std::vector<Packed> bundles;
  for (auto& [platform, list] : variants) {
    const Manifest manifest{recipe.name, recipe.version, platform, std::move(list)};
    const Location location{recipe.name, platform};
    bundles.push_back(
        {manifest, manifest_text(manifest), "",
         [&objects, location](const File& file) { return objects.entry(location, file.content); }});
  }
  return bundles;
}

/// Every pass that writes. Its staging folder is gone when it returns.
void write_bundles(std::vector<Plan> plans, const Recipe& recipe, Files& files, bool quiet,
                   Diagnostics& diagnostics) {
  const Staging staging(recipe.output);
  for (Plan& plan : plans) {
    apply_edits(plan, staging.path(), files, diagnostics);
  }
  diagnostics.stop_if_failed();
  ObjectStore objects(staging.path());
  objects.compress(plans, recipe.level.value_or(default_level), quiet);
  const std::vector<Packed> bundles = by_platform(std::move(plans), recipe, objects);
  write_output(recipe.output, bundles, recipe.package, staging);
  for (const Packed& bundle : bundles) {
    std::cout << (quiet ? "" : summary(bundle.manifest));
  }
}

}  // namespace

void build(const BuildArguments& arguments) {
  Diagnostics diagnostics(arguments.quiet);
  const Recipe recipe = load_recipe(arguments, diagnostics);
  diagnostics.set_strict(recipe.strict);
  Files files;
  std::vector<Plan> plans = make_plans(recipe, files, diagnostics);
  diagnostics.stop_if_failed();
  require_replaceable(recipe.output);
  if (!recipe.depfile.empty()) {
    write_depfile(recipe, plans, config_file(arguments));
  }
  write_bundles(std::move(plans), recipe, files, arguments.quiet, diagnostics);
  if (!recipe.depfile.empty()) {
    touch_output(recipe);
  }
  if (recipe.package) {
    note_if_hidden_from_folder_feeds(recipe.output, *recipe.package, diagnostics);
  }
}

}  // namespace nb::pack
