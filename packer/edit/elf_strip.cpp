// Strips an ELF file of its debug sections and its symbol table, which no loader reads.
#include <algorithm>
#include <array>
#include <set>

#include "edit/editors.hpp"

namespace nb::pack::elf {
namespace {

/// A range of the file that moves as a whole. It moves towards the start by `shift`, which is a
/// multiple of `alignment`.
struct Chunk {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t alignment = 1;
  std::uint64_t shift = 0;
};

Chunk chunk_at(const ElfFile& file, std::uint64_t start, std::uint64_t size,
               std::uint64_t alignment) {
  if (size == 0) {
    return {};
  }
  file.image.require(start, size);
  return {start, start + size, std::max<std::uint64_t>(alignment, 1)};
}

Chunk chunk_of(const ElfFile& file, const Section& section) {
  const bool has_bytes = section.type != sht_nobits && section.type != 0;
  return chunk_at(file, section.offset, has_bytes ? section.size : 0, section.alignment);
}

/// Returns the numbers of the sections that stripping drops.
std::set<std::size_t> debug_sections(const ElfFile& file) {
  constexpr std::array starts{".debug",  ".zdebug", ".gdb_index", ".stab",
                              ".symtab", ".strtab", ".rel"};
  const std::uint64_t names_index = file.header.get(file.layout.e_shstrndx);
  if (names_index >= file.sections.size()) {
    return {};
  }
  const Section& table = file.sections[names_index];
  Strings names(file.block(table.offset, table.size).bytes);
  std::set<std::size_t> dropped;
  for (std::size_t index = 1; index < file.sections.size(); ++index) {
    const std::string name = names.at(file.sections[index].name);
    if (index != names_index && (file.sections[index].flags & shf_alloc) == 0 &&
        std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); })) {
      dropped.insert(index);
    }
  }
  return dropped;
}

/// Returns all the ranges that must stay, sorted by their start. They may overlap.
std::vector<Chunk> kept_chunks(const ElfFile& file, const std::set<std::size_t>& dropped) {
  const Layout& layout = file.layout;
  std::vector<Chunk> kept{chunk_at(file, 0, file.header.size(), 1),
                          chunk_at(file, file.header.get(layout.e_phoff),
                                   file.segments.size() * layout.segment_size, layout.word),
                          chunk_at(file, file.header.get(layout.e_shoff),
                                   file.sections.size() * layout.section_size, layout.word)};
  for (const Segment& segment : file.segments) {
    const std::uint64_t least_alignment = segment.type == pt_load ? smallest_page : 1;
    kept.push_back(chunk_at(file, segment.offset, segment.file_size,
                            std::max(segment.alignment, least_alignment)));
  }
  std::uint64_t first_dropped = file.image.size();
  std::uint64_t after_dropped = 0;
  for (std::size_t index = 0; index < file.sections.size(); ++index) {
    const Chunk chunk = chunk_of(file, file.sections[index]);
    if (!dropped.contains(index)) {
      kept.push_back(chunk);
    } else if (chunk.end > 0) {
      first_dropped = std::min(first_dropped, chunk.start);
      after_dropped = std::max(after_dropped, chunk.end);
    }
  }
  // Everything before the first dropped section and after the last one stays too, because data may
  // have been appended to the file.
  kept.push_back({0, first_dropped});
  kept.push_back({after_dropped, file.image.size()});
  std::ranges::sort(kept, {}, &Chunk::start);
  return kept;
}

/// Merges overlapping chunks, and moves each as close to the previous as its alignment allows. The
/// one that holds the offset `pinned` stays where it is.
std::vector<Chunk> with_gaps_closed(const std::vector<Chunk>& kept, std::uint64_t pinned) {
  std::vector<Chunk> chunks;
  for (const Chunk& chunk : kept) {
    // Empty chunks start and end at 0, so the minimum of 1 merges them into the first chunk.
    if (!chunks.empty() && chunk.start < std::max<std::uint64_t>(chunks.back().end, 1)) {
      chunks.back().end = std::max(chunks.back().end, chunk.end);
      chunks.back().alignment = std::max(chunks.back().alignment, chunk.alignment);
    } else {
      chunks.push_back(chunk);
    }
  }
  std::uint64_t end = 0;
  for (Chunk& chunk : chunks) {
    const bool stays = chunk.start <= pinned && pinned < chunk.end;
    chunk.shift = stays ? 0 : (chunk.start - end) / chunk.alignment * chunk.alignment;
    end = chunk.end - chunk.shift;
  }
  return chunks;
}

void update_offsets(ElfFile& file, const std::vector<Chunk>& chunks) {
  const auto moved = [&](std::uint64_t offset) {
    const auto next = std::ranges::upper_bound(chunks, offset, {}, &Chunk::start);
    return offset - std::prev(next)->shift;
  };
  for (const Field field : {file.layout.e_phoff, file.layout.e_shoff}) {
    file.header.set(field, moved(file.header.get(field)));
  }
  for (Segment& segment : file.segments) {
    segment.offset = segment.file_size > 0 ? moved(segment.offset) : segment.offset;
  }
  for (Section& section : file.sections) {
    section.offset = moved(section.offset);
  }
}

}  // namespace

std::uint64_t debug_bytes(const Image& image) {
  const ElfFile file(image);
  std::uint64_t total = 0;
  for (const std::size_t index : debug_sections(file)) {
    const Chunk chunk = chunk_of(file, file.sections[index]);
    total += chunk.end - chunk.start;
  }
  return total;
}

Image stripped(const Image& image, bool is_program) {
  ElfFile file(image);
  const std::set<std::size_t> dropped = debug_sections(file);
  if (dropped.empty()) {
    return image;
  }
  const std::vector<Chunk> chunks = with_gaps_closed(
      kept_chunks(file, dropped), is_program ? file.header.get(file.layout.e_phoff) : 0);
  Rewrite rewrite(image.part(0, 0));
  for (const Chunk& chunk : chunks) {
    rewrite.put(chunk.start - chunk.shift, image.part(chunk.start, chunk.end - chunk.start));
  }
  update_offsets(file, chunks);
  // Dynamic symbols refer to sections by number, so each dropped section leaves a null header.
  for (const std::size_t index : dropped) {
    file.sections[index] = {};
  }
  for (Section& section : file.sections) {
    section.link = dropped.contains(section.link) ? 0 : section.link;
  }
  put_headers(file, rewrite);
  return rewrite.image();
}

}  // namespace nb::pack::elf
