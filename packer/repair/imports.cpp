#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "format/platform.hpp"
#include "plan/order.hpp"
#include "plan/policy.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

/// For each file, why it must be able to find its siblings by itself; empty if it need not.
using Reasons = std::vector<std::string>;

void note_imports(const Plan& plan, bool isolate, Reasons& reasons) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const Need& need : plan.variant.files[file].needs) {
      if (is_musl(plan.platform)) {
        reasons[file] = "is for musl, which never binds an import to a preloaded library";
      } else if (!isolate && plan.origins[need.file].binary->own_name != need.import) {
        reasons[file] = "imports " + printable(need.import) + ", which lacks that SONAME";
      }
    }
  }
}

void note_cycles(const Plan& plan, Reasons& reasons) {
  for (const std::vector<std::size_t>& group : load_groups(plan.variant)) {
    for (std::size_t i = 0; group.size() > 1 && i < group.size(); ++i) {
      reasons[group[i]] = "is in a dependency cycle with " +
                          printable(plan.variant.files[group[(i + 1) % group.size()]].name);
    }
  }
}

void note_plugins(const Plan& plan, Reasons& reasons) {
  std::vector<std::size_t> plugins;
  std::vector<std::size_t> openers;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.variant.files[file].kind == FileKind::plugin) {
      plugins.push_back(file);
    }
    if (plan.origins[file].binary->elf->calls_dlopen) {
      openers.push_back(file);
    }
  }
  if (plugins.empty() || openers.empty()) {
    return;
  }
  // When native code opens a plug-in, nobody has preloaded the dependencies that only it has.
  const Closure preloaded(plan.variant, plan.variant.entries);
  const Closure opened(plan.variant, plugins);
  for (const std::size_t file : opened.files()) {
    for (const Need& need : plan.variant.files[file].needs) {
      if (!preloaded.contains(need.file)) {
        reasons[file] = "can be opened by a sibling's dlopen, and needs " + printable(need.import);
      }
    }
  }
  for (const std::size_t file : openers) {
    reasons[file] = "calls dlopen, in a bundle with plug-ins";
  }
}

/// The linker records a path in place of a name when it is given a library with no SONAME.
void replace_path_imports(Plan& plan, std::size_t file, RepairLog& repairs) {
  for (Need& need : plan.variant.files[file].needs) {
    const std::string name = base_name(need.import);
    if (name != need.import) {
      repairs.record(plan, file, "imports by the path " + printable(need.import),
                     "it now imports " + printable(name), "give that library a SONAME");
      plan.origins[file].edits.replace_needed.emplace(std::exchange(need.import, name), name);
    }
  }
}

}  // namespace

void repair_imports(Plan& plan, bool isolate, RepairLog& repairs) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    replace_path_imports(plan, file, repairs);
  }
  Reasons reasons(plan.size());
  note_plugins(plan, reasons);
  note_cycles(plan, reasons);
  note_imports(plan, isolate, reasons);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (reasons[file].empty()) {
      continue;
    }
    const std::vector<std::string>& run_paths = plan.origins[file].binary->run_paths;
    if (run_paths.empty() || !is_origin(run_paths.front())) {
      repairs.record(plan, file, reasons[file], "$ORIGIN now leads its run paths",
                     "link it with -Wl,-rpath,'$ORIGIN'");
      plan.origins[file].edits.add_origin = true;
    }
  }
}

}  // namespace nb::pack
