// What can be read from a loaded ELF image.
#include "os/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>

#include "base/buffer.hpp"
#include "os/file.hpp"

namespace nb::os {
namespace {

const link_map& link_map_of(void* handle) {
  link_map* map = nullptr;
  if (::dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) {
    throw Error(NB_INTERNAL, "the loader does not know a library that it loaded");
  }
  return *map;
}

template <typename Type>
const Type* at_address(ElfW(Addr) address) {
  return reinterpret_cast<const Type*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::span<const ElfW(Phdr)> segments_of(const link_map& map) {
  struct Search {
    const link_map& map;
    std::span<const ElfW(Phdr)> segments;
  } search{map, {}};
  ::dl_iterate_phdr(
      [](dl_phdr_info* image, std::size_t /*size*/, void* data) {
        auto& wanted = *static_cast<Search*>(data);
        if (image->dlpi_addr == wanted.map.l_addr) {
          wanted.segments = {image->dlpi_phdr, image->dlpi_phnum};
        }
        return wanted.segments.empty() ? 0 : 1;
      },
      &search);
  return search.segments;
}

bool has_build_id(ElfW(Addr) base, const ElfW(Phdr) & notes) {
  const std::size_t alignment = std::max<std::size_t>(notes.p_align, 4);
  const auto padded = [&](std::size_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  for (std::size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= notes.p_filesz;) {
    const auto* note = at_address<ElfW(Nhdr)>(base + notes.p_vaddr + offset);
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU") {
      return true;
    }
    offset += padded(sizeof *note + note->n_namesz) + padded(note->n_descsz);
  }
  return false;
}

bool segment_matches(ElfW(Addr) base, const ElfW(Phdr) & segment, const File& file) {
  constexpr std::size_t chunk_size = 1U << 16U;
  Buffer buffer;
  for (std::size_t done = 0; done < segment.p_filesz; done += chunk_size) {
    const auto chunk = buffer.take(std::min<std::size_t>(chunk_size, segment.p_filesz - done));
    if (file.read_at(segment.p_offset + done, chunk) != chunk.size() ||
        std::memcmp(chunk.data(), at_address<char>(base + segment.p_vaddr + done), chunk.size()) !=
            0) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::string Library::path() const { return link_map_of(handle_).l_name; }

std::vector<std::string> Library::versions() const {
  std::vector<std::string> names;
#if defined(__GLIBC__)  // musl ignores the versions that an importer asks for
  const link_map& map = link_map_of(handle_);
  ElfW(Addr) strings = 0;
  ElfW(Addr) next = 0;
  for (const ElfW(Dyn)* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
    // The loader makes some of these addresses absolute in place, and leaves others relative.
    const ElfW(Addr) address =
        entry->d_un.d_ptr + (entry->d_un.d_ptr < map.l_addr ? map.l_addr : 0);
    if (entry->d_tag == DT_STRTAB) {
      strings = address;
    } else if (entry->d_tag == DT_VERDEF) {
      next = address;
    }
  }
  while (next != 0) {
    const auto* definition = at_address<ElfW(Verdef)>(next);
    const auto* name = at_address<ElfW(Verdaux)>(next + definition->vd_aux);
    names.emplace_back(at_address<char>(strings + name->vda_name));
    next = definition->vd_next == 0 ? 0 : next + definition->vd_next;
  }
#endif
  return names;
}

bool Library::is_image_of(const std::string& file) const {
  // Writable data has changed since it was loaded. Only a build ID, a hash of the whole file that
  // lies in a read-only segment, vouches for it.
  const link_map& map = link_map_of(handle_);
  const File bytes = File::open(file);
  bool build_id = false;
  for (const ElfW(Phdr) & segment : segments_of(map)) {
    build_id = build_id || (segment.p_type == PT_NOTE && has_build_id(map.l_addr, segment));
    const bool read_only = (segment.p_flags & (PF_R | PF_W)) == PF_R;
    if ((segment.p_type == PT_NOTE || (segment.p_type == PT_LOAD && read_only)) &&
        !segment_matches(map.l_addr, segment, bytes)) {
      return false;
    }
  }
  return build_id;
}

}  // namespace nb::os
