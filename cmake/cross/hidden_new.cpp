// libc++ exports operator new and delete, and for Mach-O zig takes no list of exports. dyld could
// then bind a host's allocations to ours. These take their place, and are compiled as hidden. One
// form that the runtime used and that was missing here would bring all of libc++'s back.
#include <algorithm>
#include <cstdlib>
#include <new>

// NOLINTBEGIN(readability-named-parameter)
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  void* memory = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
  return ::posix_memalign(&memory, boundary, size) == 0 ? memory : nullptr;
}

void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }

void* operator new(std::size_t size, std::align_val_t alignment) {
  void* memory = operator new(size, alignment, std::nothrow);
  return memory != nullptr ? memory : throw std::bad_alloc();
}

void* operator new(std::size_t size) {
  void* memory = std::malloc(size);  // on macOS, not null for 0 bytes
  return memory != nullptr ? memory : throw std::bad_alloc();
}

void* operator new[](std::size_t size) { return operator new(size); }

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
// NOLINTEND(readability-named-parameter)
