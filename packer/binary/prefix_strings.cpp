#include "binary/prefix_strings.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "base/names.hpp"
#include "base/text.hpp"
#include "binary/elf_file.hpp"
#include "binary/path_strings.hpp"
#include "util/unicode.hpp"

namespace nb::pack {
namespace {

/// conda builds packages with a prefix of this length. When it installs a binary, it writes the
/// real prefix over that one and pads the string with NULs.
constexpr std::size_t conda_prefix_length = 255;
/// A string needs this much room for the extraction directory's path, which has 63 characters under
/// /tmp and about 100 in a user's cache.
constexpr std::size_t min_room = 128;
constexpr std::size_t longest_string = 1U << 15U;

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '-' || c == '+' || c == '.' || (c & 0x80) != 0;
}

/// Returns whether a match is the prefix itself, given the text around it. "/opt/app" counts in
/// "-L/opt/app" and "file:///opt/app", but not in "/srv/opt/app" or "/opt/app2".
bool is_whole_prefix(std::string_view before, std::string_view after) {
  const auto word = std::find_if_not(before.rbegin(), before.rend(), is_name_character);
  const bool is_inside_a_path = word != before.rbegin() && word != before.rend() && *word == '/';
  return !is_inside_a_path && (after.empty() || !is_name_character(after.front()));
}

/// Returns the path after the prefix. It ends at a space, unless a file with the whole name exists.
std::string name_after_prefix(std::string rest, const Path& folder) {
  using namespace std::string_view_literals;
  rest = rest.substr(0, rest.starts_with('/') ? rest.find_first_of("\0\t\r\n\"'<>:;,)|"sv) : 0);
  if (!characters_of(rest)) {
    return "";
  }
  std::string name = name_along("", rest).value_or("");
  return contains(name, " ") && !is_present(folder / name) ? name.substr(0, name.find(' ')) : name;
}

std::vector<PrefixMention> mentions_in(const Image& image, const Prefix& prefix) {
  constexpr std::uint64_t context = 256;
  std::map<std::uint64_t, std::size_t> found;
  for (const std::string& spelling : prefix.spellings) {
    for (const std::uint64_t offset : image.find_all(spelling)) {
      found[offset] = spelling.size();
    }
  }
  std::vector<PrefixMention> mentions;
  std::uint64_t end = 0;
  for (const auto& [offset, length] : found) {
    const std::uint64_t start = offset - std::min(offset, context);
    const std::string rest = image.up_to(offset + length, context);
    if (offset >= end && is_whole_prefix(image.up_to(start, offset - start), rest)) {
      mentions.push_back({offset, length, name_after_prefix(rest, prefix.folder)});
      end = offset + length;
    }
  }
  return mentions;
}

/// A C string of a binary, from its first occurrence of the prefix to its end.
struct PrefixString {
  const StringArea* area = nullptr;
  std::uint64_t offset = 0;  ///< Counted from the start of the area.
  std::string text;
  std::vector<PrefixMention> mentions;
};

std::vector<PrefixString> strings_in(const StringArea& area, const Prefix& prefix) {
  std::vector<PrefixString> strings;
  for (PrefixMention& mention : mentions_in(area.image, prefix)) {
    if (strings.empty() || mention.offset >= strings.back().offset + strings.back().text.size()) {
      const std::string text = area.image.up_to(mention.offset, longest_string);
      strings.push_back({&area, mention.offset, text.substr(0, text.find('\0')), {}});
    }
    strings.back().mentions.push_back(std::move(mention));
  }
  return strings;
}

bool names_header(const PrefixMention& mention) { return mention.name.starts_with("include"); }

/// Returns whether a string matters at run time: it does not if it names only headers and sources.
bool is_used(const PrefixString& string) {
  return std::ranges::any_of(string.mentions, [](const PrefixMention& mention) {
    return !names_header(mention) && !names_source_code(mention.name);
  });
}

/// Returns the start and end addresses of all variables that have a symbol. Zeros after a string
/// are not padding if they belong to the next variable.
std::set<std::uint64_t> bounds_of_variables(const elf::ElfFile& file) {
  const elf::Layout& layout = file.layout;
  std::set<std::uint64_t> bounds;
  for (const elf::Section& section : file.sections) {
    if (section.type != elf::sht_symtab && section.type != elf::sht_dynsym) {
      continue;
    }
    const Block table{file.image.up_to(section.offset, section.size), file.header.order};
    for (const Block& symbol : table.records(layout.symbol_size)) {
      if (layout.type_of(symbol) == elf::stt_object) {
        const std::uint64_t address = symbol.get(layout.st_value);
        bounds.insert({address, address + symbol.get(layout.st_size)});
      }
    }
  }
  return bounds;
}

/// Returns the slot in which the runtime can rewrite the string, or nothing if too few zeros follow
/// it. `space` starts at the string, and ends where the next variable starts.
std::optional<PathSlot> slot_for(const PrefixString& string, const Image& space) {
  const std::size_t count = string.mentions.size();
  const std::string zeros = space.up_to(string.text.size(), count * conda_prefix_length + 1);
  const std::size_t zero_count = std::min(zeros.find_first_not_of('\0'), zeros.size());
  std::string text = string.text;
  std::size_t fixed = text.size();
  for (auto mention = string.mentions.rbegin(); mention != string.mentions.rend(); ++mention) {
    text.replace(mention->offset - string.offset, mention->length, directory_placeholder);
    fixed -= mention->length;
  }
  // The last zero must remain as the terminator. Zeros past conda's padding belong to other data.
  const std::size_t size =
      std::max(string.text.size(),
               std::min(string.text.size() + zero_count - 1, fixed + count * conda_prefix_length));
  if (zero_count == 0 || size < fixed + count * min_room || !characters_of(text) ||
      contains(string.text, directory_placeholder)) {
    return std::nullopt;
  }
  return PathSlot{string.area->offset + string.offset, size, text};
}

/// Returns a slot for each string of an ELF file, or none at all if one of them lacks the room.
/// conda pads every string, so zeros that follow only some of them are probably other data.
std::vector<PathSlot> slots_for(const std::vector<PrefixString>& strings, const Image& image) {
  const std::set<std::uint64_t> bounds = bounds_of_variables(elf::ElfFile(image));
  std::vector<PathSlot> slots;
  for (const PrefixString& string : strings) {
    const StringArea& area = *string.area;
    const std::uint64_t address = area.address + string.offset;
    std::uint64_t space = area.image.size() - string.offset;
    if (const auto next = bounds.upper_bound(address); next != bounds.end()) {
      space = std::min(space, *next - address);
    }
    const std::optional<PathSlot> slot = slot_for(string, area.image.part(string.offset, space));
    if (!slot) {
      return {};
    }
    slots.push_back(*slot);
  }
  return slots;
}

}  // namespace

std::vector<PrefixMention> prefix_in_text(const Image& image, const Prefix& prefix) {
  const std::string nul(1, '\0');
  if (prefix.spellings.empty() || contains(image.up_to(0, sniff_size), nul)) {
    return {};
  }
  std::vector<PrefixMention> mentions = mentions_in(image, prefix);
  if (!mentions.empty() && contains(image.up_to(0, image.size()), nul)) {
    mentions.clear();
  }
  return mentions;
}

CompiledPrefix prefix_in_binary(const Extent& bytes, const Binary& binary, const Prefix& prefix) {
  if (prefix.spellings.empty()) {
    return {};
  }
  const auto for_loader = loader_strings(binary);
  const std::vector<StringArea> areas = string_areas(bytes, binary);
  std::vector<PrefixString> strings;
  for (const StringArea& area : areas) {
    // Only the areas of an ELF file leave the loader's strings out.
    std::ranges::copy_if(
        strings_in(area, prefix), std::back_inserter(strings), [&](const PrefixString& string) {
          return is_used(string) && (binary.elf || !for_loader.contains(string.text));
        });
  }
  CompiledPrefix found;
  for (const PrefixString& string : strings) {
    for (const PrefixMention& mention : string.mentions) {
      if (!names_header(mention)) {
        found.names.insert(mention.name);
      }
    }
  }
  if (binary.elf && !strings.empty()) {
    found.slots = slots_for(strings, bytes.open());
  }
  return found;
}

}  // namespace nb::pack
