// Edits an ELF file's dynamic section and symbols. elf_layout.cpp finds room for tables that grow.
#include <algorithm>

#include "base/text.hpp"
#include "edit/editors.hpp"

namespace nb::pack::elf {
namespace {

void edit_symbols(const ElfFile& file, const ElfFacts& facts, const Edits& edits,
                  Rewrite& rewrite) {
  const Layout& layout = file.layout;
  for (const UniqueSymbol& symbol : facts.unique) {
    const bool borrowed = edits.borrowed_symbols.contains(symbol.name);
    if (!borrowed && !edits.own_symbols.contains(symbol.name)) {
      continue;
    }
    auto [offset, entry] = file.record(dt_symtab, symbol.index, layout.symbol_size);
    layout.set_binding(entry, stb_global);
    if (borrowed) {
      entry.set(layout.st_shndx, 0);
      entry.set(layout.st_value, 0);
      entry.set(layout.st_size, 0);
    }
    rewrite.put(offset, entry);
    if (edits.unversioned_symbols.contains(symbol.name)) {
      rewrite.put(file.record(dt_versym, symbol.index, 2).offset,
                  Block{"", file.header.order}.add(2, global_version));
    }
  }
}

void edit_imports(ElfFile& file, const Edits& edits, Rewrite& rewrite) {
  const auto renamed = [&](std::uint64_t index) {
    const auto replacement = edits.replace_needed.find(file.strings.at(index));
    return replacement == edits.replace_needed.end() ? index
                                                     : file.strings.add(replacement->second);
  };
  auto after_imports = file.tags.begin();
  for (auto tag = file.tags.begin(); tag != file.tags.end(); ++tag) {
    if (tag->is_import()) {
      tag->value = renamed(tag->value);
      after_imports = tag + 1;
    }
  }
  for (const std::string& name : edits.add_needed) {
    after_imports = file.tags.insert(after_imports, {dt_needed, file.strings.add(name)}) + 1;
  }
  // Each Verneed record names its import too, and glibc finds the library by that name.
  for (auto [offset, need] : file.version_needs()) {
    need.set(vn_file, renamed(need.get(vn_file)));
    rewrite.put(offset, need);
  }
}

void clear_execstack(ElfFile& file) {
  // Without a PT_GNU_STACK header, the loader may assume that the stack must be executable.
  if (file.segment(pt_gnu_stack) == nullptr) {
    file.segments.push_back({pt_gnu_stack, pf_r | pf_w, 0, 0, 0, 0, 0, 16});
  }
  for (Segment& segment : file.segments) {
    if (segment.type == pt_gnu_stack) {
      segment.flags &= ~std::uint64_t{pf_x};
    }
  }
}

}  // namespace

Image edit(const Image& image, const ElfFacts& facts, const Edits& edits) {
  ElfFile original(image);
  original.read_dynamic();
  ElfFile file = original;
  Rewrite rewrite(image);
  edit_symbols(file, facts, edits, rewrite);
  edit_imports(file, edits, rewrite);
  if (!edits.soname.empty()) {
    std::erase_if(file.tags, [](const Tag& tag) { return tag.name == dt_soname; });
    file.tags.push_back({dt_soname, file.strings.add(edits.soname)});
  }
  if (!edits.run_paths.empty()) {
    std::erase_if(file.tags,
                  [](const Tag& tag) { return tag.name == dt_rpath || tag.name == dt_runpath; });
    file.tags.push_back({dt_rpath, file.strings.add(joined(edits.run_paths, ":"))});
  }
  if (edits.clear_execstack) {
    clear_execstack(file);
  }
  lay_out(original, file, rewrite);
  return rewrite.image();
}

}  // namespace nb::pack::elf
