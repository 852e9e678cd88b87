// check_hazards: run paths, executable stacks, static TLS, C++ runtimes, GPU drivers and plug-ins
// that are opened by a bare name.
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "check/checks.hpp"
#include "format/closure.hpp"
#include "format/platform.hpp"
#include "search/policy.hpp"
#include "search/search.hpp"

namespace nb::pack {
namespace {

/// The static TLS that glibc sets aside, beyond its own needs, for all the libraries that a process
/// loads with dlopen.
constexpr std::uint64_t spare_static_tls = 512;

/// Returns what is wrong with a run path, or null.
const char* run_path_hazard(const std::string& path, const Binary& binary, const File& file) {
  if (const std::size_t prefix = origin_prefix(path); prefix > 0) {
    // The runtime loads the imports first, so only a dlopen would search this path. The files lie
    // in nativebundle-<hex>/bundle/files, so a path may go up two levels and still be private.
    // "two/above" stands in for those two folders.
    return binary.calls_dlopen &&
                   !name_along(name_in("two/above", folder_of(file.name)), path.substr(prefix))
               ? "leads out of the private directory, into the temp folder"
               : nullptr;
  }
  if (path.starts_with('/')) {
    return is_build_machine_folder(path) ? "is a folder of the build machine" : nullptr;
  }
  return path.starts_with("@executable_path") ? nullptr
                                              : "is relative to the user's working directory";
}

void check_run_paths(const Plan& plan, std::size_t file, Diagnostics& diagnostics) {
  const Origin& origin = plan.origins[file];
  const bool is_elf = origin.binary->elf.has_value();
  // An ELF file normally loses the run paths that lead into the temp folder or the working
  // directory. One that checks its own bytes cannot, so the user must choose to take the risk.
  const bool is_kept_unasked =
      is_elf && origin.is_kept() && !plan.matches(plan.contents.keep, file);
  for (const std::string& path : origin.run_paths()) {
    const char* hazard = run_path_hazard(path, *origin.binary, plan.variant.files[file]);
    if (hazard == nullptr) {
      continue;
    }
    const std::string message =
        plan.about(file) + "its run path " + in_quotes(path) + ' ' + hazard +
        detail("risk", "whatever lies there on the user's machine can be loaded") +
        detail("fix", std::string("link with only ") + (is_elf ? "$ORIGIN" : "@loader_path") +
                          ", or with no run path");
    if (is_kept_unasked && !path.starts_with('/')) {
      diagnostics.error(message + detail("or", "accept the risk with --keep, since it " +
                                                   origin.why_kept + " and cannot be edited"));
    } else {
      diagnostics.warning(message);
    }
  }
}

void check_library(const Plan& plan, std::size_t file, Diagnostics& diagnostics) {
  const Binary& binary = *plan.origins[file].binary;
  if (binary.elf && binary.elf->executable_stack && !plan.origins[file].edits.clear_execstack) {
    diagnostics.warning(
        plan.about(file) + "asks for an executable stack" +
        detail("risk", "glibc 2.41 and later, and SELinux, refuse to load it") +
        detail("fix",
               "link it with -z noexecstack; or if it runs no code there, give --clear-execstack"));
  }
  if (binary.elf && binary.elf->static_tls_bytes > spare_static_tls) {
    diagnostics.warning(plan.about(file) + "needs " + size_text(binary.elf->static_tls_bytes) +
                        " of static TLS (initial-exec thread-local storage)" +
                        detail("risk", "a running process may have too little left to load it") +
                        detail("fix", "build it with -ftls-model=global-dynamic"));
  }
  if (plan.is_entry(file) && is_unused_cxx_runtime(plan, file)) {
    diagnostics.warning(plan.about(file) + "is a C++ runtime that no bundled library imports" +
                        detail("risk", "it is loaded as an entry, beside the host's own") +
                        detail("fix", "leave it out"));
  }
}

void check_visual_cpp(const Plan& plan, std::size_t file, Diagnostics& diagnostics) {
  std::vector<std::string> names;
  std::vector<std::string> debug_names;
  for (const SystemNeed& need : plan.variant.files[file].system) {
    if (matches_any(plan.contents.system, need.name, plan.platform)) {
      continue;
    }
    if (is_debug_runtime(need.name, plan.platform)) {
      debug_names.push_back(need.name);
    } else if (provider_of(need.name, plan.platform) == Provider::visual_cpp) {
      names.push_back(printable(need.name));
    }
  }
  if (!debug_names.empty()) {
    diagnostics.error(
        plan.about(file) + "is a Visual Studio Debug build, which imports " +
        printable(joined(debug_names)) +
        detail("risk", "only Visual Studio installs those, and they may not be redistributed") +
        detail("fix", "pack the Release build") +
        detail("or", "for machines that have Visual Studio, give --system " +
                         printable(joined(debug_names, ","))));
  }
  if (!names.empty()) {
    diagnostics.warning(plan.about(file) + "needs the Visual C++ runtime: " + joined(names) +
                        detail("risk", "it is not part of Windows, and a JDK brings an older one") +
                        detail("fix",
                               "link with /MT; pack it, by naming its folder with -L; or have "
                               "users install it and say --system"));
  }
}

/// Warns if a library may open a plug-in by its bare name. Only on Linux can the runtime redirect
/// such a call to the bundle.
void check_bare_names(const Plan& plan, Diagnostics& diagnostics) {
  const std::vector<File>& files = plan.variant.files;
  const Closure loaded(plan.variant, plan.variant.entries);
  std::vector<std::string> plugins;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.is_plugin(file) && !loaded.contains(file) && !is_unused_cxx_runtime(plan, file) &&
        !plan.variant.bare_names(files[file]).empty()) {
      plugins.push_back(printable(files[file].name));
    }
  }
  const auto opener = std::ranges::find_if(
      loaded.files(), [&](std::size_t file) { return plan.origins[file].binary->calls_dlopen; });
  if (opener == loaded.files().end() || plugins.empty()) {
    return;
  }
  const std::string call = is_windows(plan.platform) ? "LoadLibrary" : "dlopen";
  const std::string path =
      is_macos(plan.platform) ? "as @loader_path/" + plugins.front() : "by a path beside its own";
  diagnostics.warning(
      plan.about(*opener) + "calls " + call + ", which on " + plan.platform +
      " does not find a plug-in by its bare name" + detail("plug-ins", joined(plugins)) +
      detail("fix", "have it open them " + path + ", or pass it the folder with --env " +
                        "NAME='${BUNDLE}'"));
}

void check_gpu_driver(const Plan& plan, Diagnostics& diagnostics) {
  const Closure closure(plan.variant, plan.variant.entries);
  for (const std::size_t file : closure.files()) {
    for (const SystemNeed& need : plan.variant.files[file].system) {
      if (!need.optional && provider_of(need.name, plan.platform) == Provider::gpu_driver) {
        diagnostics.warning(
            plan.about(file) + "needs the GPU driver " + printable(need.name) + ", but variant " +
            in_quotes(plan.variant.name) + " has no GPU requirement" +
            detail("needed by", closure.chain_to(file) + " -> " + printable(need.name)) +
            detail("fix",
                   "build it without the GPU back end, or give it requires = { cuda = ... }"));
      }
    }
  }
}

}  // namespace

void check_hazards(const Plan& plan, Diagnostics& diagnostics) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.origins[file].binary != nullptr) {
      check_run_paths(plan, file, diagnostics);
      check_library(plan, file, diagnostics);
      check_visual_cpp(plan, file, diagnostics);
    }
  }
  if (!is_linux(plan.platform)) {
    check_bare_names(plan, diagnostics);
  }
  if (plan.variant.requirements.cuda.empty()) {
    check_gpu_driver(plan, diagnostics);
  }
}

}  // namespace nb::pack
