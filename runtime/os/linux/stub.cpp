#include "os/linux/stub.hpp"

#include <unistd.h>

#include <array>
#include <cstddef>

#include "os/linux/elf_image.hpp"

namespace nb::os {
namespace {

struct StubHeaders {
  ElfW(Ehdr) file;
  std::array<ElfW(Phdr), 3> segments;
};

template <typename Record>
void append_records(std::string& bytes, const std::vector<Record>& records) {
  bytes.append(reinterpret_cast<const char*>(records.data()), records.size() * sizeof(Record));
}

/// All of it is one writable segment. With none to execute, it loads even from a noexec mount.
StubHeaders stub_headers(std::size_t size, std::size_t dynamic_at, std::size_t dynamic_size,
                         bool executable_stack) {
  StubHeaders headers{own_elf_header(), {}};
  ElfW(Ehdr)& file = headers.file;
  file.e_type = ET_DYN;
  file.e_entry = file.e_shoff = file.e_shnum = file.e_shstrndx = 0;
  file.e_phoff = sizeof file;
  file.e_phnum = headers.segments.size();
  const auto segment = [](unsigned type, std::size_t at, std::size_t bytes, std::size_t alignment) {
    ElfW(Phdr) made{};
    made.p_type = type;
    made.p_flags = PF_R | PF_W;
    made.p_offset = made.p_vaddr = made.p_paddr = at;
    made.p_filesz = made.p_memsz = bytes;
    made.p_align = alignment;
    return made;
  };
  headers.segments = {segment(PT_LOAD, 0, size, ::sysconf(_SC_PAGESIZE)),
                      segment(PT_DYNAMIC, dynamic_at, dynamic_size, alignof(ElfW(Dyn))),
                      segment(PT_GNU_STACK, 0, 0, 0)};
  headers.segments.back().p_flags |= executable_stack ? PF_X : 0;
  return headers;
}

}  // namespace

std::string Stub::bytes() const {
  std::string strings(1, '\0');
  const auto add_string = [&](const std::string& text) {
    const auto at = static_cast<ElfW(Word)>(strings.size());
    strings.append(text).push_back('\0');
    return at;
  };
  std::vector<ElfW(Sym)> symbols(1);
  // One bucket, whose chain runs down from the last symbol.
  const auto count = static_cast<ElfW(Word)>(functions.size());
  std::vector<HashEntry> hash_table{1, count + 1, count, 0};
  for (const std::string& function : functions) {
    ElfW(Sym) symbol{};
    symbol.st_name = add_string(function);
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    symbol.st_shndx = 1;
    // Until point_at() is called, a symbol leads to its own entry.
    symbol.st_value = sizeof(StubHeaders) + symbols.size() * sizeof symbol;
    hash_table.push_back(static_cast<HashEntry>(symbols.size() - 1));
    symbols.push_back(symbol);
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
  constexpr std::size_t closing_entries = 6;
  const std::size_t dynamic_at = sizeof(StubHeaders) + symbols.size() * sizeof(ElfW(Sym));
  const std::size_t hash_at = dynamic_at + (dynamic.size() + closing_entries) * sizeof(ElfW(Dyn));
  const std::size_t strings_at = hash_at + hash_table.size() * sizeof(HashEntry);
  const std::array<ElfW(Dyn), closing_entries> closing{{{DT_SYMTAB, {sizeof(StubHeaders)}},
                                                        {DT_SYMENT, {sizeof(ElfW(Sym))}},
                                                        {DT_HASH, {hash_at}},
                                                        {DT_STRTAB, {strings_at}},
                                                        {DT_STRSZ, {strings.size()}},
                                                        {DT_NULL, {0}}}};
  dynamic.insert(dynamic.end(), closing.begin(), closing.end());

  std::string content;
  append_records(content, std::vector{stub_headers(strings_at + strings.size(), dynamic_at,
                                                   hash_at - dynamic_at, executable_stack)});
  append_records(content, symbols);
  append_records(content, dynamic);
  append_records(content, hash_table);
  return content + strings;
}

MemoryFile Stub::in_memory() const {
  MemoryFile file = MemoryFile::create("nativebundle stub");
  const std::string content = bytes();
  file.writer().write_at(0, std::as_bytes(std::span(content)));
  file.seal();
  return file;
}

void point_at(const Library& stub, const std::string& function, void* target) {
  auto* entry = static_cast<ElfW(Sym)*>(stub.symbol(function));
  entry->st_value += reinterpret_cast<ElfW(Addr)>(target) - reinterpret_cast<ElfW(Addr)>(entry);
}

}  // namespace nb::os
