// Files that exist only in memory, from memfd_create. The loader opens them as /proc/self/fd/N.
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

// glibc 2.17 lacks memfd_create and these constants. They are MFD_ALLOW_SEALING with MFD_CLOEXEC,
// F_ADD_SEALS, and the four flags F_SEAL_SEAL, F_SEAL_SHRINK, F_SEAL_GROW and F_SEAL_WRITE.
constexpr unsigned sealable_and_closed_on_exec = 3;
constexpr int add_seals = 1033;
constexpr int every_seal = 15;

Handle new_memory_file(std::string_view name) {
  constexpr std::size_t longest_name = 249;  // NAME_MAX, less the kernel's "memfd:" prefix
  Handle file(::syscall(SYS_memfd_create, std::string(name.substr(0, longest_name)).c_str(),
                        sealable_and_closed_on_exec));
  if (!file.valid()) {
    fail("create", "a file in memory");
  }
  if (kind_following_links(std::string(memory_folder)) != Kind::directory) {
    throw FileError("/proc is not mounted");
  }
  return file;
}

/// Duplicates a descriptor to the first free number from `lowest` on.
Handle copy_from(int lowest, const Handle& file) {
  Handle copy(::fcntl(descriptor(file), F_DUPFD_CLOEXEC, lowest));
  if (!copy.valid()) {
    errno = EMFILE;  // fcntl says EINVAL if `lowest` is past the limit, which means the same.
    fail("keep", "a file in memory");
  }
  return copy;
}

/// Reserves a descriptor number for as long as the result lives. Null if it is already reserved.
std::shared_ptr<const int> claim_number(int number) {
  struct Claims {
    std::mutex mutex;
    std::map<int, std::weak_ptr<const int>> by_number;
  };
  // It is never destroyed, since a bundle may be opened during exit.
  static auto* const claims = new Claims;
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
  // While a library is loaded, glibc returns it for its path, even if that path now leads to
  // another file. So we skip each descriptor number whose path() or public_path(), which a JVM
  // uses, names a loaded library. Our own file is still empty, so it cannot be that library.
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

MemoryFile MemoryFile::create_replacement(std::string_view name) const {
  Handle same = copy_from(descriptor(handle_), new_memory_file(name));
  return same.get() == handle_.get() ? MemoryFile(std::move(same), claim_)
                                     : create(name, first_high_descriptor());
}

int MemoryFile::first_high_descriptor() {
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
  return loader_is_glibc && image && image->soname() == import;  // musl ignores SONAMEs.
}

std::string MemoryFile::public_path() const {
  return real_path("/proc/self") + "/fd/" + std::to_string(handle_.get());
}

void MemoryLinkPath::open(const std::string& directory) {
  // The path works if an earlier call set it up, and the host has not closed our descriptor since.
  if (same_file(path_, std::string(memory_folder))) {
    return;
  }
  const Handle opened(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!opened.valid()) {
    fail("open", directory);
  }
  // A symlink straight to /proc/self/fd/M would reach an unrelated file once M is reused. So the
  // symlinks go through our descriptor for `directory`, and dangle once that is closed. The name is
  // random, so they still dangle if the descriptor's number is reused for another directory.
  std::array<std::byte, 8> random{};
  random_bytes(random);
  const std::string name = ".nb-memory-" + to_hex(random);
  create_link(directory, std::string(memory_folder), name);
  Handle kept = copy_from(MemoryFile::first_high_descriptor(), opened);
  kept.watch();
  directory_ = std::move(kept);
  path_ = join(memory_folder, std::to_string(directory_.get()) + '/' + name);
}

}  // namespace nb::os
