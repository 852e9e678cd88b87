#include "write/sbom.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "base/text.hpp"
#include "credit/formats.hpp"

namespace nb::pack {
namespace {

using Bom = nlohmann::ordered_json;

Bom bom_hashes(const std::string& sha256) {
  return Bom::array({{{"alg", "SHA-256"}, {"content", sha256}}});
}

/// An empty value is left out.
void add_property(Bom& component, const std::string& name, const std::string& value) {
  if (!value.empty()) {
    component["properties"].push_back({{"name", name}, {"value", value}});
  }
}

Bom bom_licence(const std::string& statement) {
  const std::optional<std::string> spdx = spdx_expression(statement);
  if (spdx &&
      (spdx->find_first_of(" (+") != std::string::npos || spdx->starts_with("LicenseRef-"))) {
    return {{"expression", *spdx}};
  }
  return {{"license", {{spdx ? "id" : "name", spdx.value_or(statement)}}}};
}

void add_package_facts(const SourcePackage& package, Bom& component) {
  if (!package.version.empty()) {
    component["version"] = package.version;
  }
  component["purl"] = package.purl;
  if (!package.license.empty()) {
    component["licenses"].push_back(bom_licence(package.license));
  }
  if (!package.copyright.empty()) {
    component["copyright"] = package.copyright;
  }
}

Bom file_component(const PackedBundle& bundle, const Variant& variant, const File& file) {
  const char* data_type = file.executable ? "application" : "file";
  Bom component = {{"type", file.kind == FileKind::data ? data_type : "library"},
                   {"name", file.name},
                   {"hashes", bom_hashes(file.content.sha256)}};
  if (!file.original_sha256.empty()) {
    Bom original = component;
    original["hashes"] = bom_hashes(file.original_sha256);
    component["pedigree"]["ancestors"].push_back(original);
  }
  if (const SourcePackage* package = bundle.credits.package_of(variant.name, file.name)) {
    add_package_facts(*package, component);
  }
  add_property(component, "nativebundle:platform", bundle.manifest.platform);
  add_property(component, "nativebundle:variant", variant.name);
  for (const SystemNeed& need : file.system) {
    add_property(component, "nativebundle:system", need.name);
  }
  return component;
}

/// Adds a variant's files and their imports. Returns the references of the files that the bundle
/// itself depends on: the entries, and whatever no file imports.
std::set<std::string> add_file_components(const PackedBundle& bundle, const Variant& variant,
                                          Bom& components, Bom& dependencies) {
  const auto reference = [&](const File& file) {
    return joined({bundle.manifest.name, bundle.manifest.platform, variant.name, file.name}, "/");
  };
  std::set<std::string> roots;
  std::set<std::string> imported;
  for (const File& file : variant.files) {
    components.push_back(file_component(bundle, variant, file));
    components.back()["bom-ref"] = reference(file);
    std::set<std::string> needs;
    for (const Need& need : file.needs) {
      needs.insert(reference(variant.files[need.file]));
    }
    dependencies.push_back({{"ref", reference(file)}, {"dependsOn", needs}});
    imported.merge(needs);
    roots.insert(reference(file));
  }
  std::erase_if(roots, [&](const std::string& root) { return imported.contains(root); });
  for (const std::size_t entry : variant.entries) {
    roots.insert(reference(variant.files[entry]));
  }
  return roots;
}

/// Security advisories refer to source packages. The Trivy scanner reads the source package's name
/// and version only from properties of its own, so this adds them.
Bom system_package_component(const SourcePackage& package) {
  Bom component = {{"type", "library"}, {"name", package.name}, {"bom-ref", package.purl}};
  add_package_facts(package, component);
  std::vector<std::string> source = split(purl_qualifier(package.purl, "upstream"), '@');
  if (std::string& name = source.front(); name.ends_with(".rpm")) {
    name = name.substr(0, name.rfind('-', name.rfind('-') - 1));  // name-version-release.src.rpm
  }
  add_property(component, "aquasecurity:trivy:SrcName", source.front());
  add_property(component, "aquasecurity:trivy:SrcVersion", source.size() > 1 ? source[1] : "");
  return component;
}

/// `distro` is "<ID>-<VERSION_ID>", from os-release.
Bom system_component(const std::string& distro) {
  const std::map<std::string, std::string> names_in_trivy{
      {"almalinux", "alma"}, {"amzn", "amazon"}, {"ol", "oracle"}, {"rhel", "redhat"}};
  const std::size_t dash = distro.rfind('-');
  const std::string id = distro.substr(0, dash);
  return {{"type", "operating-system"},
          {"name", names_in_trivy.contains(id) ? names_in_trivy.at(id) : id},
          {"version", distro.substr(dash + 1)},
          {"bom-ref", "os:" + distro}};
}

/// A scanner looks a deb or rpm package up by its own name, in the advisories of its distribution.
/// So each of those packages is a component too, and so is each distribution.
void add_system_packages(const std::vector<PackedBundle>& bundles, Bom& components,
                         Bom& dependencies) {
  std::map<std::string, const SourcePackage*> packages;
  for (const PackedBundle& bundle : bundles) {
    for (const auto& [folder, package] : bundle.credits.packages()) {
      if (package.purl.starts_with("pkg:deb/") || package.purl.starts_with("pkg:rpm/")) {
        packages.emplace(package.purl, &package);
      }
    }
  }
  std::map<std::string, std::vector<std::string>> by_distro;
  for (const auto& [purl, package] : packages) {
    components.push_back(system_package_component(*package));
    by_distro[purl_qualifier(purl, "distro")].push_back(purl);
  }
  by_distro.erase("");
  for (const auto& [distro, purls] : by_distro) {
    components.push_back(system_component(distro));
    dependencies.push_back({{"ref", components.back()["bom-ref"]}, {"dependsOn", purls}});
  }
}

/// Returns a UUID that is made from the hash of `text`, so that it is reproducible. The two '8'
/// digits mark it as version 8 (custom) of the standard variant.
std::string serial_number(const std::string& text) {
  std::string hex = to_hex(sha256(std::as_bytes(std::span(text)))).substr(0, 32);
  hex[12] = hex[16] = '8';
  for (const std::size_t place : {20U, 16U, 12U, 8U}) {
    hex.insert(place, "-");
  }
  return "urn:uuid:" + hex;
}

}  // namespace

std::string sbom_text(const std::vector<PackedBundle>& bundles) {
  Bom components = Bom::array();
  Bom dependencies = Bom::array();
  std::set<std::string> names;
  std::set<std::string> roots;
  for (const PackedBundle& bundle : bundles) {
    names.insert(bundle.manifest.name);
    for (const Variant& variant : bundle.manifest.variants) {
      roots.merge(add_file_components(bundle, variant, components, dependencies));
    }
  }
  add_system_packages(bundles, components, dependencies);
  const std::string name = joined({names.begin(), names.end()}, "+");
  Bom subject = {{"type", "library"}, {"name", name}, {"bom-ref", name}};
  if (const std::string& version = bundles.front().manifest.version;
      names.size() == 1 && !version.empty()) {
    subject["version"] = version;
  }
  dependencies.insert(dependencies.begin(), Bom{{"ref", name}, {"dependsOn", roots}});
  const Bom tool = {{"type", "application"}, {"name", "nbpack"}, {"version", NATIVEBUNDLE_VERSION}};
  Bom bom = {
      {"bomFormat", "CycloneDX"},
      {"specVersion", "1.6"},
      {"serialNumber", ""},
      {"version", 1},
      {"metadata", {{"tools", {{"components", Bom::array({tool})}}}, {"component", subject}}},
      {"components", components},
      {"dependencies", dependencies}};
  const auto text = [&] { return bom.dump(2, ' ', false, Bom::error_handler_t::replace) + '\n'; };
  bom["serialNumber"] = serial_number(text());
  return text();
}

}  // namespace nb::pack
