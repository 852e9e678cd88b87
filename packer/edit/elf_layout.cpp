// Finds room in an ELF file for the tables that an edit has made longer.
#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "edit/editors.hpp"

namespace nb::pack::elf {
namespace {

/// A range of file offsets.
struct Range {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool has(std::uint64_t offset) const { return start <= offset && offset < end; }
  [[nodiscard]] bool overlaps(std::uint64_t offset, std::uint64_t size) const {
    return size > 0 && offset < end && offset + size > start;
  }
};

/// Returns an empty loadable segment that comes after all others, both in the file and in memory.
Segment next_segment(const ElfFile& file) {
  std::uint64_t end = 0;
  std::uint64_t alignment = smallest_page;
  for (const Segment& segment : file.segments) {
    if (segment.type == pt_load) {
      end = std::max(end, segment.address + segment.memory_size);
      alignment = std::max(alignment, segment.alignment);
    }
  }
  const std::uint64_t offset = round_up(file.image.size(), smallest_page);
  const std::uint64_t address = round_up(end, alignment) + offset % alignment;
  if (!std::has_single_bit(alignment) || address < end) {
    throw Malformed("its segments have no possible size or alignment");
  }
  return {pt_load, pf_r, offset, address, address, 0, 0, alignment};
}

/// Widens `wanted` to cover every table that overlaps it. Returns nothing if one of them cannot
/// move. A table can move if only the loader uses it, since headers and tags give its address.
std::optional<Range> movable_tables_in(const ElfFile& file, Range wanted) {
  const auto contains_range = [&](const Segment& each) {
    return each.type == pt_load && each.offset < wanted.start &&
           wanted.end <= each.offset + each.file_size;
  };
  if (file.sections.empty() || std::ranges::none_of(file.segments, contains_range)) {
    return std::nullopt;
  }
  const std::set<std::uint64_t> movable{sht_note,   sht_hash,   sht_gnu_hash, sht_dynsym,
                                        sht_strtab, sht_versym, sht_verdef,   sht_verneed};
  const Segment* interpreter = file.segment(pt_interp);
  for (std::uint64_t end = 0; std::exchange(end, wanted.end) != wanted.end;) {
    for (const Segment& segment : file.segments) {
      if (segment.type != pt_load && wanted.overlaps(segment.offset, segment.file_size)) {
        wanted.end = std::max(wanted.end, segment.offset + segment.file_size);
      }
    }
    for (const Section& section : file.sections) {
      if (section.type == sht_nobits || !wanted.overlaps(section.offset, section.size)) {
        continue;
      }
      if (!movable.contains(section.type) &&
          (interpreter == nullptr || interpreter->offset != section.offset)) {
        return std::nullopt;
      }
      wanted.end = std::max(wanted.end, section.offset + section.size);
    }
  }
  return wanted;
}

/// Adds a segment to `file`, and moves into it the tables that have outgrown those of `original`.
struct NewSegment {
  const ElfFile& original;
  ElfFile& file;
  Rewrite& rewrite;
  Segment added = next_segment(original);

  /// Reserves the next `size` bytes of the new segment, and returns where they lie.
  Segment reserve(std::uint64_t size) {
    Segment part = added;
    part.offset += round_up(added.file_size, file.layout.word);
    part.address = part.physical = added.address + (part.offset - added.offset);
    part.file_size = part.memory_size = size;
    added.file_size = added.memory_size = part.offset + size - added.offset;
    return part;
  }

  void move_segments(std::uint64_t type, const Segment& to) {
    for (Segment& segment : file.segments) {
      if (segment.type == type) {
        segment = {type,        segment.flags, to.offset,      to.address,
                   to.physical, to.file_size,  to.memory_size, segment.alignment};
      }
    }
  }

  /// Updates a moved table's section header. strip and debuggers read the section headers, and
  /// would otherwise drop or miss the table.
  void move_section(std::uint64_t type, std::uint64_t old_address, const Segment& to) {
    for (Section& section : file.sections) {
      if (section.type == type && section.address == old_address) {
        section.address = to.address;
        section.offset = to.offset;
        section.size = to.file_size;
      }
    }
  }

  /// Copies a range to the new segment, and updates all headers and tags that point into it.
  void move_tables(Range range) {
    constexpr std::uint64_t widest_alignment = 16;
    // Leave a gap before the range, and preserve its alignment. If the segment started with a note,
    // llvm-strip would give the segment that note's alignment.
    const std::uint64_t lead = widest_alignment + range.start % widest_alignment;
    const Segment to = reserve(lead + range.end - range.start);
    const auto place_of = [&](std::uint64_t offset) { return lead + (offset - range.start); };
    rewrite.put(to.offset + lead, rewrite.image().block(range.start, range.end - range.start));
    for (Segment& segment : file.segments) {
      if (segment.type != pt_load && range.has(segment.offset)) {
        segment.address = segment.physical = to.address + place_of(segment.offset);
        segment.offset = to.offset + place_of(segment.offset);
      }
    }
    // The string table is skipped here, because place_strings_and_tags moves it.
    for (Section& section : file.sections) {
      if (range.has(section.offset) && section.type != sht_strtab) {
        section.address = to.address + place_of(section.offset);
        section.offset = to.offset + place_of(section.offset);
      }
    }
    const std::set<std::uint64_t> addresses{dt_hash,   dt_gnu_hash, dt_symtab,
                                            dt_versym, dt_verdef,   dt_verneed};
    for (Tag& tag : file.tags) {
      if (addresses.contains(tag.name) && range.has(original.offset_of(tag.value))) {
        tag.value = to.address + place_of(original.offset_of(tag.value));
      }
    }
  }

  /// Makes room for one more program header. GNU strip breaks a file whose program headers are not
  /// at its start. So the table grows in place if what follows it can move, or else a PT_NOTE
  /// header is dropped. The table itself moves only if neither is possible.
  void make_room_for_header() {
    const Layout& layout = file.layout;
    const std::uint64_t start = file.header.get(layout.e_phoff);
    const std::uint64_t size = (file.segments.size() + 1) * layout.segment_size;
    const Range wanted{start + original.segments.size() * layout.segment_size, start + size};
    const auto note = std::ranges::find(file.segments, std::uint64_t{pt_note}, &Segment::type);
    if (const std::optional<Range> tables = movable_tables_in(original, wanted)) {
      move_tables(*tables);
    } else if (!file.sections.empty() && file.segments.size() == original.segments.size() &&
               note != file.segments.end()) {
      file.segments.erase(note);
    } else {
      const Segment place = reserve(size);
      file.header.set(layout.e_phoff, place.offset);
      move_segments(pt_phdr, place);
    }
  }

  void place_strings_and_tags() {
    const unsigned word = file.layout.word;
    // The dynamic section stays in place if it fits, because RELRO makes it read-only there.
    // Linkers usually leave a few spare entries.
    Segment dynamic = *original.segment(pt_dynamic);
    dynamic.offset = original.offset_of(dynamic.address);
    if (const std::uint64_t size = (file.tags.size() + 1) * 2 * word; size > dynamic.file_size) {
      added.flags |= dynamic.flags & pf_w;
      const std::uint64_t old_address = dynamic.address;
      dynamic = reserve(size);
      move_segments(pt_dynamic, dynamic);
      move_section(sht_dynamic, old_address, dynamic);
    }
    const Segment strings = reserve(file.strings.bytes().size());
    move_section(sht_strtab, file.tag(dt_strtab).value_or(0), strings);
    rewrite.put(strings.offset, Block{file.strings.bytes()});

    Block table{"", file.header.order};
    for (Tag tag : file.tags) {
      if (tag.name == dt_strtab || tag.name == dt_strsz) {
        tag.value = tag.name == dt_strtab ? strings.address : strings.file_size;
      }
      table.add(word, tag.name).add(word, tag.value);
    }
    rewrite.put(dynamic.offset, table.add(word, 0).add(word, 0));
  }

  void add() {
    make_room_for_header();
    place_strings_and_tags();
    const auto last_load = std::find_if(file.segments.rbegin(), file.segments.rend(),
                                        [](const Segment& each) { return each.type == pt_load; });
    file.segments.insert(last_load.base(), added);
  }
};

}  // namespace

void lay_out(const ElfFile& original, ElfFile& file, Rewrite& rewrite) {
  // Only NewSegment writes the tags. That is enough, since every edit of a tag adds a string.
  if (file.strings.bytes().size() > original.strings.bytes().size() ||
      file.segments.size() > original.segments.size()) {
    NewSegment{original, file, rewrite}.add();
  }
  file.header.set(file.layout.e_phnum, file.segments.size());
  for (Segment& segment : file.segments) {
    if (segment.type == pt_phdr) {
      segment.file_size = segment.memory_size = file.segments.size() * file.layout.segment_size;
    }
  }
  put_headers(file, rewrite);
}

void put_headers(const ElfFile& file, Rewrite& rewrite) {
  const Layout& layout = file.layout;
  std::uint64_t offset = file.header.get(layout.e_phoff);
  for (const Segment& segment : file.segments) {
    Block entry{std::string(layout.segment_size, '\0'), file.header.order};
    entry.set(p_type, segment.type);
    entry.set(layout.p_flags, segment.flags);
    entry.set(layout.p_offset, segment.offset);
    entry.set(layout.p_vaddr, segment.address);
    entry.set(layout.p_paddr, segment.physical);
    entry.set(layout.p_filesz, segment.file_size);
    entry.set(layout.p_memsz, segment.memory_size);
    entry.set(layout.p_align, segment.alignment);
    rewrite.put(offset, entry);
    offset += entry.size();
  }
  const unsigned word = layout.word;
  Block table{"", file.header.order};
  for (const Section& section : file.sections) {
    table.add(4, section.name).add(4, section.type).add(word, section.flags);
    table.add(word, section.address).add(word, section.offset).add(word, section.size);
    table.add(4, section.link).add(4, section.info);
    table.add(word, section.alignment).add(word, section.entry_size);
  }
  rewrite.put(file.header.get(layout.e_shoff), table);
  rewrite.put(0, file.header);
}

}  // namespace nb::pack::elf
