#include "binary/elf_file.hpp"

#include <algorithm>

namespace nb::pack::elf {
namespace {

// clang-format off
constexpr Layout layout_32{4, 52, 32, 40, 16,
                           {28, 4}, {32, 4}, {36, 4}, {42, 2}, {44, 2}, {48, 2}, {50, 2},
                           {24, 4}, {4, 4}, {8, 4}, {12, 4}, {16, 4}, {20, 4}, {28, 4},
                           {12, 1}, {13, 1}, {14, 2}, {4, 4}, {8, 4}};
constexpr Layout layout_64{8, 64, 56, 64, 24,
                           {32, 8}, {40, 8}, {48, 4}, {54, 2}, {56, 2}, {60, 2}, {62, 2},
                           {4, 4}, {8, 8}, {16, 8}, {24, 8}, {32, 8}, {40, 8}, {48, 8},
                           {4, 1}, {5, 1}, {6, 2}, {8, 8}, {16, 8}};
// clang-format on

/// Reads EI_CLASS or EI_DATA. Each is 1 or 2, and 2 means 64-bit or big-endian.
bool ident_is_two(const Image& image, unsigned offset) {
  const std::uint64_t kind = image.block(offset, 1).get({0, 1});
  if (kind != 1 && kind != 2) {
    throw Malformed("its header gives no word size or no byte order");
  }
  return kind == 2;
}

/// Reads a linked list of `size`-byte records. The field `next` is the distance to the next.
std::vector<PlacedRecord> chain(const ElfFile& file, std::uint64_t offset, unsigned size,
                                Field next) {
  constexpr std::size_t max_versions = 0x8000;  // a symbol has 15 bits for its version
  std::vector<PlacedRecord> records{{offset, file.block(offset, size)}};
  while (const std::uint64_t step = records.back().block.get(next)) {
    if (records.size() == max_versions) {
      throw Malformed("its list of symbol versions has no end");
    }
    offset += step;
    records.push_back({offset, file.block(offset, size)});
  }
  return records;
}

std::uint64_t offset_of_table(const ElfFile& file, std::uint64_t name) {
  const std::optional<std::uint64_t> address = file.tag(name);
  if (!address) {
    throw Malformed("its dynamic section lacks a table");
  }
  return file.offset_of(*address);
}

}  // namespace

ElfFile::ElfFile(Image file)
    : image(std::move(file)),
      layout(ident_is_two(image, 4) ? layout_64 : layout_32),
      header(
          image.block(0, layout.header_size, ident_is_two(image, 5) ? Order::big : Order::little)) {
  const std::uint64_t count = header.get(layout.e_phnum);
  if (count > 0 && header.get(layout.e_phentsize) != layout.segment_size) {
    throw Malformed("its program headers have the wrong size");
  }
  const Block headers = block(header.get(layout.e_phoff), count * layout.segment_size);
  for (const Block& entry : headers.records(layout.segment_size)) {
    segments.push_back({entry.get(p_type), entry.get(layout.p_flags), entry.get(layout.p_offset),
                        entry.get(layout.p_vaddr), entry.get(layout.p_paddr),
                        entry.get(layout.p_filesz), entry.get(layout.p_memsz),
                        entry.get(layout.p_align)});
  }
  // The section headers come last in a file, so reading them detects most truncation.
  if (const std::uint64_t start = header.get(layout.e_shoff); start != 0) {
    const Block list = block(start, header.get(layout.e_shnum) * layout.section_size);
    const unsigned word = layout.word;
    for (Block& entry : list.records(layout.section_size)) {
      sections.push_back({entry.take(4), entry.take(4), entry.take(word), entry.take(word),
                          entry.take(word), entry.take(word), entry.take(4), entry.take(4),
                          entry.take(word), entry.take(word)});
    }
  }
}

void ElfFile::read_dynamic() {
  for (const Segment& each : segments) {
    if (each.type == pt_load) {
      image.require(each.offset, each.file_size);
    }
  }
  const Segment& dynamic = *segment(pt_dynamic);
  const Block entries = block(offset_of(dynamic.address), dynamic.file_size);
  const Field name{0, layout.word};
  const Field value{layout.word, layout.word};
  for (std::uint64_t start = 0; entries.get(name.from(start)) != 0; start += 2 * layout.word) {
    tags.push_back({entries.get(name.from(start)), entries.get(value.from(start))});
  }
  strings = Strings(table(dt_strtab, tag(dt_strsz).value_or(0)).bytes);
}

const Segment* ElfFile::segment(std::uint64_t type) const {
  const auto found = std::find_if(segments.rbegin(), segments.rend(),
                                  [&](const Segment& each) { return each.type == type; });
  return found == segments.rend() ? nullptr : &*found;
}

const Segment* ElfFile::segment_at(std::uint64_t address) const {
  const auto found = std::ranges::find_if(segments, [&](const Segment& each) {
    return each.type == pt_load && address - each.address < each.file_size;
  });
  return found == segments.end() ? nullptr : &*found;
}

std::uint64_t ElfFile::offset_of(std::uint64_t address) const {
  const Segment* holder = segment_at(address);
  if (holder == nullptr) {
    throw Malformed("a table lies in none of its segments");
  }
  return holder->offset + (address - holder->address);
}

std::optional<std::uint64_t> ElfFile::tag(std::uint64_t name) const {
  const auto found =
      std::find_if(tags.rbegin(), tags.rend(), [&](const Tag& each) { return each.name == name; });
  return found == tags.rend() ? std::nullopt : std::optional(found->value);
}

Block ElfFile::table(std::uint64_t name, std::uint64_t count) const {
  return count == 0 ? Block() : block(offset_of_table(*this, name), count);
}

PlacedRecord ElfFile::record(std::uint64_t name, std::uint64_t index, unsigned size) const {
  const std::uint64_t offset = offset_of_table(*this, name) + index * size;
  return {offset, block(offset, size)};
}

std::vector<PlacedRecord> ElfFile::version_needs() const {
  return tag(dt_verneed) ? chain(*this, offset_of_table(*this, dt_verneed), 16, vn_next)
                         : std::vector<PlacedRecord>();
}

std::vector<PlacedRecord> ElfFile::versions_in(const PlacedRecord& need) const {
  return chain(*this, need.offset + need.block.get(vn_aux), 16, vna_next);
}

std::vector<PlacedRecord> ElfFile::version_definitions() const {
  return tag(dt_verdef) ? chain(*this, offset_of_table(*this, dt_verdef), 20, vd_next)
                        : std::vector<PlacedRecord>();
}

}  // namespace nb::pack::elf
