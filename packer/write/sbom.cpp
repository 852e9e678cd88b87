#include "write/sbom.hpp"

#include <nlohmann/json.hpp>

#include <set>

#include "base/text.hpp"

namespace nb::pack {
namespace {

using Bom = nlohmann::ordered_json;

Bom bom_hashes(const std::string& sha256) {
  return Bom::array({{{"alg", "SHA-256"}, {"content", sha256}}});
}

Bom bom_property(const std::string& name, const std::string& value) {
  return {{"name", "nativebundle:" + name}, {"value", value}};
}

void add_supplier(const Supplier& supplier, Bom& component) {
  if (!supplier.version.empty()) {
    component["version"] = supplier.version;
  }
  component["purl"] = supplier.purl;
  if (!supplier.license.empty()) {
    // Only some kinds of package must spell it as SPDX does.
    component["licenses"].push_back({{"license", {{"name", supplier.license}}}});
  }
  if (!supplier.copyright.empty()) {
    component["copyright"] = supplier.copyright;
  }
}

Bom file_component(const Packed& bundle, const Variant& variant, const File& file) {
  const char* data_type = file.executable ? "application" : "file";
  Bom component = {{"type", file.kind == FileKind::data ? data_type : "library"},
                   {"name", file.name},
                   {"hashes", bom_hashes(file.content.sha256)}};
  if (!file.original_sha256.empty()) {
    Bom original = component;
    original["hashes"] = bom_hashes(file.original_sha256);
    component["pedigree"]["ancestors"].push_back(original);
  }
  if (const Supplier* supplier = bundle.credits.supplier_of(variant.name, file.name)) {
    add_supplier(*supplier, component);
  }
  component["properties"] = Bom::array(
      {bom_property("platform", bundle.manifest.platform), bom_property("variant", variant.name)});
  for (const SystemNeed& need : file.system) {
    component["properties"].push_back(bom_property("system", need.name));
  }
  return component;
}

/// A version 8 UUID, whose other bits are the hash's.
std::string serial_number(const std::string& text) {
  std::string hex = to_hex(sha256(std::as_bytes(std::span(text)))).substr(0, 32);
  hex[12] = hex[16] = '8';
  for (const std::size_t place : {20U, 16U, 12U, 8U}) {
    hex.insert(place, "-");
  }
  return "urn:uuid:" + hex;
}

}  // namespace

std::string sbom_text(const std::vector<Packed>& bundles) {
  Bom components = Bom::array();
  Bom dependencies = Bom::array();
  std::set<std::string> names;
  std::set<std::string> roots;
  for (const Packed& bundle : bundles) {
    names.insert(bundle.manifest.name);
    for (const Variant& variant : bundle.manifest.variants) {
      const std::string start =
          joined({bundle.manifest.name, bundle.manifest.platform, variant.name, ""}, "/");
      std::set<std::string> imported;
      for (const File& file : variant.files) {
        components.push_back(file_component(bundle, variant, file));
        components.back()["bom-ref"] = start + file.name;
        std::set<std::string> needs;
        for (const Need& need : file.needs) {
          needs.insert(start + variant.files[need.file].name);
        }
        dependencies.push_back({{"ref", start + file.name}, {"dependsOn", needs}});
        imported.merge(needs);
      }
      for (std::size_t index = 0; index < variant.files.size(); ++index) {
        const std::string reference = start + variant.files[index].name;
        if (!imported.contains(reference) ||
            std::count(variant.entries.begin(), variant.entries.end(), index) > 0) {
          roots.insert(reference);
        }
      }
    }
  }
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
