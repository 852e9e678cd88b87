#include "write/manifest_json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace nb::pack {
namespace {

using Json = nlohmann::ordered_json;

/// The same code writes manifest.json, and the more legible output of `inspect --json`.
enum class Style { manifest, inspection };

bool says_nothing(const Json& value) {
  return value.empty() || value == Json(false) || value == Json("");
}

/// In a manifest, drops the keys that are empty or false, since the text is parsed at every start.
Json trimmed(const Json& object, Style style) {
  Json kept = Json::object();
  for (const auto& item : object.items()) {
    const Json& value = item.value();
    if (style == Style::inspection || !says_nothing(value)) {
      kept[item.key()] = value;
    }
  }
  return kept;
}

Json patches_json(const std::vector<BytePatch>& list) {
  Json json = Json::array();
  for (const BytePatch& patch : list) {
    json.push_back(
        {{"offset", patch.offset}, {"bits", to_hex(std::as_bytes(std::span(patch.bits)))}});
  }
  return json;
}

std::string hex_32(std::size_t number) {
  return to_hex(std::array{std::byte(number >> 24U), std::byte(number >> 16U),
                           std::byte(number >> 8U), std::byte(number)});
}

std::string frame_table(const std::vector<Frame>& frames) {
  std::string table;
  for (const Frame& frame : frames) {
    table += hex_32(frame.size) + hex_32(frame.packed_size) + (frame.lz4 ? "01" : "00") +
             to_hex(frame.sha256);
  }
  return table;
}

std::string hash_table(const std::vector<std::uint32_t>& hashes) {
  std::string table;
  for (const std::uint32_t hash : hashes) {
    table += hex_32(hash);
  }
  return table;
}

Json elf_summary_json(const ElfSummary& elf, const File& file) {
  // To keep the text short, an import is written as an index into `needs` and `system`, joined.
  std::vector<std::string_view> known;
  for (const Need& need : file.needs) {
    known.emplace_back(need.import);
  }
  for (const SystemNeed& need : file.system) {
    known.emplace_back(need.name);
  }
  Json json = {{"soname", elf.soname}, {"rpath", elf.rpath}, {"calls_dlopen", elf.calls_dlopen}};
  for (const std::string& import : elf.imports) {
    const auto place = std::find(known.begin(), known.end(), import);
    json["imports"].push_back(place == known.end() ? Json(import) : Json(place - known.begin()));
  }
  json = trimmed(json, Style::manifest);
  json["symbol_table"] = hash_table(elf.symbol_hashes);
  json["weak_import_table"] = hash_table(elf.weak_import_hashes);
  if (elf.lookups) {
    json["lookups"] = *elf.lookups;
  }
  return json;
}

Json need_json(const Need& need, const Variant& variant, Style style) {
  Json json = {{"import", need.import}, {"file", variant.files[need.file].name}};
  if (style == Style::manifest) {
    json["versions"] = need.terms.versions;
    json["symbols"] = need.terms.symbols;
    json["patches"] = patches_json(need.terms.patches);
  }
  return trimmed(json, style);
}

Json file_json(const File& file, const Variant& variant, Style style) {
  Json json = {{"name", file.name},
               {"other_names", file.other_names},
               {"kind", kind_name(file.kind)},
               {"size", file.content.size},
               {"sha256", file.content.sha256},
               {"original_sha256", file.original_sha256},
               {"object", file.content.object},
               {"executable", file.executable},
               {"jni", file.jni},
               {"on_demand", file.on_demand},
               {"global", file.global},
               {"fallback", file.fallback},
               {"overridden", file.overridden},
               {"min_os", file.min_os},
               {"needs", Json::array()},
               {"system", Json::array()}};
  for (const Need& need : file.needs) {
    json["needs"].push_back(need_json(need, variant, style));
  }
  for (const SystemNeed& need : file.system) {
    json["system"].push_back(trimmed({{"name", need.name},
                                      {"versions", need.versions},
                                      {"search", need.search},
                                      {"optional", need.optional},
                                      {"builtin", need.builtin}},
                                     style));
  }
  if (style == Style::inspection) {
    json["packed_size"] = file.content.packed_size();
    return json;
  }
  json["private_name"] = file.private_name;
  json["patches"] = patches_json(file.patches);
  json["search_order"] = file.search_order;
  for (const PathSlot& slot : file.content.relocations.slots) {
    json["path_slots"].push_back(
        {{"offset", slot.offset}, {"size", slot.size}, {"text", slot.text}});
  }
  json["path_insertions"] = file.content.relocations.insertions;
  json["frame_table"] = frame_table(file.content.frames);
  if (file.elf) {
    json["elf"] = elf_summary_json(*file.elf, file);
  }
  return trimmed(json, style);
}

Json variant_json(const Variant& variant, Style style) {
  const Requirements& required = variant.requirements;
  Json json = {{"name", variant.name},
               {"requires", trimmed({{"cpu", required.cpu}, {"cuda", required.cuda}}, style)},
               {"system_search", variant.system_search},
               {"entries", Json::array()},
               {"aliases", Json::object()},
               {"links", variant.links},
               {"isolate", variant.isolate},
               {"needs_groups", variant.needs_groups},
               {"env", variant.environment},
               {"properties", variant.properties}};
  if (style == Style::inspection) {
    json["listing_sha256"] = variant.listing_sha256();
  }
  if (required.page_size != 0) {
    json["requires"]["page_size"] = required.page_size;
  }
  for (const auto& [key, value] : required.unknown) {
    json["requires"][key] = Json::parse(value);
  }
  for (const std::size_t entry : variant.entries) {
    json["entries"].push_back(variant.files[entry].name);
  }
  for (const auto& [alias, file] : variant.aliases) {
    json["aliases"][alias] = variant.files[file].name;
  }
  json = trimmed(json, style);
  for (const File& file : variant.files) {
    json["files"].push_back(file_json(file, variant, style));
  }
  return json;
}

Json manifest_json(const Manifest& manifest, Style style) {
  Json json = {{"format", manifest.format},
               {"name", manifest.name},
               {"version", manifest.version},
               {"platform", manifest.platform}};
  for (const Variant& variant : manifest.variants) {
    json["variants"].push_back(variant_json(variant, style));
  }
  return json;
}

std::string sealed_text(const Manifest& manifest) {
  return with_seal(manifest_json(manifest, Style::manifest).dump());
}

/// Throws unless the runtime accepts the text.
std::string checked_text(const Manifest& manifest) {
  std::string text = sealed_text(manifest);
  parse_manifest(text);
  return text;
}

Manifest without_elf_summaries(Manifest manifest) {
  for (Variant& variant : manifest.variants) {
    for (File& file : variant.files) {
      file.elf.reset();
    }
  }
  return manifest;
}

}  // namespace

std::string manifest_text(const Manifest& manifest) {
  try {
    return checked_text(manifest);
  } catch (const std::exception&) {
    // Try again without the ELF summaries, which are only an optimization. They may have pushed the
    // manifest past its limits, or may contain a symbol name that is not UTF-8.
  }
  const std::string about = "cannot write the bundle for " + manifest.platform + ": ";
  try {
    return checked_text(without_elf_summaries(manifest));
  } catch (const Error& error) {
    throw Error(error.code(), about + error.what());
  } catch (const Json::type_error&) {
    throw Error(NB_INVALID_ARGUMENT,
                about + "a version, an alias, a variable or an import is not UTF-8");
  }
}

std::string first_unknown_key(const std::string& text, const Manifest& manifest) {
  // These keys of earlier formats are not needed in this one, or are written in another form.
  const std::set<std::string> retired{"listing_sha256", "load_alone", "search_order", "frames",
                                      format_2_patches_key};
  for (const Json& change : Json::diff(Json::parse(sealed_text(manifest)), Json::parse(text))) {
    if (change.at("op") == "add" && !says_nothing(change.at("value"))) {
      std::string key = Json::json_pointer(change.at("path").get<std::string>()).back();
      if (!retired.contains(key)) {
        return key;
      }
    }
  }
  return "";
}

std::string inspection_json(const std::vector<Found>& bundles) {
  Json list = Json::array();
  for (const Found& bundle : bundles) {
    list.push_back(manifest_json(bundle.manifest, Style::inspection));
    list.back()["signatures"] = bundle.signatures;
    for (Json& variant : list.back()["variants"]) {
      for (Json& file : variant["files"]) {
        const SourcePackage* known = bundle.credits.package_of(variant["name"], file["name"]);
        const SourcePackage none;
        const SourcePackage& supplier = known == nullptr ? none : *known;
        file["origin"] = {{"name", supplier.name},
                          {"version", supplier.version},
                          {"purl", supplier.purl},
                          {"license", supplier.license}};
      }
    }
  }
  return Json{{"bundles", list}}.dump(2);
}

}  // namespace nb::pack
