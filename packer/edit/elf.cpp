// What outgrows its place goes into one more segment at the end of the file, with the program
// headers. The old string table is the start of the new one, so every index into it still holds.
#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "edit/edit.hpp"
#include "read/elf_file.hpp"

namespace nb::pack {
namespace elf {
namespace {

class Editor {
 public:
  explicit Editor(const Image& image) : file_(image), layout_(file_.layout) {
    file_.read_dynamic();
    segments_ = file_.segments;
    tags_ = file_.tags;
    strings_ = file_.strings.bytes();
    rewrite_.kept = image.size();
  }

  Rewrite edit(const ElfFacts& facts, const Edits& edits) {
    edit_symbols(facts, edits);
    edit_imports(edits);
    if (!edits.soname.empty()) {
      replace_tags({dt_soname}, edits.soname);
    }
    if (!edits.run_paths.empty()) {
      replace_tags({dt_rpath, dt_runpath}, joined(edits.run_paths, ":"));
    }
    if (edits.clear_execstack) {
      clear_execstack();
    }
    if (strings_.size() > file_.strings.bytes().size() ||
        segments_.size() > file_.segments.size()) {
      append_segment();
    } else {
      rewrite_.put(file_.header.get(layout_.e_phoff), program_headers());
    }
    return std::move(rewrite_);
  }

 private:
  void edit_symbols(const ElfFacts& facts, const Edits& edits) {
    for (const UniqueSymbol& symbol : facts.unique) {
      const bool borrowed = edits.borrowed_symbols.contains(symbol.name);
      if (!borrowed && !edits.own_symbols.contains(symbol.name)) {
        continue;
      }
      Block entry = file_.block(symbol.offset, layout_.symbol_size);
      entry.set(layout_.st_info, stb_global * 16 + entry.get(layout_.st_info) % 16);
      if (borrowed) {
        entry.set(layout_.st_shndx, 0);
        entry.set(layout_.st_value, 0);
        entry.set(layout_.st_size, 0);
      }
      rewrite_.put(symbol.offset, entry);
    }
  }

  void edit_imports(const Edits& edits) {
    const auto index_after = [&](std::uint64_t index) {
      const auto replacement = edits.replace_needed.find(file_.strings.at(index));
      return replacement == edits.replace_needed.end() ? index : index_of(replacement->second);
    };
    auto after_imports = tags_.begin();
    for (auto tag = tags_.begin(); tag != tags_.end(); ++tag) {
      if (tag->name == dt_needed) {
        tag->value = index_after(tag->value);
        after_imports = tag + 1;
      }
    }
    for (const std::string& name : edits.add_needed) {
      after_imports = tags_.insert(after_imports, {dt_needed, index_of(name)}) + 1;
    }
    for (auto [offset, need] : file_.version_needs()) {
      need.set(vn_file, index_after(need.get(vn_file)));
      rewrite_.put(offset, need);
    }
  }

  /// The first of `names` takes the place of them all.
  void replace_tags(const std::vector<std::uint64_t>& names, const std::string& text) {
    std::erase_if(tags_, [&](const Tag& tag) {
      return std::find(names.begin(), names.end(), tag.name) != names.end();
    });
    tags_.push_back({names.front(), index_of(text)});
  }

  std::uint64_t index_of(const std::string& text) {
    const auto [known, is_new] = added_.try_emplace(text, strings_.size());
    if (is_new) {
      strings_.append(text).push_back('\0');
    }
    return known->second;
  }

  void clear_execstack() {
    if (file_.segment(pt_gnu_stack) == nullptr) {
      segments_.push_back({pt_gnu_stack, pf_r | pf_w, 0, 0, 0, 0, 0, 16});
    }
    for (Segment& segment : segments_) {
      if (segment.type == pt_gnu_stack) {
        segment.flags &= ~std::uint64_t{pf_x};
      }
    }
  }

  /// An empty segment after all others, in the file and in memory.
  [[nodiscard]] Segment next_segment() const {
    std::uint64_t end = 0;
    std::uint64_t alignment = smallest_page;
    for (const Segment& segment : segments_) {
      if (segment.type == pt_load) {
        end = std::max(end, segment.address + segment.memory_size);
        alignment = std::max(alignment, segment.alignment);
      }
    }
    const std::uint64_t offset = round_up(file_.image.size(), smallest_page);
    const std::uint64_t address = round_up(end, alignment) + offset % alignment;
    if (!std::has_single_bit(alignment) || address < end) {
      throw Malformed("its segments have no possible size or alignment");
    }
    return {pt_load, pf_r, offset, address, address, 0, 0, alignment};
  }

  void append_segment() {
    const Segment old_dynamic = *file_.segment(pt_dynamic);
    const std::uint64_t headers_size = (segments_.size() + 1) * layout_.segment_size;
    const std::uint64_t dynamic_size = (tags_.size() + 1) * 2 * layout_.word;
    // Linkers leave a few entries spare. Where it is, it is read-only after loading.
    const bool moves_dynamic = dynamic_size > old_dynamic.file_size;
    const std::uint64_t strings_start = headers_size + (moves_dynamic ? dynamic_size : 0);
    Segment added = next_segment();
    added.file_size = added.memory_size = strings_start + strings_.size();
    added.flags |= moves_dynamic ? old_dynamic.flags & pf_w : 0;

    for (Segment& segment : segments_) {
      if (segment.type == pt_phdr) {
        place_in(added, 0, headers_size, segment);
      } else if (segment.type == pt_dynamic && moves_dynamic) {
        place_in(added, headers_size, dynamic_size, segment);
        move_section(sht_dynamic, old_dynamic.address, segment);
      }
    }
    Segment strings{};
    place_in(added, strings_start, strings_.size(), strings);
    move_section(sht_strtab, file_.tag(dt_strtab).value_or(0), strings);
    const auto last_load = std::find_if(segments_.rbegin(), segments_.rend(),
                                        [](const Segment& each) { return each.type == pt_load; });
    segments_.insert(last_load.base(), added);

    Block header = file_.header;
    header.set(layout_.e_phoff, added.offset);
    header.set(layout_.e_phnum, segments_.size());
    rewrite_.put(0, header);
    rewrite_.put(added.offset, program_headers());
    rewrite_.put(moves_dynamic ? added.offset + headers_size : file_.offset_of(old_dynamic.address),
                 dynamic_section(strings));
    rewrite_.put(strings.offset, {strings_});
  }

  static void place_in(const Segment& whole, std::uint64_t start, std::uint64_t size,
                       Segment& part) {
    part.offset = whole.offset + start;
    part.address = part.physical = whole.address + start;
    part.file_size = part.memory_size = size;
  }

  /// strip and debuggers go by sections, and would drop or miss a table that has none.
  void move_section(std::uint64_t type, std::uint64_t old_address, const Segment& to) {
    for (std::uint64_t start = 0; start < file_.sections.size(); start += layout_.section_size) {
      Block section = file_.sections.part(start, layout_.section_size);
      if (section.get(sh_type) == type && section.get(layout_.sh_addr) == old_address) {
        section.set(layout_.sh_addr, to.address);
        section.set(layout_.sh_offset, to.offset);
        section.set(layout_.sh_size, to.file_size);
        rewrite_.put(file_.header.get(layout_.e_shoff) + start, section);
      }
    }
  }

  [[nodiscard]] Block dynamic_section(const Segment& strings) const {
    Block table{"", file_.header.order};
    for (Tag tag : tags_) {
      if (tag.name == dt_strtab || tag.name == dt_strsz) {
        tag.value = tag.name == dt_strtab ? strings.address : strings.file_size;
      }
      table.add(layout_.word, tag.name).add(layout_.word, tag.value);
    }
    return table.add(layout_.word, 0).add(layout_.word, 0);
  }

  [[nodiscard]] Block program_headers() const {
    Block table{std::string(segments_.size() * layout_.segment_size, '\0'), file_.header.order};
    std::uint64_t start = 0;
    for (const Segment& segment : segments_) {
      table.set(p_type.from(start), segment.type);
      table.set(layout_.p_flags.from(start), segment.flags);
      table.set(layout_.p_offset.from(start), segment.offset);
      table.set(layout_.p_vaddr.from(start), segment.address);
      table.set(layout_.p_paddr.from(start), segment.physical);
      table.set(layout_.p_filesz.from(start), segment.file_size);
      table.set(layout_.p_memsz.from(start), segment.memory_size);
      table.set(layout_.p_align.from(start), segment.alignment);
      start += layout_.segment_size;
    }
    return table;
  }

  ElfFile file_;
  const Layout& layout_;
  std::vector<Segment> segments_;
  std::vector<Tag> tags_;
  std::string strings_;
  std::map<std::string, std::uint64_t> added_;
  Rewrite rewrite_;
};

}  // namespace
}  // namespace elf

Rewrite edit_elf(const Image& image, const ElfFacts& facts, const Edits& edits) {
  return elf::Editor(image).edit(facts, edits);
}

}  // namespace nb::pack
