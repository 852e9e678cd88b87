// Turns the text of manifest.json into a Manifest. The text is not trusted, so every limit, name
// and index is checked here, and the rest of the runtime relies on that.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/file_names.hpp"
#include "format/manifest.hpp"

namespace nb {
namespace {

using Json = nlohmann::json;

[[noreturn]] void malformed(const std::string& problem) {
  throw Error(NB_DAMAGED, "its manifest " + problem);
}

/// The position of the quote that ends the JSON string which starts at `start`, or the text's size.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  for (auto end = text.find('"', start + 1); end != std::string_view::npos;
       end = text.find('"', end + 1)) {
    const std::size_t backslashes = end - 1 - text.find_last_not_of('\\', end - 1);
    if (backslashes % 2 == 0) {
      return end;
    }
  }
  return text.size();
}

/// A table is a long string of hexadecimal digits under a key such as `frame_table`. Tables can be
/// most of a manifest, and the JSON library reads strings slowly, so they are cut out of the text
/// before it is parsed.
using Tables = std::vector<std::string_view>;

/// Moves the tables to `tables`, and returns `text` with -1 in place of the first, -2 in place of
/// the second, and so on. A table with white space after its key stays in the text, which is only
/// slower. This also checks the size limits, since parsed JSON takes far more memory than its text.
std::string without_tables(std::string_view text, Tables& tables) {
  constexpr std::size_t depth_of_a_file = 5;  // top level, variants, variant, files, file
  if (text.size() > limits::manifest_bytes) {
    malformed("is larger than the limit of 16 MiB");
  }
  std::string rest;
  std::size_t copied = 0;
  std::size_t depth = 0;
  std::size_t values = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      const std::size_t start = std::exchange(i, end_of_string(text, i));
      if (depth >= depth_of_a_file && text.substr(0, start).ends_with(R"(_table":)") &&
          i < text.size()) {
        tables.push_back(text.substr(start + 1, i - start - 1));
        rest.append(text.substr(copied, start - copied));
        rest.append('-' + std::to_string(tables.size()) + ' ');
        copied = i + 1;
      }
    } else if (c == ',') {
      ++values;
    } else if (c == '-' && depth >= depth_of_a_file) {
      // It would pass for a reference to a table, and could make one table be decoded many times.
      malformed("has a negative number");
    } else if (c == '[' || c == '{') {
      ++values;
      if (++depth > limits::manifest_depth) {
        malformed("is nested deeper than the limit of 32 levels");
      }
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
  if (values > limits::manifest_values) {
    malformed("has more than the limit of 1,000,000 values");
  }
  return rest.append(text.substr(copied));
}

Json parse_json(std::string_view text) {
  Json json = Json::parse(text.data(), text.data() + text.size(), nullptr, false);
  if (json.is_discarded()) {
    malformed("is not valid JSON: it was cut short or damaged");
  }
  return json;
}

/// Decodes pairs of lower-case hexadecimal digits. Returns nothing for any other text.
std::optional<std::string> from_hex(std::string_view hex) {
  static constexpr unsigned char invalid = 16;  // A bit that no digit has, so it shows in `seen`.
  static constexpr auto digit_values = [] {
    std::array<unsigned char, 256> values{};
    values.fill(invalid);
    for (unsigned char value = 0; value < 16; ++value) {
      values[static_cast<unsigned char>("0123456789abcdef"[value])] = value;
    }
    return values;
  }();
  std::string bytes(hex.size() / 2, '\0');
  // The core is optimised for size, so accessors may not be inlined. The loop uses raw pointers.
  const unsigned char* values = digit_values.data();
  const auto* digit = reinterpret_cast<const unsigned char*>(hex.data());
  unsigned seen = 0;
  for (char *byte = bytes.data(), *end = byte + bytes.size(); byte != end; ++byte, digit += 2) {
    seen |= values[digit[0]] | values[digit[1]];
    *byte = static_cast<char>(values[digit[0]] * 16 + values[digit[1]]);
  }
  return seen < invalid && hex.size() % 2 == 0 ? std::optional(std::move(bytes)) : std::nullopt;
}

std::uint32_t big_endian_32(const char* start) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(start);
  return std::uint32_t{bytes[0]} << 24U | std::uint32_t{bytes[1]} << 16U |
         std::uint32_t{bytes[2]} << 8U | bytes[3];
}

/// Typed access to one JSON object. A key that is absent reads as empty, unless it is required.
class Fields {
 public:
  /// `owner` says which object this is, for error messages.
  Fields(const Json& object, std::string owner) : object_(object), owner_(std::move(owner)) {
    if (!object.is_object()) {
      malformed("has something other than a JSON object for " + owner_);
    }
  }

  [[noreturn]] void bad(std::string_view key) const {
    malformed("has a missing or invalid " + in_quotes(key) + " in " + owner_);
  }

  [[nodiscard]] bool has(const char* key) const { return object_.contains(key); }

  [[nodiscard]] std::string text(const char* key) const {
    const Json* value = find(key, Json::value_t::string);
    return value == nullptr ? "" : as_text(*value, key);
  }

  [[nodiscard]] std::string required_text(const char* key) const {
    std::string value = text(key);
    if (value.empty()) {
      bad(key);
    }
    return value;
  }

  [[nodiscard]] std::string hash(const char* key) const {
    std::string value = text(key);
    if (value.size() != 2 * sizeof(Digest) || !from_hex(value)) {
      bad(key);
    }
    return value;
  }

  [[nodiscard]] std::uint64_t number(const char* key) const {
    const Json* value = find(key, Json::value_t::number_unsigned);
    if (value == nullptr) {
      bad(key);
    }
    return value->get<std::uint64_t>();
  }

  [[nodiscard]] bool flag(const char* key) const {
    const Json* value = find(key, Json::value_t::boolean);
    return value != nullptr && value->get<bool>();
  }

  [[nodiscard]] const Json& list(const char* key) const {
    const Json* value = find(key, Json::value_t::array);
    return value == nullptr ? nothing_ : *value;
  }

  [[nodiscard]] const Json& object(const char* key) const {
    const Json* value = find(key, Json::value_t::object);
    return value == nullptr ? nothing_ : *value;
  }

  [[nodiscard]] std::vector<std::string> texts(const char* key) const {
    std::vector<std::string> values;
    for (const Json& value : list(key)) {
      values.push_back(as_text(value, key));
    }
    return values;
  }

  /// Decodes a required table of `record_size`-byte records. Its JSON value is a string, or the
  /// negative number that without_tables() put in the string's place.
  [[nodiscard]] std::string table(const char* key, std::size_t record_size,
                                  const Tables& tables) const {
    const auto value = object_.find(key);
    std::optional<std::string> bytes;
    if (value != object_.end() && value->is_string()) {
      bytes = from_hex(value->get_ref<const std::string&>());
    } else if (value != object_.end() && value->type() == Json::value_t::number_integer) {
      const auto index = static_cast<std::uint64_t>(-(value->get<std::int64_t>() + 1));
      bytes = index < tables.size() ? from_hex(tables[static_cast<std::size_t>(index)]) : bytes;
    }
    if (!bytes || bytes->size() % record_size != 0) {
      bad(key);
    }
    return std::move(*bytes);
  }

  /// Rejects a string that contains a NUL, since the OS would truncate it there.
  [[nodiscard]] std::string as_text(const Json& value, const char* key) const {
    if (!value.is_string() || value.get_ref<const std::string&>().find('\0') != std::string::npos) {
      bad(key);
    }
    return value.get<std::string>();
  }

 private:
  [[nodiscard]] const Json* find(const char* key, Json::value_t type) const {
    const auto found = object_.find(key);
    if (found == object_.end()) {
      return nullptr;
    }
    if (found->type() != type) {
      bad(key);
    }
    return &*found;
  }

  const Json& object_;
  std::string owner_;
  Json nothing_;
};

/// A fallback's private name becomes a file's name, so only the forms that nbpack makes are valid.
bool is_fallback_private_name(std::string_view name) {
  const bool is_dll = name.starts_with("nb") && name.ends_with(".dll");
  const std::string_view digits = is_dll                     ? name.substr(2, name.size() - 6)
                                  : name.starts_with(".nb-") ? name.substr(4)
                                                             : "";
  return !digits.empty() && digits.size() <= 64 && is_hex(digits, digits.size());
}

std::vector<BytePatch> parse_patches(const Fields& owner, std::uint64_t file_size) {
  std::vector<BytePatch> parsed;
  for (const Json& item : owner.list(owner.has("patches") ? "patches" : format_2_patches_key)) {
    const Fields patch(item, "a patch");
    const std::uint64_t offset = patch.number("offset");
    std::optional<std::string> bits = from_hex(patch.required_text("bits"));
    if (!bits || offset > file_size || bits->size() > file_size - offset) {
      patch.bad("bits");
    }
    parsed.push_back({offset, std::move(*bits)});
  }
  return parsed;
}

Relocations parse_relocations(const Fields& file, std::uint64_t file_size) {
  Relocations relocations;
  for (const Json& item : file.list("path_slots")) {
    const Fields slot(item, "a path slot");
    const std::uint64_t offset = slot.number("offset");
    const std::uint64_t size = slot.number("size");
    if (offset > file_size || size > file_size - offset || size > limits::frame_bytes) {
      slot.bad("size");
    }
    relocations.slots.push_back(
        {offset, static_cast<std::size_t>(size), slot.required_text("text")});
  }
  std::uint64_t last = 0;
  for (const Json& offset : file.list("path_insertions")) {
    if (!offset.is_number_unsigned() || offset.get<std::uint64_t>() < last ||
        offset.get<std::uint64_t>() > file_size) {
      file.bad("path_insertions");
    }
    last = relocations.insertions.emplace_back(offset.get<std::uint64_t>());
  }
  return relocations;
}

/// `file` is the file's name in quotes, and `hash` points to the bytes of a SHA-256 hash.
Frame checked_frame(const std::string& file, std::uint64_t size, std::uint64_t packed_size,
                    const char* hash, bool lz4) {
  if (size > limits::frame_bytes) {
    malformed("gives " + file + " a frame larger than the limit of 16 MiB");
  }
  // Even incompressible data grows by less than this under zstd or LZ4.
  if (packed_size == 0 || packed_size > size + size / 128 + 1024) {
    malformed("has a missing or invalid \"packed_size\" in a frame of " + file);
  }
  Frame frame{static_cast<std::size_t>(size), static_cast<std::size_t>(packed_size), {}, lz4};
  std::memcpy(frame.sha256.data(), hash, frame.sha256.size());
  return frame;
}

/// Formats 1 and 2 have a JSON object for each frame.
std::vector<Frame> parse_frame_list(const Fields& fields, const std::string& file) {
  std::vector<Frame> frames;
  for (const Json& item : fields.list("frames")) {
    const Fields frame(item, "a frame of " + file);
    const std::optional<std::string> hash = from_hex(frame.text("sha256"));
    if (!hash || hash->size() != sizeof(Digest)) {
      frame.bad("sha256");
    }
    frames.push_back(checked_frame(file, frame.number("size"), frame.number("packed_size"),
                                   hash->data(), frame.flag("lz4")));
  }
  return frames;
}

/// Each record has the size and the packed size in 4 big-endian bytes each, then one byte for the
/// codec (0 for zstd, 1 for LZ4), and then the hash.
std::vector<Frame> parse_frame_table(const Fields& fields, const std::string& file,
                                     const Tables& tables) {
  constexpr std::size_t record_size = 9 + sizeof(Digest);
  const std::string table = fields.table("frame_table", record_size, tables);
  std::vector<Frame> frames;
  frames.reserve(table.size() / record_size);
  for (std::size_t start = 0; start < table.size(); start += record_size) {
    const char* record = &table[start];
    if (record[8] != 0 && record[8] != 1) {
      fields.bad("frame_table");
    }
    frames.push_back(checked_frame(file, big_endian_32(record), big_endian_32(record + 4),
                                   record + 9, record[8] == 1));
  }
  return frames;
}

Content parse_content(const Fields& fields, const std::string& file, const Tables& tables) {
  Content content{fields.number("size"), fields.hash("sha256"), fields.hash("object"), {}};
  if (content.size > limits::file_bytes) {
    malformed("makes " + file + " larger than the limit of 16 GiB");
  }
  content.frames = fields.has("frames") ? parse_frame_list(fields, file)
                                        : parse_frame_table(fields, file, tables);
  std::uint64_t total = 0;
  for (const Frame& frame : content.frames) {
    total += frame.size;
  }
  if (content.frames.empty() || total != content.size) {
    malformed("gives " + file + " a size that its frames do not add up to");
  }
  content.relocations = parse_relocations(fields, content.size);
  return content;
}

FileKind parse_kind(const Fields& fields) {
  for (const FileKind kind : {FileKind::library, FileKind::plugin, FileKind::data}) {
    if (fields.text("kind") == kind_name(kind)) {
      return kind;
    }
  }
  fields.bad("kind");
}

/// Turns the names by which a manifest refers to its libraries into indices.
class LibraryIndex {
 public:
  explicit LibraryIndex(const Json& files) {
    std::size_t index = 0;
    for (const Json& file : files) {
      const Fields fields(file, "a file");
      if (fields.text("kind") != "data") {
        indices_.emplace(fields.required_text("name"), index);
        places_.insert(index);
      }
      ++index;
    }
  }

  [[nodiscard]] std::size_t of(const std::string& name) const {
    const auto found = indices_.find(name);
    if (found == indices_.end()) {
      malformed("refers to a library " + in_quotes(name) + " that it does not list");
    }
    return found->second;
  }

  /// Reads a list of libraries that are given by their positions in `files`.
  [[nodiscard]] std::vector<std::size_t> places(const Fields& fields, const char* key) const {
    std::vector<std::size_t> found;
    for (const Json& place : fields.list(key)) {
      if (!place.is_number_unsigned() || !places_.contains(place.get<std::uint64_t>())) {
        fields.bad(key);
      }
      found.push_back(place.get<std::size_t>());
    }
    return found;
  }

 private:
  std::map<std::string, std::size_t> indices_;
  std::set<std::uint64_t> places_;
};

std::vector<std::uint32_t> hashes_in(const std::string& table) {
  std::vector<std::uint32_t> hashes(table.size() / 4);
  const char* record = table.data();
  for (std::uint32_t& hash : hashes) {
    hash = big_endian_32(record);
    record += 4;
  }
  return hashes;
}

/// `file` must already have `needs` and `system`: a number in `imports` indexes the two, joined.
ElfSummary parse_elf_summary(const Fields& fields, const File& file, const Tables& tables) {
  ElfSummary elf;
  elf.soname = fields.text("soname");
  elf.rpath = fields.text("rpath");
  elf.calls_dlopen = fields.flag("calls_dlopen");
  elf.symbol_hashes = hashes_in(fields.table("symbol_table", 4, tables));
  elf.weak_import_hashes = hashes_in(fields.table("weak_import_table", 4, tables));
  std::set<std::uint64_t> places;
  for (const Json& import : fields.list("imports")) {
    const std::uint64_t place = import.is_number_unsigned() ? import.get<std::uint64_t>() : ~0ULL;
    if (import.is_number_unsigned() && !places.insert(place).second) {
      fields.bad("imports");  // Each repeat would copy a name of any length.
    }
    if (place < file.needs.size()) {
      elf.imports.push_back(file.needs[static_cast<std::size_t>(place)].import);
    } else if (place - file.needs.size() < file.system.size()) {
      elf.imports.push_back(file.system[static_cast<std::size_t>(place) - file.needs.size()].name);
    } else {
      elf.imports.push_back(fields.as_text(import, "imports"));
    }
  }
  if (fields.has("lookups")) {
    elf.lookups = fields.texts("lookups");
  }
  return elf;
}

File parse_file(const Json& json, const LibraryIndex& libraries, const Tables& tables) {
  File file;
  file.name = Fields(json, "a file").required_text("name");
  const std::string shown = in_quotes(file.name);
  const Fields fields(json, shown);
  file.other_names = fields.texts("other_names");
  file.kind = parse_kind(fields);
  file.content = parse_content(fields, shown, tables);
  if (!fields.text("original_sha256").empty()) {
    file.original_sha256 = fields.hash("original_sha256");
  }
  file.executable = fields.flag("executable");
  file.jni = fields.flag("jni");
  file.on_demand = fields.flag("on_demand");
  file.global = fields.flag("global");
  file.fallback = fields.flag("fallback");
  file.overridden = fields.flag("overridden");
  file.private_name = fields.text("private_name");
  if (!file.private_name.empty() && !is_fallback_private_name(file.private_name)) {
    fields.bad("private_name");
  }
  file.patches = parse_patches(fields, file.content.size);
  file.min_os = fields.text("min_os");
  for (const Json& item : fields.list("needs")) {
    const Fields need(item, "a need of " + shown);
    file.needs.push_back(
        {need.required_text("import"),
         libraries.of(need.required_text("file")),
         {need.texts("versions"), need.texts("symbols"), parse_patches(need, file.content.size)}});
  }
  for (const Json& item : fields.list("system")) {
    const Fields need(item, "a system need of " + shown);
    file.system.push_back({need.required_text("name"), need.texts("versions"), need.texts("search"),
                           need.flag("optional"), need.flag("builtin")});
  }
  file.search_order = libraries.places(fields, "search_order");
  if (fields.has("elf")) {
    file.elf =
        parse_elf_summary({fields.object("elf"), "the ELF summary of " + shown}, file, tables);
  }
  return file;
}

Requirements parse_requirements(const Json& json, const std::string& variant) {
  if (json.is_null()) {
    return {};
  }
  const Fields fields(json, "the requirements of " + variant);
  Requirements requirements{fields.texts("cpu"), fields.text("cuda"), {}};
  if (json.contains("cuda") && version_numbers(requirements.cuda).empty()) {
    fields.bad("cuda");
  }
  for (const auto& item : json.items()) {
    if (item.key() == "page_size") {
      requirements.page_size = fields.number("page_size");
    } else if (item.key() != "cpu" && item.key() != "cuda") {
      requirements.unknown.emplace(item.key(), item.value().dump());
    }
  }
  return requirements;
}

Variables parse_variables(const Fields& fields, const char* key, VariableKind kind) {
  Variables variables;
  for (const auto& item : fields.object(key).items()) {
    if (const auto problem = variable_name_problem(item.key(), kind)) {
      malformed("cannot be followed: " + *problem);
    }
    variables.emplace(item.key(), fields.as_text(item.value(), key));
  }
  return variables;
}

Variant parse_variant(const Json& json, std::string_view platform, const Tables& tables) {
  Variant variant;
  variant.name = Fields(json, "a variant").required_text("name");
  const std::string shown = "variant " + in_quotes(variant.name);
  const Fields fields(json, shown);
  variant.requirements = parse_requirements(fields.object("requires"), shown);
  variant.system_search = fields.texts("system_search");
  variant.isolate = fields.flag("isolate");
  variant.needs_groups = fields.flag("needs_groups");
  variant.environment = parse_variables(fields, "env", VariableKind::environment);
  variant.properties = parse_variables(fields, "properties", VariableKind::property);

  const Json& files = fields.list("files");
  if (files.empty()) {
    fields.bad("files");
  }
  if (files.size() > limits::files) {
    malformed("gives " + shown + " more than the limit of 10,000 files");
  }
  const LibraryIndex libraries(files);
  for (const Json& file : files) {
    variant.files.push_back(parse_file(file, libraries, tables));
  }
  for (const auto& link : fields.object("links").items()) {
    variant.links.emplace(link.key(), fields.as_text(link.value(), "links"));
  }
  if (const auto problem = file_names_problem(variant.files, platform, variant.links)) {
    malformed("cannot be followed: " + *problem);
  }
  for (const std::string& entry : fields.texts("entries")) {
    variant.entries.push_back(libraries.of(entry));
  }
  for (const auto& alias : fields.object("aliases").items()) {
    variant.aliases.emplace(alias.key(), libraries.of(fields.as_text(alias.value(), "aliases")));
  }
  const std::string listing = fields.text("listing_sha256");
  if (!listing.empty() && listing != variant.listing_sha256()) {
    malformed("is damaged: the file names of " + shown + " do not match their hash");
  }
  return variant;
}

void check_format_1_names(const Variant& variant) {
  for (const File& file : variant.files) {
    if (file.is_nested() && (file.kind != FileKind::data || !file.other_names.empty())) {
      malformed(
          "is in format 1, where only a data file with one name can lie in a subfolder, "
          "unlike " +
          in_quotes(file.name));
    }
  }
}

/// Whether a file of format 1 or 2 was renamed by --isolate, which those manifests do not record.
/// Release 0.1.0 made names such as libdep-0123456789abcdef.so.1. Rust's libstd has a name like
/// that already, so the file counts only if the packer also edited it.
bool was_isolated(const File& file) {
  const auto is_made_up = [](std::string_view name) {
    name = name.substr(0, name.find(".so"));
    return contains(name, "-") && is_hex(name.substr(name.rfind('-') + 1), 16);
  };
  return !file.original_sha256.empty() && !is_made_up(file.name) &&
         std::any_of(file.other_names.begin(), file.other_names.end(), is_made_up);
}

/// Adjusts a variant of format 1 or 2, so that the rest of the runtime can treat it as format 3.
void upgrade_old_variant(Variant& variant) {
  variant.isolate = std::any_of(variant.files.begin(), variant.files.end(), was_isolated);
  for (File& file : variant.files) {
    file.search_order.clear();  // The orders of format 2 could change what dlsym finds.
  }
}

/// The text with which nbpack ends a manifest. `seal` is the hash of the manifest without it.
std::string seal_ending(std::string_view seal) {
  return std::string(R"(,"sha256":")").append(seal).append(R"("})");
}

/// Returns the hash of a JSON object. `opened` is the object's text without its closing brace.
std::string hash_of_object(std::string_view opened) {
  Sha256 hash;
  hash.add(std::as_bytes(std::span(opened)));
  hash.add(std::as_bytes(std::span("}", 1)));
  return to_hex(hash.finish());
}

/// The JSON with sorted keys and no spaces, and without its closing brace. The seal is the hash of
/// this form, so it survives a tool that only reformats the text.
std::string canonical_opening(const Json& json) {
  std::string text = json.dump();
  text.pop_back();
  return text;
}

/// Checks the seal, if the manifest has one. Either of the seal's two keys triggers the check, so
/// damage to one key cannot make a sealed manifest look unsealed.
void check_seal(const Fields& top, std::string_view text) {
  if (!top.has("sealed") && !top.has("sha256")) {
    return;
  }
  const std::string seal = top.hash("sha256");
  const std::string ending = seal_ending(seal);
  if (text.ends_with(ending) &&
      seal == hash_of_object(text.substr(0, text.size() - ending.size()))) {
    return;  // The text is as nbpack wrote it, which is the quick case.
  }
  Json json = parse_json(text);
  json.erase("sha256");
  if (seal != hash_of_object(canonical_opening(json))) {
    malformed("is damaged: it does not match its own SHA-256 hash");
  }
}

}  // namespace

std::string with_seal(std::string_view text) {
  Json json = parse_json(text);
  json["sealed"] = true;
  const std::string opened = canonical_opening(json);
  return opened + seal_ending(hash_of_object(opened));
}

Manifest parse_manifest(std::string_view text) {
  Tables tables;
  const Json json = parse_json(without_tables(text, tables));
  const Fields fields(json, "its top level");
  const std::uint64_t format = fields.number("format");
  if (format > format_version) {
    throw Error(NB_NEWER_FORMAT, "it is in format " + std::to_string(format) +
                                     ", and this release reads up to format " +
                                     std::to_string(format_version) +
                                     detail("fix", "upgrade NativeBundle"));
  }
  if (format == 0) {
    fields.bad("format");
  }
  Manifest manifest{
      fields.required_text("name"), fields.text("version"), fields.required_text("platform"), {}};
  manifest.format = static_cast<unsigned>(format);
  std::set<std::string> names;
  for (const Json& item : fields.list("variants")) {
    Variant& variant =
        manifest.variants.emplace_back(parse_variant(item, manifest.platform, tables));
    if (format == 1) {
      check_format_1_names(variant);
    }
    if (format < 3) {
      upgrade_old_variant(variant);
    }
    if (!names.insert(variant.name).second) {
      malformed("has two variants named " + in_quotes(variant.name));
    }
  }
  if (manifest.variants.empty()) {
    fields.bad("variants");
  }
  check_seal(fields, text);
  return manifest;
}

}  // namespace nb
