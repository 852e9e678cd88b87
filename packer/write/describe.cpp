#include "write/describe.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "check/machine_requirements.hpp"
#include "format/platform.hpp"
#include "format/symbol_versions.hpp"
#include "search/policy.hpp"
#include "write/packed.hpp"

namespace nb::pack {
namespace {

std::string heading(const Manifest& manifest, const Variant& variant) {
  return printable(manifest.name + (manifest.version.empty() ? "" : ' ' + manifest.version) + " (" +
                   manifest.platform + ')' +
                   (variant.name == default_variant_name ? "" : ", variant " + variant.name));
}

std::string requirements_text(const Requirements& requirements) {
  std::vector<std::string> parts = requirements.cpu;
  if (!requirements.cuda.empty()) {
    parts.push_back("a GPU with CUDA " + requirements.cuda);
  }
  if (requirements.page_size != 0) {
    parts.push_back("pages of at most " + std::to_string(requirements.page_size / 1024) + " kB");
  }
  for (const auto& unknown : requirements.unknown) {
    parts.push_back(unknown.first + " (unknown to this release)");
  }
  return printable(joined(parts));
}

/// Returns the latest version that `needed_by` gives for any file, or "" if it gives none.
std::string newest_needed(const Variant& variant, const auto& needed_by) {
  std::string newest;
  for (const File& file : variant.files) {
    const std::string& needed = needed_by(file);
    newest = version_numbers(needed) > version_numbers(newest) ? needed : newest;
  }
  return newest;
}

/// Lists what the user's system must have: the C library or macOS version, and other libraries.
std::string system_text(const Variant& variant, const std::string& platform) {
  std::map<std::string, std::vector<std::string>> versions_of;
  std::set<std::string> required;
  for (const File& file : variant.files) {
    for (const SystemNeed& need : file.system) {
      if (need.builtin || provider_of(need.name, platform) == Provider::libc) {
        continue;
      }
      std::vector<std::string>& versions = versions_of[need.name];
      versions.insert(versions.end(), need.versions.begin(), need.versions.end());
      if (!need.optional) {
        required.insert(need.name);
      }
    }
  }
  std::vector<std::string> parts;
  if (is_musl(platform)) {
    parts.emplace_back("musl");
  } else if (is_linux(platform)) {
    const std::string glibc =
        newest_needed(variant, [&](const File& file) { return glibc_needed_by(file, platform); });
    parts.push_back(glibc.empty() ? "glibc" : "glibc " + glibc + " or later");
  }
  if (const std::string macos = newest_needed(variant, std::mem_fn(&File::min_os));
      !macos.empty()) {
    parts.push_back("macOS " + macos + " or later");
  }
  for (const auto& [name, versions] : versions_of) {
    const std::string newest =
        required.contains(name) ? joined(newest_versions(versions)) : "optional";
    parts.push_back(newest.empty() ? name : std::string(name).append(" (" + newest + ')'));
  }
  return parts.empty() ? "only the OS's own libraries" : printable(joined(parts));
}

std::string fallbacks_text(const Variant& variant) {
  std::set<std::string> names;
  for (const File& file : variant.files) {
    if (file.fallback) {
      names.insert(printable(leaf_of(file.name)));
    }
  }
  return names.empty() ? "" : detail("fallback", joined({names.begin(), names.end()}));
}

std::string variables_text(std::string_view label, const Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables) {
    text += detail(label, printable(name).append("=").append(printable(value)));
  }
  return text;
}

/// The manifest lists a program as data that has imports.
bool is_program_file(const File& file) {
  return file.kind == FileKind::data && !(file.needs.empty() && file.system.empty());
}

bool is_plain_data(const File& file) {
  return file.kind == FileKind::data && !is_program_file(file);
}

std::string file_label(const File& file, const SourcePackage* package) {
  const std::vector<std::pair<bool, std::string>> traits{
      {is_program_file(file), "program"},
      {is_plain_data(file), "data"},
      {file.kind == FileKind::plugin, "plug-in"},
      {file.global, "global"},
      {file.jni, "JNI"},
      {file.on_demand, "on demand"},
      {!file.original_sha256.empty(), "edited"},
      {!file.content.relocations.empty(), "relocated"},
      {!file.other_names.empty(), "also " + joined(file.other_names)}};
  std::string label = file.name + "  (" + size_text(file.content.size);
  for (const auto& [applies, word] : traits) {
    label += applies ? ", " + word : "";
  }
  return printable(label + ')' + (package == nullptr ? "" : "  from " + package->title()));
}

/// Draws files with their dependencies below them, and expands each file only once.
struct DependencyTree {
  const Variant& variant;
  const Credits& credits;
  std::set<std::size_t> drawn = {};

  /// `branch` starts the file's own line, and `below` starts the lines of its dependencies.
  std::string draw(std::size_t index, const std::string& branch = "  ",
                   const std::string& below = "  ") {
    const File& file = variant.files[index];
    if (!drawn.insert(index).second) {
      return branch + printable(file.name) + "  (see above)\n";
    }
    std::string text =
        branch + file_label(file, credits.package_of(variant.name, file.name)) + '\n';
    std::size_t left = file.needs.size() + file.system.size();
    const auto next_branch = [&] { return below + (--left == 0 ? "└─ " : "├─ "); };
    for (const Need& need : file.needs) {
      const std::string own_branch = next_branch();
      text += draw(need.file, own_branch, below + (left == 0 ? "   " : "│  "));
    }
    for (const SystemNeed& need : file.system) {
      text += next_branch() + printable(need.name) +
              (need.optional ? "  (system, optional)\n" : "  (system)\n");
    }
    return text;
  }
};

/// Lists the entries, the other binaries with importers first, the data, the links and the aliases.
std::string files_text(const Variant& variant, const Credits& credits) {
  DependencyTree tree{variant, credits};
  std::string text;
  for (const std::size_t entry : variant.entries) {
    text += tree.draw(entry);
  }
  for (std::size_t file = variant.files.size(); file-- > 0;) {
    text += tree.drawn.contains(file) || is_plain_data(variant.files[file]) ? "" : tree.draw(file);
  }
  for (std::size_t file = 0; file < variant.files.size(); ++file) {
    text += is_plain_data(variant.files[file]) ? tree.draw(file) : "";
  }
  for (const auto& [name, folder] : variant.links) {
    text += "  link " + printable(name + " -> " + (folder.empty() ? "." : folder)) + '\n';
  }
  for (const auto& [alias, file] : variant.aliases) {
    text += "  alias " + printable(alias + " = " + variant.files[file].name) + '\n';
  }
  return text;
}

std::string unknown_origins(const Variant& variant, const Credits& credits) {
  std::vector<std::string> names;
  for (const File& file : variant.files) {
    if (file.kind != FileKind::data && credits.package_of(variant.name, file.name) == nullptr) {
      names.push_back(file.name);
    }
  }
  return names.empty()
             ? ""
             : detail("note", "no origin is known for " + printable(joined(names))) + '\n';
}

/// Quotes text for Graphviz, which interprets backslashes and HTML entities even inside quotes.
std::string dot_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') {
      quoted += '\\';
    }
    quoted += c;
    quoted += c == '&' ? "amp;" : "";
  }
  return quoted + '"';
}

std::string dot_cluster(const Manifest& manifest, const Variant& variant, const std::string& id) {
  const auto node = [&](std::size_t index) { return id + '_' + std::to_string(index); };
  std::string text =
      "  subgraph cluster_" + id + " {\n    label=" + dot_text(heading(manifest, variant)) + ";\n";
  std::map<std::string, std::size_t> system_nodes;
  for (std::size_t index = 0; index < variant.files.size(); ++index) {
    const File& file = variant.files[index];
    const bool is_entry = std::count(variant.entries.begin(), variant.entries.end(), index) > 0;
    text += "    " + node(index) + " [label=" + dot_text(file.name) +
            (file.kind == FileKind::data ? ", shape=note" : "") + (is_entry ? ", style=bold" : "") +
            "];\n";
    for (const Need& need : file.needs) {
      text += "    " + node(index) + " -> " + node(need.file) + ";\n";
    }
    for (const SystemNeed& need : file.system) {
      const auto [known, is_new] =
          system_nodes.emplace(need.name, variant.files.size() + system_nodes.size());
      if (is_new) {
        text +=
            "    " + node(known->second) + " [label=" + dot_text(need.name) + ", style=dashed];\n";
      }
      text += "    " + node(index) + " -> " + node(known->second) + " [style=dashed];\n";
    }
  }
  return text + "  }\n";
}

}  // namespace

std::string variant_summary(const Manifest& manifest, const Variant& variant) {
  const std::string requirements = requirements_text(variant.requirements);
  return heading(manifest, variant) + ": " + counted(variant.files.size(), "file") + ", " +
         size_text(variant.size()) + ", packed to " + size_text(packed_size({&variant, 1})) +
         (requirements.empty() ? "" : detail("requires", requirements)) +
         detail("system", system_text(variant, manifest.platform)) + fallbacks_text(variant) +
         variables_text("env", variant.environment) +
         variables_text("property", variant.properties);
}

std::string summary(const Manifest& manifest) {
  std::string text;
  for (const Variant& variant : manifest.variants) {
    text += variant_summary(manifest, variant) + '\n';
  }
  return text;
}

std::string summary_with_trees(const Manifest& manifest, const Credits& credits) {
  std::vector<std::string> parts;
  for (const Variant& variant : manifest.variants) {
    parts.push_back(variant_summary(manifest, variant) + "\n\n" + files_text(variant, credits) +
                    unknown_origins(variant, credits));
  }
  return joined(parts, "\n");
}

std::string dot_graph(const std::vector<Manifest>& manifests) {
  std::string text = "digraph bundle {\n  rankdir=LR;\n  node [shape=box];\n";
  std::size_t clusters = 0;
  for (const Manifest& manifest : manifests) {
    for (const Variant& variant : manifest.variants) {
      text += dot_cluster(manifest, variant, 'v' + std::to_string(clusters++));
    }
  }
  return text + "}\n";
}

}  // namespace nb::pack
