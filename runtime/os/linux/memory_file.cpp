#include "os/memory_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/text.hpp"
#include "os/host.hpp"
#include "os/library.hpp"
#include "os/linux/elf_image.hpp"
#include "os/posix/calls.hpp"

namespace nb::os {
namespace {

// glibc 2.17 has neither the call nor these.
constexpr unsigned sealable_and_closed_on_exec = 3;
constexpr int add_seals = 1033;
constexpr int every_seal = 15;

Handle new_memory_file(std::string_view name) {
  constexpr std::size_t longest_name = 249;
  Handle file(::syscall(SYS_memfd_create, std::string(name.substr(0, longest_name)).c_str(),
                        sealable_and_closed_on_exec));
  if (!file.valid()) {
    fail("create", "a file in memory");
  }
  if (kind_behind_links(std::string(memory_folder)) != Kind::directory) {
    throw FileError("/proc is not mounted");
  }
  return file;
}

Handle copy_from(int lowest, const Handle& file) {
  Handle copy(::fcntl(descriptor(file), F_DUPFD_CLOEXEC, lowest));
  if (!copy.valid()) {
    errno = EMFILE;  // or EINVAL, if `lowest` is past the limit
    fail("keep", "a file in memory");
  }
  return copy;
}

/// Null if the number is claimed already.
std::shared_ptr<const int> claim_number(int number) {
  struct Claims {
    std::mutex mutex;
    std::map<int, std::weak_ptr<const int>> by_number;
  };
  static auto* const claims = new Claims;  // never destroyed: a bundle may be opened at exit
  const std::lock_guard lock(claims->mutex);
  std::weak_ptr<const int>& earlier = claims->by_number[number];
  if (!earlier.expired()) {
    return nullptr;
  }
  auto claim = std::make_shared<const int>(number);
  earlier = claim;
  return claim;
}

}  // namespace

MemoryFile MemoryFile::create(std::string_view name, int lowest) {
  const Handle first = new_memory_file(name);
  // glibc answers a path that it has seen with the library that it loaded then, and numbers come
  // again. The file is empty, so only such an answer can be found. A JVM uses the second spelling.
  for (;;) {
    MemoryFile file(copy_from(lowest, first), nullptr);
    file.claim_ = claim_number(descriptor(file.handle_));
    if (file.claim_ && !Library::find_loaded(file.path()) &&
        !Library::find_loaded(file.public_path())) {
      return file;
    }
    lowest = descriptor(file.handle_) + 1;
  }
}

MemoryFile MemoryFile::successor(std::string_view name) const {
  Handle same = copy_from(descriptor(handle_), new_memory_file(name));
  return same.get() == handle_.get() ? MemoryFile(std::move(same), claim_)
                                     : create(name, high_number());
}

int MemoryFile::high_number() {
  constexpr rlim_t usual = 256;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min(usual, limit.rlim_cur / 4));
}

File MemoryFile::writer() const { return {copy_from(0, handle_), "a file in memory"}; }

void MemoryFile::seal() const {
  if (::fcntl(descriptor(handle_), add_seals, every_seal) != 0) {
    fail("seal", path());
  }
}

bool MemoryFile::answers_to(std::string_view import) const {
  const std::optional<ElfImage> image = ElfImage::of_file(path());
  return loader_is_glibc && image && image->soname() == import;  // musl goes by files' names
}

std::string MemoryFile::public_path() const {
  return real_path("/proc/self") + "/fd/" + std::to_string(handle_.get());
}

void MemoryWay::open(const std::string& directory) {
  if (same_file(path_, std::string(memory_folder))) {
    return;
  }
  const Handle opened(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!opened.valid()) {
    fail("open", directory);
  }
  // No other directory has a link of this name, and no link that is still to be mended uses it.
  std::array<std::byte, 8> random{};
  random_bytes(random);
  const std::string name = ".nb-memory-" + to_hex(random);
  add_name(directory, std::string(memory_folder), name);
  Handle kept = copy_from(MemoryFile::high_number(), opened);
  kept.watch();
  directory_ = std::move(kept);
  path_ = join(memory_folder, std::to_string(directory_.get()) + '/' + name);
}

}  // namespace nb::os
