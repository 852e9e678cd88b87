// Reads an ELF file's dynamic symbols, their versions, and when the loader looks each one up.
#include <algorithm>

#include "binary/formats.hpp"

namespace nb::pack::elf {
namespace {

constexpr std::uint64_t hidden_version = 0x8000;  // VERSYM_HIDDEN: it is not the default version

void read_versions(ElfFile& file, Binary& binary) {
  constexpr std::uint64_t weak_version = 2;
  std::map<std::uint16_t, SymbolVersion>& versions = binary.elf->versions;
  std::size_t count = 0;
  for (const PlacedRecord& need : file.version_needs()) {
    const std::string library = file.strings.at(need.block.get(vn_file));
    const auto import = std::ranges::find(binary.imports, library, &Import::name);
    for (const auto& [offset, version] : file.versions_in(need)) {
      if (++count > hidden_version) {
        throw Malformed("its list of symbol versions has no end");
      }
      const std::string name = file.strings.at(version.get(vna_name));
      versions[static_cast<std::uint16_t>(version.get(vna_other))] = {name, library};
      if (import != binary.imports.end() && (version.get(vna_flags) & weak_version) == 0) {
        import->versions.push_back(name);
      }
    }
  }
  for (const auto& [offset, version] : file.version_definitions()) {
    if (version.get(vd_ndx) > global_version) {
      versions[static_cast<std::uint16_t>(version.get(vd_ndx))].name =
          file.strings.at(file.block(offset + version.get(vd_aux), 4).get({0, 4}));
    }
  }
}

/// Counts the symbols that the hash table covers. No ELF header gives the size of the symbol table.
std::uint64_t hashed_symbols(const ElfFile& file) {
  const unsigned word = file.layout.word;
  if (!file.tag(dt_gnu_hash)) {
    // DT_HASH's second entry, nchain, is the number of symbols. On s390x its entries have 8 bytes.
    const unsigned width = file.header.get(e_machine) == em_s390 ? word : 4;
    return file.tag(dt_hash) ? file.table(dt_hash, 2 * width).get({width, width}) : 0;
  }
  const Block header = file.table(dt_gnu_hash, 16);  // nbuckets, symoffset, bloom_size, bloom_shift
  const std::uint64_t first = header.get({4, 4});
  const std::uint64_t start =
      file.offset_of(*file.tag(dt_gnu_hash)) + 16 + header.get({8, 4}) * word;
  const Block buckets = file.block(start, 4 * header.get({0, 4}));
  std::uint64_t last = 0;
  for (std::uint64_t place = 0; place < buckets.size(); place += 4) {
    last = std::max(last, buckets.get({place, 4}));
  }
  if (last == 0 || last < first) {
    return first;
  }
  // The lowest bit marks the end of a bucket's chain.
  while ((file.block(start + buckets.size() + 4 * (last - first), 4).get({0, 4}) & 1U) == 0) {
    ++last;
  }
  return last + 1;
}

/// Finds from the relocations when each symbol is looked up. The result's size is the number of
/// symbols, since relocations also reach undefined symbols that the hash table does not cover.
std::vector<Use> read_uses(const ElfFile& file) {
  const unsigned word = file.layout.word;
  // These locate the symbol index in r_info. MIPS64 puts it first in either byte order.
  const bool is_high_half_first =
      file.header.order == Order::big || file.header.get(e_machine) == em_mips;
  const Field symbol_64{is_high_half_first ? 8U : 12U, 4};
  const Field symbol_32{file.header.order == Order::big ? 4U : 5U, 3};
  std::vector<Use> uses;
  const auto make_room = [&](std::uint64_t count) {
    // A damaged file must not make us allocate for more symbols than it could hold.
    file.image.require(0, std::min(count, file.image.size()) * file.layout.symbol_size);
    uses.resize(std::max<std::uint64_t>(uses.size(), count));
  };
  const auto read = [&](std::uint64_t name, std::uint64_t size, bool with_addend, Use use) {
    const Block table = file.table(name, file.tag(size).value_or(0));
    for (std::uint64_t start = 0; start < table.size(); start += (with_addend ? 3 : 2) * word) {
      const std::uint64_t index = table.get((word == 8 ? symbol_64 : symbol_32).from(start));
      make_room(index + 1);
      uses[index] = std::max(uses[index], use);
    }
  };
  make_room(hashed_symbols(file));
  const bool binds_now =
      file.has_flag(dt_flags, df_bind_now) || file.has_flag(dt_flags_1, df_1_now);
  read(dt_rela, dt_relasz, true, Use::at_load);
  read(dt_rel, dt_relsz, false, Use::at_load);
  read(dt_jmprel, dt_pltrelsz, file.tag(dt_pltrel) == dt_rela,
       binds_now ? Use::at_load : Use::at_first_call);
  return uses;
}

std::string initial_value(const ElfFile& file, const Block& symbol) {
  const bool per_thread = file.layout.type_of(symbol) == stt_tls;
  const std::uint64_t value = symbol.get(file.layout.st_value);
  const Segment* segment = per_thread ? file.segment(pt_tls) : file.segment_at(value);
  const std::uint64_t inside = segment == nullptr || per_thread ? value : value - segment->address;
  if (segment == nullptr || inside >= segment->file_size) {
    return "";
  }
  const std::string bytes =
      file.image.up_to(segment->offset + inside,
                       std::min(symbol.get(file.layout.st_size), segment->file_size - inside));
  return bytes.substr(0, bytes.find_last_not_of('\0') + 1);
}

}  // namespace

void read_symbols(ElfFile& file, Binary& binary) {
  ElfFacts& facts = *binary.elf;
  read_versions(file, binary);
  const Layout& layout = file.layout;
  const std::vector<Use> uses = read_uses(file);
  const Block table = file.table(dt_symtab, uses.size() * layout.symbol_size);
  const Block versions = file.table(dt_versym, file.tag(dt_versym) ? 2 * uses.size() : 0);
  for (std::uint64_t index = 1; index < uses.size(); ++index) {
    const Block entry = table.part(index * layout.symbol_size, layout.symbol_size);
    const std::uint64_t binding = layout.binding_of(entry);
    const std::uint64_t version = versions.size() == 0 ? 0 : versions.get({2 * index, 2});
    ElfSymbol symbol{.name = file.strings.at(entry.get(st_name)),
                     .version = static_cast<std::uint16_t>(version % hidden_version),
                     .non_default = version >= hidden_version,
                     .weak = binding == stb_weak,
                     .use = uses[index],
                     .function = layout.type_of(entry) == stt_func,
                     .index = static_cast<std::uint32_t>(index)};
    // A linker adds a marker symbol with the name of each version that the file defines.
    if (binding == stb_local || symbol.name.empty() ||
        symbol.name == facts.version_of(symbol).name) {
      continue;
    }
    if (entry.get(layout.st_shndx) == 0) {
      binary.calls_dlopen = binary.calls_dlopen || symbol.name == "dlopen";
      facts.undefined.push_back(std::move(symbol));
      continue;
    }
    binary.jni = binary.jni || is_jni_symbol(symbol.name);
    if (binding == stb_gnu_unique) {
      facts.unique.push_back(
          {symbol.name, symbol.index, symbol.version > global_version, initial_value(file, entry)});
    }
    facts.defined.push_back(std::move(symbol));
  }
  facts.defined.shrink_to_fit();
}

}  // namespace nb::pack::elf
