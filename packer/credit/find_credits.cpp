#include "credit/find_credits.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

using PackagesByFile = std::map<Path, std::shared_ptr<const SourcePackage>>;

/// Whether dpkg or rpm may know a path. Reading their databases is slow, and they list nothing in a
/// home or temp folder.
bool may_be_system_file(const std::string& path) {
  const auto folders = {"usr/", "lib", "opt/", "bin/", "sbin/", "etc/"};
  return std::ranges::any_of(folders, [&](auto top) { return path.starts_with(top); });
}

/// Any folder above a file may be the root of a system, a conda environment or an unpacked package.
/// The nearest root that knows the file wins, because the map visits a folder after its parents.
void search_package_databases(PackagesByFile& packages) {
  std::map<Path, PackagesByPath> by_root;
  for (const auto& [file, package] : packages) {
    for (Path root = file; root.has_relative_path();) {
      root = root.parent_path();
      by_root[root].emplace(text_of(file.lexically_relative(root)), nullptr);
    }
  }
  for (auto& [root, below] : by_root) {
    if (std::ranges::any_of(below,
                            [](const auto& file) { return may_be_system_file(file.first); })) {
      find_in_rpm(root, below);
      find_in_dpkg(root, below);
    }
    find_in_conda(root, below);
    find_in_nuget_folder(root, below);
    for (const auto& [name, package] : below) {
      if (package) {
        packages[root / name] = package;
      }
    }
  }
}

PackagesByFile find_packages(const std::vector<Plan>& plans, const OpenArchives& archives) {
  PackagesByFile outside;
  PackagesByFile inside;
  for (const Plan& plan : plans) {
    for (const Origin& origin : plan.origins) {
      (archives.holds(origin.bytes.path) ? inside : outside).emplace(origin.bytes.path, nullptr);
    }
  }
  search_package_databases(outside);
  for (const OpenArchive& archive : archives.all) {
    const auto package = package_of_archive(archive.file, archive.package_metadata);
    for (auto& [file, known] : inside) {
      known = is_within(file, archive.root) ? package : known;
    }
  }
  outside.merge(inside);
  return outside;
}

LicenceTexts own_licences(const Recipe& recipe, Diagnostics& diagnostics) {
  LicenceTexts texts;
  for (const Path& given : recipe.licenses) {
    const std::vector<Path> files =
        is_folder(given) ? files_below(given, is_hidden) : std::vector{given};
    if (files.empty()) {
      diagnostics.error(shown(given) + ": holds no licence");
    }
    for (const Path& file : files) {
      const std::string text = read_whole_file(file);
      if (text.empty() || starts_like_a_binary(text)) {
        diagnostics.error(shown(file) + ": is given as a licence, but has no text");
      }
      texts.add(text_of(file.filename()), text);
    }
  }
  return texts;
}

void note_gap(const std::string& gap, const std::set<std::string>& names,
              Diagnostics& diagnostics) {
  if (!names.empty()) {
    diagnostics.note(gap + first_few({names.begin(), names.end()}) +
                     detail("fix", "add the text with --license"));
  }
}

}  // namespace

std::map<std::string, Credits> find_credits(const std::vector<Plan>& plans, const Recipe& recipe,
                                            const OpenArchives& archives,
                                            Diagnostics& diagnostics) {
  const PackagesByFile packages = find_packages(plans, archives);
  const LicenceTexts own = own_licences(recipe, diagnostics);
  std::map<std::string, Credits> credits;
  std::set<std::string> unknown;
  std::set<std::string> without_text;
  bool has_packages = false;
  for (const Plan& plan : plans) {
    credits[plan.platform].own = own;
    for (std::size_t index = 0; index < plan.size(); ++index) {
      const Origin& origin = plan.origins[index];
      const std::string& name = plan.variant.files[index].name;
      // The placeholder in an empty folder is no package's file.
      const SourcePackage* package =
          is_folder(origin.found_at) ? nullptr : packages.at(origin.bytes.path).get();
      if (package != nullptr) {
        credits[plan.platform].add(plan.variant.name, name, *package);
        has_packages = true;
      }
      if (package != nullptr && package->states_a_licence()) {
        if (package->texts.by_name().empty()) {
          without_text.insert(package->title());
        }
      } else if (origin.binary != nullptr && (!origin.is_input || own.by_name().empty())) {
        unknown.insert(name);
      }
    }
  }
  // Missing licences are reported only if some file has a package, or the user asked for licences
  // or an SBOM. Otherwise the bundle has no credits at all, so it cannot seem to have complete
  // ones.
  if (has_packages || !recipe.licenses.empty() || !recipe.sbom.empty()) {
    note_gap("no licence is known for ", unknown, diagnostics);
    note_gap("only a licence's name, and no text, was found for ", without_text, diagnostics);
  }
  return credits;
}

}  // namespace nb::pack
