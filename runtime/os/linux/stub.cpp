#include "os/linux/stub.hpp"

#include <unistd.h>

#include <array>
#include <bit>
#include <cstddef>

#include "os/linux/elf_image.hpp"

namespace nb::os {
namespace {

/// The note that says which control-flow protections a library supports. Where those are enforced,
/// glibc refuses a library without the note. A stub has no code, so it supports them all.
struct PropertyNote {
  ElfW(Nhdr) header{4, sizeof(ElfW(Addr)) + 8, 5 /* NT_GNU_PROPERTY_TYPE_0 */};
  std::array<char, 4> owner{"GNU"};
  /// A type, a size and the feature bits, padded to whole words.
  std::array<std::uint32_t, 2 + sizeof(ElfW(Addr)) / 4> property {
#if defined(__x86_64__) || defined(__i386__)
    0xc0000002, 4, 3  // IBT and SHSTK
#elif defined(__aarch64__)
    0xc0000000, 4, 7  // BTI, PAC and GCS
#else
    0xc0000000, 4, 0
#endif
  };
};

/// The start of a stub's file. The symbols, the dynamic section, the hash table and the strings
/// follow.
struct StubHeaders {
  ElfW(Ehdr) file;
  std::array<ElfW(Phdr), 5> segments;
  PropertyNote note;
  void (*on_start)();
};

template <typename Record>
void append_records(std::string& bytes, const std::vector<Record>& records) {
  bytes.append(reinterpret_cast<const char*>(records.data()), records.size() * sizeof(Record));
}

/// The whole stub is one writable segment. With no executable one, it loads even from a noexec
/// mount.
StubHeaders stub_headers(const Stub& stub, std::size_t size, std::size_t dynamic_at,
                         std::size_t dynamic_size) {
  StubHeaders headers{own_elf_header(), {}, {}, stub.on_start};
  ElfW(Ehdr)& file = headers.file;
  file.e_type = ET_DYN;
  file.e_entry = file.e_shoff = file.e_shnum = file.e_shstrndx = 0;
  file.e_phoff = sizeof file;
  file.e_phnum = headers.segments.size();
  const auto segment = [](unsigned type, std::size_t at, std::size_t bytes,
                          std::size_t alignment = sizeof(ElfW(Addr))) {
    ElfW(Phdr) made{};
    made.p_type = type;
    made.p_flags = PF_R | PF_W;
    made.p_offset = made.p_vaddr = made.p_paddr = at;
    made.p_filesz = made.p_memsz = bytes;
    made.p_align = alignment;
    return made;
  };
  constexpr unsigned gnu_property = 0x6474e553;  // PT_GNU_PROPERTY
  constexpr std::size_t note_at = offsetof(StubHeaders, note);
  constexpr std::size_t note_size = sizeof(PropertyNote);
  headers.segments = {segment(PT_LOAD, 0, size, ::sysconf(_SC_PAGESIZE)),
                      segment(PT_DYNAMIC, dynamic_at, dynamic_size),
                      segment(PT_NOTE, note_at, note_size),
                      segment(gnu_property, note_at, note_size), segment(PT_GNU_STACK, 0, 0)};
  headers.segments.back().p_flags |= stub.executable_stack ? PF_X : 0;
  return headers;
}

/// Builds a DT_GNU_HASH table with one bucket. The loader searches a stub first for every symbol
/// that the stub's imports need, and the Bloom filter rejects nearly all of those lookups quickly.
std::string hash_table_for(const std::map<std::string, const void*>& symbols) {
  constexpr std::uint32_t word_bits = 8 * sizeof(ElfW(Addr));
  constexpr std::uint32_t second_bit_shift = 24;
  std::vector<ElfW(Addr)> filter(std::bit_ceil(symbols.size()));
  std::vector<std::uint32_t> bucket_and_chain{symbols.empty() ? 0U : 1U};
  for (const auto& [name, target] : symbols) {
    const std::uint32_t hash = symbol_hash(name);
    // symbol_hash() forces the lowest bit to 1, so the 3 sets the filter bits for both values.
    filter[hash / word_bits % filter.size()] |=
        ElfW(Addr){3} << (hash % word_bits - 1) | ElfW(Addr){1}
                                                      << (hash >> second_bit_shift) % word_bits;
    // In the table, the lowest bit of a hash is set only for the last symbol of the chain.
    const bool ends_chain = bucket_and_chain.size() == symbols.size();
    bucket_and_chain.push_back(ends_chain ? hash : hash - 1);
  }
  std::string table;
  append_records<std::uint32_t>(
      table, {1, 1, static_cast<std::uint32_t>(filter.size()), second_bit_shift});
  append_records(table, filter);
  append_records(table, bucket_and_chain);
  return table;
}

}  // namespace

std::string Stub::bytes() const {
  std::string strings(1, '\0');
  const auto add_string = [&](const std::string& text) {
    const auto at = static_cast<ElfW(Word)>(strings.size());
    strings.append(text).push_back('\0');
    return at;
  };
  std::vector<ElfW(Sym)> entries(1);
  for (const auto& [name, target] : symbols) {
    ElfW(Sym) entry{};
    entry.st_name = add_string(name);
    entry.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    entry.st_shndx = 1;  // Any section but SHN_UNDEF makes this a definition.
    // Until point_symbols() is called, a symbol's address is that of its own table entry. That is
    // how point_symbols() finds the table.
    entry.st_value = sizeof(StubHeaders) + entries.size() * sizeof entry;
    entries.push_back(entry);
  }
  std::vector<ElfW(Dyn)> dynamic;
  for (const std::string& import : imports) {
    dynamic.push_back({DT_NEEDED, {add_string(import)}});
  }
  if (!run_path.empty()) {
    dynamic.push_back({DT_RPATH, {add_string(run_path)}});
  }
  if (!soname.empty()) {
    dynamic.push_back({DT_SONAME, {add_string(soname)}});
  }
  if (on_start != nullptr) {
    dynamic.push_back({DT_INIT_ARRAY, {offsetof(StubHeaders, on_start)}});
    dynamic.push_back({DT_INIT_ARRAYSZ, {sizeof on_start}});
  }
  constexpr std::size_t closing_entries = 6;
  const std::string hash_table = hash_table_for(symbols);
  const std::size_t dynamic_at = sizeof(StubHeaders) + entries.size() * sizeof(ElfW(Sym));
  const std::size_t hash_at = dynamic_at + (dynamic.size() + closing_entries) * sizeof(ElfW(Dyn));
  const std::size_t strings_at = hash_at + hash_table.size();
  const std::array<ElfW(Dyn), closing_entries> closing{{{DT_SYMTAB, {sizeof(StubHeaders)}},
                                                        {DT_SYMENT, {sizeof(ElfW(Sym))}},
                                                        {DT_GNU_HASH, {hash_at}},
                                                        {DT_STRTAB, {strings_at}},
                                                        {DT_STRSZ, {strings.size()}},
                                                        {DT_NULL, {0}}}};
  dynamic.insert(dynamic.end(), closing.begin(), closing.end());

  std::string content;
  append_records(content, std::vector{stub_headers(*this, strings_at + strings.size(), dynamic_at,
                                                   hash_at - dynamic_at)});
  append_records(content, entries);
  append_records(content, dynamic);
  return content + hash_table + strings;
}

void Stub::point_symbols(const Library& loaded) const {
  auto* entry =
      symbols.empty() ? nullptr : static_cast<ElfW(Sym)*>(loaded.symbol(symbols.begin()->first));
  for (const auto& [name, target] : symbols) {
    // st_value is an offset from the load address, and leads to `entry`. This moves it to `target`.
    entry->st_value += reinterpret_cast<ElfW(Addr)>(target) - reinterpret_cast<ElfW(Addr)>(entry);
    ++entry;
  }
}

}  // namespace nb::os
