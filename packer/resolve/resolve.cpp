#include "resolve/resolve.hpp"

#include <algorithm>
#include <utility>

#include "base/names.hpp"
#include "data/data.hpp"
#include "data/install_paths.hpp"
#include "format/platform.hpp"
#include "plan/order.hpp"
#include "plan/passes.hpp"

namespace nb::pack {
namespace {

/// Chooses the bundle's folder for libraries from outside the installation. It is the
/// installation's folder with the most input libraries, counting first those that the user named.
/// If there is none, it is "lib" ("bin" on Windows) where that exists, and otherwise the top.
std::string home_folder(const Plan& plan, const std::vector<Input>& inputs) {
  const Install install(plan.contents.prefix);
  std::map<std::string, std::pair<std::size_t, std::size_t>> counts;
  for (const Input& input : inputs) {
    const auto name =
        input.plugin || input.binary->is_program ? std::nullopt : install.name_of(input.path);
    if (name) {
      auto& [named, in_folders] = counts[folder_of(*name)];
      ++(input.named ? named : in_folders);
    }
  }
  if (!counts.empty()) {
    return std::ranges::max_element(
               counts, [](const auto& a, const auto& b) { return a.second < b.second; })
        ->first;
  }
  const std::string usual = is_windows(plan.platform) ? "bin" : "lib";
  return install.resolved_name(install.path_of(usual)).value_or("");
}

/// Adds the input libraries, and returns the entries that the user named one by one.
std::set<std::size_t> add_libraries(Resolver& resolver, const std::vector<Input>& inputs) {
  Plan& plan = resolver.plan;
  std::set<Path> programs;
  for (const Input& input : inputs) {
    if (input.binary->is_program) {
      programs.insert(canonical_path(input.path));
    }
  }
  std::set<std::size_t> named;
  for (const Input& input : inputs) {
    // A position-independent executable from an old linker looks like a library. If --program names
    // such a file, skip the second input that an input folder gave for it.
    if (input.binary->is_program ||
        (!input.named && programs.contains(canonical_path(input.path)))) {
      continue;
    }
    if (!input.named && is_left_to_system(input.path, *input.binary, plan)) {
      resolver.diagnostics.note(shown(input.path) +
                                ": not packed: it is the user's system's to provide");
      continue;
    }
    const std::size_t library =
        resolver.libraries.add(resolver.search.locate(input.path, *input.binary),
                               input.named ? NameSource::command_line : NameSource::folder);
    plan.origins[library].is_input = true;
    plan.origins[library].from_system = false;
    if (input.plugin) {
      plan.variant.files[library].kind = FileKind::plugin;
    } else if (input.named) {
      named.insert(library);
    }
    resolver.input_folders.insert(input.path.parent_path());
  }
  follow_imports(resolver);
  resolver.libraries.assign_names();
  std::erase_if(named, [&](std::size_t library) { return plan.is_plugin(library); });
  plan.variant.entries.assign(named.begin(), named.end());
  // Choose the entries now, so that a library stays an entry even if a program also needs it.
  choose_entries(plan.variant);
  return named;
}

void add_programs(Resolver& resolver, const std::vector<Input>& inputs) {
  Plan& plan = resolver.plan;
  for (const Input& input : inputs) {
    if (!input.binary->is_program) {
      continue;
    }
    const std::size_t program = resolver.libraries.add(
        resolver.search.locate(input.path, *input.binary), NameSource::command_line);
    plan.origins[program].is_input = true;
    // The user gave no --prefix, and so expects the program at the top of the bundle.
    if (const auto name = resolver.install.name_of(input.path); name && plan.is_prefix_inferred) {
      plan.links.emplace(leaf_of(*name), *name);
    }
  }
  follow_imports(resolver);
  resolver.libraries.assign_names();
}

/// An input folder may hold a whole C++ runtime, of which the libraries import only a part.
/// Loading the rest would displace the host's own copy, so those libraries become plug-ins.
void defer_unused_cxx_runtimes(Plan& plan, const std::set<std::size_t>& named,
                               Diagnostics& diagnostics) {
  for (const std::size_t entry : std::vector(plan.variant.entries)) {
    File& file = plan.variant.files[entry];
    if (!named.contains(entry) && !file.global && is_unused_cxx_runtime(plan, entry)) {
      diagnostics.note(plan.about(entry) +
                       "is loaded only when it is asked for, since no bundled library imports "
                       "this C++ runtime");
      file.kind = FileKind::plugin;
      std::erase(plan.variant.entries, entry);
    }
  }
}

/// Returns the installation of the first library that reads files from its own, or has its path
/// compiled in. Failing that, it returns the result of prefix_for_relative_paths, which may be
/// empty. The libraries are known only once a plan is filled, and filling it needs the prefix, so
/// this works on a throwaway copy of the plan.
Path infer_prefix(Plan trial, const std::vector<Input>& inputs, const Search& search,
                  FileCache& files) {
  Diagnostics silent;
  silent.hold_for(trial.platform, "");
  Resolver resolver{trial, search, files, silent, ""};
  add_libraries(resolver, inputs);
  add_programs(resolver, inputs);
  silent.discard();
  const Sysroot sysroot(trial.contents.sysroot);
  std::map<Path, InstallPaths> installs;
  for (std::size_t index = 0; index < trial.size(); ++index) {
    const FoundLibrary& library = resolver.libraries.found(index);
    for (const Path& folder : std::set{installation_containing(library.path, sysroot),
                                       installation_containing(library.bytes.path, sysroot)}) {
      InstallPaths& paths = installs.try_emplace(folder, folder).first->second;
      if (!paths.wanted_by(library).empty() ||
          !prefix_in_binary(library.bytes, *library.binary, paths.prefix()).slots.empty()) {
        return folder;
      }
    }
  }
  return prefix_for_relative_paths(trial);
}

}  // namespace

bool resolve(Plan& plan, std::vector<Input> inputs, const Search& search, FileCache& files,
             Diagnostics& diagnostics) {
  // Sort the inputs, so that the order of the arguments does not change the bundle.
  std::sort(inputs.begin(), inputs.end(), [](const Input& a, const Input& b) {
    return std::pair(a.path.filename(), a.path) < std::pair(b.path.filename(), b.path);
  });
  if (plan.contents.prefix.empty()) {
    plan.contents.prefix = infer_prefix(plan, inputs, search, files);
    plan.is_prefix_inferred = !plan.contents.prefix.empty();
  }
  Resolver resolver{plan, search, files, diagnostics, home_folder(plan, inputs)};
  const std::set<std::size_t> named = add_libraries(resolver, inputs);
  add_programs(resolver, inputs);
  add_discoveries(resolver);
  keep_links(plan);
  mark_globals(plan);
  defer_unused_cxx_runtimes(plan, named, diagnostics);
  if (is_macos(plan.platform)) {
    add_flat_lookup_needs(plan);
  }
  return resolver.is_complete;
}

}  // namespace nb::pack
