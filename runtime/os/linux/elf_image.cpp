#include "os/linux/elf_image.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <numeric>
#include <utility>

#include "os/file.hpp"
#include "os/posix/calls.hpp"

// The ELF header of the module that this code is linked into. The linker defines it.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace nb::os {
namespace {

/// Whether the file is a library for this architecture, with program headers within `size` bytes.
bool is_loadable(const ElfW(Ehdr) & header, std::size_t size) {
  const ElfW(Ehdr)& own = own_elf_header();
  // Up to EI_DATA, e_ident has the magic number, the word size and the byte order.
  return std::memcmp(header.e_ident, own.e_ident, EI_DATA + 1) == 0 &&
         header.e_machine == own.e_machine && header.e_type == ET_DYN &&
         header.e_phoff % alignof(ElfW(Phdr)) == 0 && header.e_phoff <= size &&
         header.e_phnum * sizeof(ElfW(Phdr)) <= size - header.e_phoff;
}

/// s390x is the only supported architecture whose DT_HASH table has 64-bit entries.
#if defined(__s390x__)
using HashEntry = std::uint64_t;
#else
using HashEntry = std::uint32_t;
#endif

}  // namespace

const ElfW(Ehdr) & own_elf_header() { return __ehdr_start; }

const link_map& link_map_of(void* handle) {
  link_map* map = nullptr;
  if (::dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) {
    throw Error(NB_INTERNAL, "the loader does not know a library that it loaded");
  }
  return *map;
}

std::string expand_origin(std::string text, std::string_view library_path) {
  for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
    if (text.starts_with(origin)) {
      text.replace(0, origin.size(), parent(library_path));
    }
  }
  return text;
}

std::optional<ElfImage> ElfImage::of_file(const std::string& path) {
  const Handle file(
      uninterrupted([&] { return ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); }));
  if (!file.valid()) {
    fail_if_exhausted("open", path);
    return std::nullopt;
  }
  struct stat facts {};
  if (::fstat(descriptor(file), &facts) != 0 ||
      facts.st_size < static_cast<off_t>(sizeof(ElfW(Ehdr))) || facts.st_size > PTRDIFF_MAX) {
    return std::nullopt;
  }
  const auto size = static_cast<std::size_t>(facts.st_size);
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor(file), 0);
  if (start == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    fail_if_exhausted("map", path);
    return std::nullopt;
  }
  ElfImage image;
  image.path_ = path;
  image.file_size_ = size;
  image.file_.reset(static_cast<const std::byte*>(start),
                    [start, size](const std::byte* /*bytes*/) { ::munmap(start, size); });
  const auto& header = *static_cast<const ElfW(Ehdr)*>(start);
  if (!is_loadable(header, size)) {
    return std::nullopt;
  }
  image.segments_ = {reinterpret_cast<const ElfW(Phdr)*>(image.file_.get() + header.e_phoff),
                     header.e_phnum};
  for (const ElfW(Phdr) & segment : image.segments_) {
    if (segment.p_type == PT_LOAD &&
        (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)) {
      return std::nullopt;
    }
  }
  image.find_dynamic_section();
  return image;
}

ElfImage ElfImage::of(const Library& library) {
  const link_map& map = link_map_of(library.native_handle());
  ElfImage image;
  image.path_ = map.l_name;
  image.base_ = map.l_addr;
  ::dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*size*/, void* data) {
        auto& wanted = *static_cast<ElfImage*>(data);
        if (loaded->dlpi_addr == wanted.base_) {
          wanted.segments_ = {loaded->dlpi_phdr, loaded->dlpi_phnum};
        }
        return wanted.segments_.empty() ? 0 : 1;
      },
      &image);
  image.find_dynamic_section();
  return image;
}

void ElfImage::for_each_loaded(const std::function<void(const ElfImage&)>& visit,
                               const std::function<bool(std::string_view)>& is_wanted,
                               std::size_t most) {
  struct Walk {
    const std::function<void(const ElfImage&)>& visit;
    const std::function<bool(std::string_view)>& is_wanted;
    std::size_t left;
    bool has_begun = false;
    ElfImage image = {};
    std::exception_ptr failure = nullptr;
  } walk{visit, is_wanted, most};
  if (most == 0) {
    return;
  }
  ::dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*size*/, void* data) {
        auto& self = *static_cast<Walk*>(data);
        try {
          // musl and old versions of glibc give the kernel's vDSO an empty name. The program has
          // one too, but it always comes first.
          const bool is_vdso = std::exchange(self.has_begun, true) && *loaded->dlpi_name == '\0';
          if (!is_vdso && (!self.is_wanted || self.is_wanted(loaded->dlpi_name))) {
            self.image.path_ = loaded->dlpi_name;
            self.image.base_ = loaded->dlpi_addr;
            self.image.segments_ = {loaded->dlpi_phdr, loaded->dlpi_phnum};
            self.image.find_dynamic_section();
            self.visit(self.image);
            --self.left;
          }
        } catch (...) {  // An exception must not unwind through the loader.
          self.failure = std::current_exception();
        }
        return self.failure || self.left == 0 ? 1 : 0;
      },
      &walk);
  if (walk.failure) {
    std::rethrow_exception(walk.failure);
  }
}

std::span<const std::byte> ElfImage::bytes_at(ElfW(Addr) address) const {
  for (const ElfW(Phdr) & segment : segments_) {
    const ElfW(Addr) inside = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 && inside < segment.p_filesz) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* mapped = reinterpret_cast<const std::byte*>(base_ + address);
      return {file_ ? file_.get() + segment.p_offset + inside : mapped, segment.p_filesz - inside};
    }
  }
  return {};
}

AddressRange ElfImage::addresses() const {
  AddressRange range;
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type == PT_LOAD) {  // Loadable segments are in ascending order.
      range.start = range.end == 0 ? base_ + segment.p_vaddr : range.start;
      range.end = base_ + segment.p_vaddr + segment.p_memsz;
    }
  }
  return range;
}

void ElfImage::release_pages() const {
  if (file_) {
    ::madvise(const_cast<std::byte*>(file_.get()), file_size_, MADV_DONTNEED);
  }
}

template <typename Record>
std::span<const Record> ElfImage::records_at(ElfW(Addr) address) const {
  const std::span<const std::byte> bytes = bytes_at(address);
  if (address == 0 || reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(Record) != 0) {
    return {};
  }
  return {reinterpret_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)};
}

void ElfImage::find_dynamic_section() {
  dynamic_ = {};
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type == PT_DYNAMIC) {
      const auto entries = records_at<ElfW(Dyn)>(segment.p_vaddr);
      const auto is_last = [](const ElfW(Dyn) & entry) { return entry.d_tag == DT_NULL; };
      dynamic_ = {entries.begin(), std::find_if(entries.begin(), entries.end(), is_last)};
    }
  }
  strings_ = records_at<char>(address_in(DT_STRTAB));
  strings_ = strings_.first(std::min<std::size_t>(strings_.size(), tag(DT_STRSZ).value_or(0)));
}

std::optional<ElfW(Addr)> ElfImage::tag(std::int64_t name) const {
  for (const ElfW(Dyn) & entry : dynamic_) {
    if (entry.d_tag == name) {
      return entry.d_un.d_ptr;
    }
  }
  return std::nullopt;
}

ElfW(Addr) ElfImage::address_in(std::int64_t name) const {
  // In a loaded library, glibc has made some of these addresses absolute, and left others relative.
  const ElfW(Addr) address = tag(name).value_or(0);
  return address < base_ ? address : address - base_;
}

std::string_view ElfImage::text(std::size_t offset) const {
  if (offset >= strings_.size()) {
    return {};
  }
  return {&strings_[offset], ::strnlen(&strings_[offset], strings_.size() - offset)};
}

std::string_view ElfImage::soname() const { return text(tag(DT_SONAME).value_or(0)); }

std::vector<std::string_view> ElfImage::imports() const {
  std::vector<std::string_view> names;
  for (const ElfW(Dyn) & entry : dynamic_) {
    if (entry.d_tag == DT_NEEDED) {
      names.push_back(text(entry.d_un.d_val));
    }
  }
  return names;
}

std::string_view ElfImage::run_path() const {
  return text(tag(has_runpath() ? DT_RUNPATH : DT_RPATH).value_or(0));
}

bool ElfImage::wants_executable_stack() const {
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type == PT_GNU_STACK) {
      return (segment.p_flags & PF_X) != 0;
    }
  }
  // glibc assumes on these architectures that a library without PT_GNU_STACK wants one.
  const auto machine = own_elf_header().e_machine;
  return !segments_.empty() &&
         (machine == EM_X86_64 || machine == EM_386 || machine == EM_ARM || machine == EM_S390);
}

bool ElfImage::wants_static_tls() const {
  return (tag(DT_FLAGS).value_or(0) & DF_STATIC_TLS) != 0 &&
         std::any_of(segments_.begin(), segments_.end(),
                     [](const ElfW(Phdr) & segment) { return segment.p_type == PT_TLS; });
}

std::vector<ElfImage::Version> ElfImage::all_versions() const {
  std::vector<Version> versions;
  const auto follow = [](ElfW(Addr) from, ElfW(Word) step) { return step == 0 ? 0 : from + step; };
  for (ElfW(Addr) at = address_in(DT_VERDEF); !records_at<ElfW(Verdef)>(at).empty();) {
    const ElfW(Verdef)& definition = records_at<ElfW(Verdef)>(at).front();
    if (const auto name = records_at<ElfW(Verdaux)>(at + definition.vd_aux); !name.empty()) {
      versions.push_back({definition.vd_ndx, text(name.front().vda_name), {}, false});
    }
    at = follow(at, definition.vd_next);
  }
  for (ElfW(Addr) at = address_in(DT_VERNEED); !records_at<ElfW(Verneed)>(at).empty();) {
    const ElfW(Verneed)& need = records_at<ElfW(Verneed)>(at).front();
    for (ElfW(Addr) each = at + need.vn_aux; !records_at<ElfW(Vernaux)>(each).empty();) {
      const ElfW(Vernaux)& version = records_at<ElfW(Vernaux)>(each).front();
      versions.push_back({version.vna_other, text(version.vna_name), text(need.vn_file),
                          (version.vna_flags & VER_FLG_WEAK) != 0});
      each = follow(each, version.vna_next);
    }
    at = follow(at, need.vn_next);
  }
  return versions;
}

std::vector<std::string> ElfImage::versions() const { return versions_needed({}); }

std::vector<std::string> ElfImage::versions_needed(std::string_view import) const {
  std::vector<std::string> names;
  for (const Version& version : all_versions()) {
    if (loader_is_glibc && version.import == import && !version.weak) {
      names.emplace_back(version.name);
    }
  }
  return names;
}

std::span<const std::uint32_t> ElfImage::hash_buckets() const {
  // A DT_GNU_HASH table starts with its bucket count, the index of its first hashed symbol, its
  // Bloom filter's size in words, and a shift. Then come the filter, the buckets and the hashes.
  const auto table = records_at<std::uint32_t>(address_in(DT_GNU_HASH));
  const std::uint64_t start =
      table.size() < 4 ? 4 : 4 + std::uint64_t{table[2]} * sizeof(ElfW(Addr)) / 4;
  return start > table.size() || table[0] > table.size() - start
             ? std::span<const std::uint32_t>()
             : table.subspan(static_cast<std::size_t>(start), table[0]);
}

std::pair<std::size_t, std::vector<std::uint32_t>> ElfImage::hashed_symbols() const {
  std::vector<std::uint32_t> hashes;
  const std::span<const std::uint32_t> buckets = hash_buckets();
  if (buckets.empty()) {
    const auto old_table = records_at<HashEntry>(address_in(DT_HASH));
    const auto all = records_at<ElfW(Sym)>(address_in(DT_SYMTAB));
    const std::size_t count = old_table.size() < 2 ? 0 : old_table[1];
    for (const ElfW(Sym) & symbol : all.first(std::min(count, all.size()))) {
      hashes.push_back(symbol_hash(text(symbol.st_name)));
    }
    return {0, std::move(hashes)};
  }
  const auto table = records_at<std::uint32_t>(address_in(DT_GNU_HASH));
  const auto chains = table.subspan(buckets.data() + buckets.size() - table.data());
  // The table does not say how many symbols it has. They are sorted by bucket, and the last hash in
  // a bucket is odd, so the table ends at the first odd hash of the last bucket that is used.
  const auto last =
      std::find_if(buckets.rbegin(), buckets.rend(), [](auto first) { return first != 0; });
  std::size_t count = last == buckets.rend() || *last < table[1] ? 0 : *last - table[1] + 1;
  while (count > 0 && count < chains.size() && chains[count - 1] % 2 == 0) {
    ++count;
  }
  hashes.assign(chains.begin(), chains.begin() + std::min(count, chains.size()));
  for (std::uint32_t& hash : hashes) {
    hash |= 1U;
  }
  return {table[1], std::move(hashes)};
}

std::vector<std::uint32_t> ElfImage::hashes() const { return hashed_symbols().second; }

/// Returns one symbol for each index. A symbol that takes no part in binding gets an empty name.
std::vector<ElfSymbol> ElfImage::symbols(const std::vector<std::size_t>& indices) const {
  std::vector<ElfSymbol> found(indices.size());
  if (indices.empty()) {
    return found;
  }
  const auto all = records_at<ElfW(Sym)>(address_in(DT_SYMTAB));
  const auto numbers = records_at<ElfW(Half)>(address_in(DT_VERSYM));
  const std::vector<Version> versions = all_versions();
  for (std::size_t place = 0; place < indices.size(); ++place) {
    const std::size_t index = indices[place];
    if (index >= all.size()) {
      continue;
    }
    const ElfW(Sym)& entry = all[index];
    const int binding = ELF64_ST_BIND(entry.st_info);
    const std::string_view name = text(entry.st_name);
    if (binding == STB_LOCAL || entry.st_shndx == SHN_ABS || is_linker_made(name)) {
      continue;
    }
    // If a program takes the address of an imported function, its PLT entry becomes that function's
    // address for the whole process, which acts as a definition.
    const bool has_own_address = path_.empty() && entry.st_value != 0;
    found[place] = {name,
                    {},
                    entry.st_shndx != SHN_UNDEF || has_own_address,
                    binding == STB_WEAK,
                    binding == STB_GNU_UNIQUE,
                    ELF64_ST_TYPE(entry.st_info) == STT_FUNC,
                    ELF64_ST_TYPE(entry.st_info) == STT_TLS};
    // The top bit of a DT_VERSYM entry marks a version that is not the default one.
    const std::size_t number = index < numbers.size() ? numbers[index] & 0x7fffU : 0;
    found[place].superseded = index < numbers.size() && numbers[index] != number;
    for (const Version& version : versions) {
      if (loader_is_glibc && number > VER_NDX_GLOBAL && version.index == number) {
        found[place].version = version.name;
      }
    }
  }
  return found;
}

std::vector<ElfSymbol> ElfImage::defined_among(const std::vector<std::size_t>& indices) const {
  std::vector<ElfSymbol> found = symbols(indices);
  std::erase_if(found, [](const ElfSymbol& symbol) { return !symbol.defined; });
  return found;
}

std::vector<ElfSymbol> ElfImage::definitions() const {
  const auto [first, hashes] = hashed_symbols();
  std::vector<std::size_t> indices(hashes.size());
  std::iota(indices.begin(), indices.end(), first);
  return defined_among(indices);
}

std::vector<ElfSymbol> ElfImage::definitions(const SymbolFilter& wanted) const {
  const auto [first, hashes] = hashed_symbols();
  std::vector<std::size_t> indices = wanted.matches(hashes);
  for (std::size_t& index : indices) {
    index += first;
  }
  return defined_among(indices);
}

std::vector<ElfSymbol> ElfImage::some_definitions() const {
  constexpr std::size_t enough = 6;
  std::vector<std::size_t> indices;
  for (const std::uint32_t first : hash_buckets()) {
    if (indices.size() == enough) {
      break;
    }
    if (first != 0) {
      indices.push_back(first);
    }
  }
  std::vector<ElfSymbol> found = indices.empty() ? definitions() : defined_among(indices);
  found.resize(std::min(found.size(), enough));
  return found;
}

std::string_view ElfImage::one_definition() const {
  const auto buckets = hash_buckets();
  const auto all = records_at<ElfW(Sym)>(address_in(DT_SYMTAB));
  const auto first = std::find_if(buckets.begin(), buckets.end(), [](auto at) { return at != 0; });
  if (first == buckets.end() || *first >= all.size()) {
    return {};
  }
  const auto numbers = records_at<ElfW(Half)>(address_in(DT_VERSYM));
  const bool is_superseded = *first < numbers.size() && numbers[*first] > 0x7fffU;
  const ElfW(Sym)& entry = all[*first];
  return is_superseded || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS
             ? ""
             : text(entry.st_name);
}

template <typename Visit>
void ElfImage::for_each_relocation(Visit visit) const {
  // A relocation is an address, a word whose high bits are a symbol's index, and perhaps an addend.
  // We skip the first `plain` entries, which are relative relocations and name no symbol.
  const auto read = [&](std::int64_t table, std::int64_t size, std::size_t words,
                        std::size_t plain) {
    const auto entries = records_at<ElfW(Addr)>(address_in(table));
    const std::size_t end = std::min(entries.size(), tag(size).value_or(0) / sizeof(ElfW(Addr)));
    for (std::size_t at = std::min(plain, end) * words + 1; at < end; at += words) {
      visit(entries[at - 1], entries[at] >> (sizeof(ElfW(Addr)) == 8 ? 32U : 8U),
            table == DT_JMPREL);
    }
  };
  read(DT_RELA, DT_RELASZ, 3, tag(DT_RELACOUNT).value_or(0));
  read(DT_REL, DT_RELSZ, 2, tag(DT_RELCOUNT).value_or(0));
  read(DT_JMPREL, DT_PLTRELSZ, tag(DT_PLTREL) == DT_RELA ? 3 : 2, 0);
}

std::vector<ElfSymbol> ElfImage::references() const {
  const auto all = records_at<ElfW(Sym)>(address_in(DT_SYMTAB));
  const ElfW(Addr) flags = tag(DT_FLAGS).value_or(0);
  const bool symbolic = (flags & DF_SYMBOLIC) != 0 || tag(DT_SYMBOLIC);
  std::vector<bool> seen(all.size());
  std::vector<std::size_t> indices;
  std::size_t eager = 0;
  for_each_relocation([&](ElfW(Addr) /*address*/, std::size_t index, bool is_call) {
    if (index < all.size() && !seen[index]) {
      seen[index] = true;
      const bool binds_to_itself = symbolic || ELF64_ST_VISIBILITY(all[index].st_other) != 0;
      if (all[index].st_shndx == SHN_UNDEF || !binds_to_itself) {
        indices.push_back(index);
        eager += is_call ? 0 : 1;
      }
    }
  });

  std::vector<ElfSymbol> found = symbols(indices);
  const bool binds_now = (flags & DF_BIND_NOW) != 0 || tag(DT_BIND_NOW) ||
                         (tag(DT_FLAGS_1).value_or(0) & DF_1_NOW) != 0;
  for (std::size_t place = eager; place < found.size(); ++place) {
    found[place].lazy = !binds_now;
  }
  std::erase_if(found, [](const ElfSymbol& symbol) { return symbol.name.empty(); });
  return found;
}

std::vector<std::size_t> ElfImage::undefined_indices() const {
  // The undefined symbols come before those that DT_GNU_HASH covers. If it covers none, only the
  // relocations show how many symbols there are.
  const auto all = records_at<ElfW(Sym)>(address_in(DT_SYMTAB));
  const auto buckets = hash_buckets();
  const bool covers_some =
      std::any_of(buckets.begin(), buckets.end(), [](std::uint32_t first) { return first != 0; });
  std::size_t end = covers_some ? records_at<std::uint32_t>(address_in(DT_GNU_HASH))[1] : 0;
  if (!covers_some) {
    for_each_relocation([&](auto /*address*/, std::size_t index, bool /*is_call*/) {
      end = std::max(end, index + 1);
    });
  }
  std::vector<std::size_t> indices;
  for (std::size_t index = 1; index < std::min(end, all.size()); ++index) {
    if (all[index].st_shndx == SHN_UNDEF) {
      indices.push_back(index);
    }
  }
  return indices;
}

std::vector<std::size_t> ElfImage::import_indices(std::string_view function) const {
  const auto all = records_at<ElfW(Sym)>(address_in(DT_SYMTAB));
  std::vector<std::size_t> indices = undefined_indices();
  std::erase_if(indices, [&](std::size_t index) {
    const std::size_t name = all[index].st_name;
    return name >= strings_.size() || strings_[name] != function.front() || text(name) != function;
  });
  return indices;
}

std::vector<std::uint32_t> ElfImage::weak_import_hashes() const {
  const auto all = records_at<ElfW(Sym)>(address_in(DT_SYMTAB));
  std::vector<std::uint32_t> hashes;
  for (const std::size_t index : undefined_indices()) {
    if (ELF64_ST_BIND(all[index].st_info) == STB_WEAK) {
      hashes.push_back(symbol_hash(text(all[index].st_name)));
    }
  }
  return hashes;
}

bool ElfImage::redirect_import(std::string_view function, const void* target) const {
  bool found = false;
  for (const std::size_t wanted : import_indices(function)) {
    for_each_relocation([&](ElfW(Addr) address, std::size_t index, bool /*is_call*/) {
      if (index == wanted) {
        write_pointer(address, target);
        found = true;
      }
    });
  }
  return found;
}

/// Overwrites a pointer in a loaded library's data. It ignores an address in the code, which the
/// text relocations of an old 32-bit library can name.
void ElfImage::write_pointer(ElfW(Addr) address, const void* value) const {
  const auto page_of = [size = ::sysconf(_SC_PAGESIZE)](ElfW(Addr) at) { return at - at % size; };
  const ElfW(Addr) page = page_of(base_ + address);
  bool is_data = false;
  // The loader makes the whole pages of PT_GNU_RELRO read-only once it has relocated them.
  bool is_protected = false;
  for (const ElfW(Phdr) & segment : segments_) {
    const ElfW(Addr) start = base_ + segment.p_vaddr;
    is_data = is_data || (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
                          address - segment.p_vaddr < segment.p_memsz);
    is_protected = is_protected || (segment.p_type == PT_GNU_RELRO && page >= page_of(start) &&
                                    page < page_of(start + segment.p_memsz));
  }
  const auto protect = [&](int access) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return !is_protected || ::mprotect(reinterpret_cast<void*>(page), 1, access) == 0;
  };
  if (is_data && protect(PROT_READ | PROT_WRITE)) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::memcpy(reinterpret_cast<void*>(base_ + address), &value, sizeof value);
    protect(PROT_READ);
  }
}

}  // namespace nb::os
