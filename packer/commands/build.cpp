// nbpack build, as a list of passes. Build::run, at the end, is the outline. Each variant and
// platform gets a Plan, and no output is written until all the plans have passed their checks.
#include <iostream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "check/checks.hpp"
#include "check/machine_requirements.hpp"
#include "commands/commands.hpp"
#include "credit/find_credits.hpp"
#include "data/data.hpp"
#include "format/platform.hpp"
#include "inputs/archive_inputs.hpp"
#include "inputs/inputs.hpp"
#include "plan/exclude.hpp"
#include "plan/order.hpp"
#include "plan/passes.hpp"
#include "recipe/package.hpp"
#include "repair/repair.hpp"
#include "resolve/resolve.hpp"
#include "symbols/groups.hpp"
#include "write/bundles.hpp"
#include "write/compress.hpp"
#include "write/depfile.hpp"
#include "write/describe.hpp"
#include "write/elf_summaries.hpp"
#include "write/manifest_json.hpp"
#include "write/provenance.hpp"
#include "write/registries.hpp"
#include "write/sbom.hpp"

namespace nb::pack {
namespace {

/// The state of one build, and its passes.
struct Build {
  Recipe& recipe;
  Diagnostics& diagnostics;
  Outputs outputs = {};
  FileCache files = {};
  OpenArchives archives = {};
  std::vector<Plan> plans = {};
  /// For each platform and variant, the lines of its summary that say where its files came from.
  std::map<std::pair<std::string, std::string>, std::string> provenance = {};

  /// Decides which edits the libraries need to load from the bundle's directory.
  void plan_repairs(Plan& plan, SystemSymbols& system) {
    RepairLog repairs(!recipe.no_repair, diagnostics);
    mark_kept(plan, diagnostics);
    if (is_macos(plan.platform)) {
      plan_ad_hoc_signatures(plan, repairs);
      repair_install_names(plan, repairs);
    }
    if (!is_linux(plan.platform)) {
      return;
    }
    link_symbols(plan, system, repairs, diagnostics);
    if (!is_musl(plan.platform)) {  // musl treats a unique symbol as an ordinary one.
      make_statics_private(plan, diagnostics);
    }
    repair_imports(plan, repairs);
    drop_build_run_paths(plan);
    if (recipe.clear_execstack) {
      clear_execstacks(plan, diagnostics);
    }
    plan_stripping(plan, recipe.strip, diagnostics);
  }

  /// Plans how the bundled libraries bind to one another, and not to the host's copies. It must run
  /// after all files have been added and sorted.
  void plan_binding(Plan& plan, SystemSymbols& system) {
    if (is_linux(plan.platform)) {
      plan_groups(plan, system);
    }
    give_private_names(plan, files, diagnostics);
    if (plan.variant.isolate) {
      check_isolation(plan, diagnostics);
    }
    check_signatures(plan, diagnostics);
  }

  /// Fills in one plan. If a dependency is missing, the passes that need it are skipped, and the
  /// others still run so that one build reports as much as it can.
  void make_plan(Plan& plan, const std::vector<Input>& inputs, const Search& search) {
    const bool complete = resolve(plan, inputs, search, files, diagnostics);
    restore_public_names(plan);
    mark_fallbacks(plan);
    choose_entries(plan.variant);
    defer_on_demand_entries(plan);
    put_in_load_order(plan);
    check_symbol_versions(plan, diagnostics);
    check_glibc(plan, recipe.glibc, diagnostics);
    add_machine_requirements(plan);
    SystemSymbols system(plan, search);
    if (complete) {
      plan_repairs(plan, system);
    }
    plan_relocations(plan, diagnostics);
    record_fallback_requirements(plan);
    add_data(plan, recipe, files, diagnostics);
    put_in_load_order(plan);  // The passes above may have added files.
    if (complete) {
      plan_binding(plan, system);
    }
    link_dlls_to_programs(plan);
    mark_on_demand(plan, diagnostics);
    check_exclusions(plan, diagnostics);
    check_loadable(plan, diagnostics);
    check_hazards(plan, diagnostics);
    check_layout(plan, diagnostics);
  }

  void make_plans() {
    std::vector<EmptyPlan> empty_plans = start_plans(recipe, files, diagnostics);
    advise_on_conflicting_builds(empty_plans, recipe, files, diagnostics);
    for (auto& [plan, inputs] : empty_plans) {
      const std::string name = plan.variant.name;
      diagnostics.hold_for(plan.platform, name == default_variant_name ? "" : name);
      if (provenance.contains({plan.platform, name})) {
        diagnostics.error("a CPU level's folder makes a second variant named " + in_quotes(name) +
                          detail("fix", "rename the other one"));
      }
      make_alternatives_plugins(inputs, archives, files, diagnostics);
      const Search search(plan.platform, plan.contents.sysroot, files);
      make_plan(plan, inputs, search);
      provenance[{plan.platform, name}] =
          diagnostics.as_shown(provenance_text(plan, inputs, search, archives));
      plans.push_back(std::move(plan));
    }
    diagnostics.flush();
    note_unused_exclusions(recipe, plans, diagnostics);
  }

  /// The passes that look at all plans together.
  void finish_plans() {
    std::erase_if(plans, [](const Plan& plan) { return plan.size() == 0; });
    if (plans.empty() && !diagnostics.has_errors()) {
      diagnostics.error("there is nothing to pack: no variant has a library for these platforms");
    }
    add_aliases(plans, diagnostics);
    check_platforms_agree(plans, diagnostics);
    check_globs_match(plans, diagnostics);
    diagnostics.stop_if_failed();
  }

  /// Makes sure that no output would overwrite an input, and stages the depfile.
  void claim_outputs(const Path& config) {
    const std::set<Path> inputs = paths_read(recipe, plans, config, archives);
    outputs.protect(inputs);
    std::set<Location> locations;
    for (const Plan& plan : plans) {
      locations.insert({recipe.name, plan.platform});
      for (const File& file : plan.variant.files) {
        host::require_supported_name(file.name);
      }
    }
    claim_bundles(outputs, recipe.output, locations, Access::replace);
    if (!recipe.sbom.empty()) {
      outputs.claim(OutputKind::sbom, recipe.sbom);
    }
    if (!recipe.depfile.empty()) {
      outputs.claim(OutputKind::depfile, recipe.depfile);
      outputs.write_text(recipe.depfile, depfile_text(recipe, inputs));
    }
  }

  void edit_and_sign_copies() {
    for (Plan& plan : plans) {
      apply_edits(plan, outputs.scratch(recipe.output), files, diagnostics);
      prepare_private_runtimes(plan, files, diagnostics);
    }
    diagnostics.stop_if_failed();
    sign_files(plans, outputs.scratch(recipe.output), files, diagnostics);
    std::ranges::for_each(plans, summarize_elf_libraries);
  }

  /// Moves the plans' variants into one manifest for each platform.
  std::vector<PackedBundle> make_manifests(const std::map<std::string, Credits>& credits,
                                           const ObjectStore& objects) {
    std::map<std::string, std::vector<Variant>> variants;
    for (Plan& plan : plans) {
      variants[plan.platform].push_back(std::move(plan.variant));
    }
    std::vector<PackedBundle> bundles;
    for (auto& [platform, list] : variants) {
      const Manifest manifest{recipe.name, recipe.version, platform, std::move(list)};
      const Location location{recipe.name, platform};
      bundles.push_back({manifest, manifest_text(manifest), "", credits.at(platform),
                         [&objects, location](const File& file) {
                           return objects.entry(location, file.content);
                         }});
    }
    return bundles;
  }

  void write_outputs(const std::vector<PackedBundle>& bundles) {
    check_fit_to_publish(recipe.output, bundles, recipe.package, diagnostics);
    diagnostics.stop_if_failed();
    stage_bundles(outputs, recipe.output, bundles, recipe.package);
    if (!recipe.sbom.empty()) {
      outputs.write_text(recipe.sbom, sbom_text(bundles));
    }
    outputs.lock(recipe.output);
    outputs.commit();
    if (!recipe.depfile.empty()) {
      touch_output(recipe);
    }
  }

  void print_summary(const std::vector<PackedBundle>& bundles) {
    note_added_cores(recipe.output, bundles, diagnostics);
    for (const PackedBundle& bundle : bundles) {
      for (const Variant& variant : bundle.manifest.variants) {
        std::cout << variant_summary(bundle.manifest, variant)
                  << provenance.at({bundle.manifest.platform, variant.name}) << '\n';
      }
    }
    if (recipe.package) {
      note_if_hidden_from_folder_feeds(recipe.output, *recipe.package, diagnostics);
    }
  }

  void run(const BuildArguments& arguments, const Path& config) {
    archives = open_archives(
        recipe, [&] { return outputs.scratch(recipe.output); }, files, diagnostics);
    make_plans();
    finish_plans();
    claim_outputs(config);
    if (arguments.dry_run) {
      outputs.commit();  // Only the depfile is staged so far.
      return;
    }
    const std::map<std::string, Credits> credits =
        find_credits(plans, recipe, archives, diagnostics);
    edit_and_sign_copies();
    ObjectStore objects(outputs.scratch(recipe.output));
    objects.compress(plans, recipe.level.value_or(default_level), recipe.fast, arguments.quiet);
    const std::vector<PackedBundle> bundles = make_manifests(credits, objects);
    write_outputs(bundles);
    if (!arguments.quiet) {
      print_summary(bundles);
    }
  }
};

/// With no inputs on the command line, an nbpack.toml in the working directory is the recipe.
Path config_file(const BuildArguments& arguments) {
  const Path usual = "nbpack.toml";
  return arguments.config.empty() && arguments.flags.common.inputs.empty() && is_present(usual)
             ? usual
             : arguments.config;
}

Recipe load_recipe(const BuildArguments& arguments, const Path& file, Diagnostics& diagnostics) {
  const bool is_named = !arguments.config.empty();
  const Recipe config = file.empty() ? Recipe{} : read_config(file, is_named, diagnostics);
  try {
    return complete_recipe(arguments.flags, config);
  } catch (const UsageError&) {
    diagnostics.stop_if_failed();  // A mistake in the file is the better explanation.
    throw;
  }
}

}  // namespace

void build(const BuildArguments& arguments) {
  Diagnostics diagnostics(arguments.quiet);
  const Path config = config_file(arguments);
  Recipe recipe = load_recipe(arguments, config, diagnostics);
  diagnostics.set_strict(recipe.strict);
  Build{recipe, diagnostics}.run(arguments, config);
}

}  // namespace nb::pack
