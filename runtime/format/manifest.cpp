#include "format/manifest.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nb {

std::uint64_t Content::packed_size() const {
  std::uint64_t total = 0;
  for (const Frame& frame : frames) {
    total += frame.packed_size;
  }
  return total;
}

const char* kind_name(FileKind kind) {
  if (kind == FileKind::library) {
    return "library";
  }
  return kind == FileKind::plugin ? "plugin" : "data";
}

std::vector<std::string> File::all_names() const {
  std::vector<std::string> names{name};
  names.insert(names.end(), other_names.begin(), other_names.end());
  return names;
}

std::uint64_t Variant::size() const {
  std::uint64_t total = 0;
  for (const File& file : files) {
    total += file.content.size;
  }
  return total;
}

std::optional<std::size_t> Variant::library_named(std::string_view file_name) const {
  for (std::size_t index = 0; index < files.size(); ++index) {
    const File& file = files[index];
    if (file.kind != FileKind::data &&
        (file.name == file_name ||
         std::count(file.other_names.begin(), file.other_names.end(), file_name) > 0)) {
      return index;
    }
  }
  return std::nullopt;
}

std::string Variant::listing_sha256() const {
  std::string listing;
  const auto add = [&](std::string_view field) { listing.append(field).push_back('\0'); };
  for (const File& file : files) {
    add(kind_name(file.kind));
    add(file.executable ? "executable" : "");
    add(file.jni ? "jni" : "");
    for (const std::string& file_name : file.all_names()) {
      add(file_name);
    }
    add("");
  }
  for (const std::size_t entry : entries) {
    add(files[entry].name);
  }
  return to_hex(sha256(std::as_bytes(std::span(listing))));
}

unsigned Manifest::format() const {
  const auto has_private_imports = [](const File& file) {
    return std::any_of(file.needs.begin(), file.needs.end(),
                       [](const Need& need) { return !need.terms.private_name.empty(); });
  };
  const auto needs_format_2 = [&](const Variant& variant) {
    return variant.needs_groups || !variant.environment.empty() || !variant.properties.empty() ||
           std::any_of(variant.files.begin(), variant.files.end(), has_private_imports);
  };
  return std::any_of(variants.begin(), variants.end(), needs_format_2) ? 2 : 1;
}

}  // namespace nb
