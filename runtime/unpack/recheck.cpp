#include "unpack/recheck.hpp"

#include <algorithm>
#include <atomic>

#include "base/buffer.hpp"
#include "os/file.hpp"
#include "unpack/workers.hpp"

namespace nb {
namespace {

/// Small enough that the bytes are still in the CPU's cache when they are hashed.
constexpr std::size_t recheck_chunk = 128U << 10U;

bool holds_frame(const os::File& file, std::uint64_t offset, const Frame& frame, Buffer& buffer) {
  Sha256 hash;
  try {
    for (std::size_t done = 0; done < frame.size; done += recheck_chunk) {
      const std::span<std::byte> chunk = buffer.take(std::min(recheck_chunk, frame.size - done));
      hash.add(chunk.first(file.read_at(offset + done, chunk)));
    }
  } catch (const os::FileError&) {
    return false;
  }
  return hash.finish() == frame.sha256;
}

std::shared_ptr<os::File> open_if_right_size(const Expected& expected) {
  try {
    auto file = std::make_shared<os::File>(os::File::open(expected.path));
    return file->size() == expected.content->size ? file : nullptr;
  } catch (const os::FileError&) {
    return nullptr;
  }
}

}  // namespace

std::vector<std::size_t> find_mismatches(const std::vector<Expected>& files) {
  std::uint64_t total = 0;
  for (const Expected& expected : files) {
    total += expected.content->size;
  }
  const std::size_t threads = Workers::threads_for(total, 4 * recheck_chunk);
  std::vector<Buffer> buffers(threads);
  std::vector<std::atomic<bool>> differs(files.size());
  Workers workers(threads);
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::shared_ptr<os::File> file = open_if_right_size(files[index]);
    if (!file) {
      differs[index] = true;
      continue;
    }
    std::uint64_t offset = 0;
    for (const Frame& frame : files[index].content->frames) {
      workers.submit(workers.claim_slot(), [&, index, file, offset](std::size_t thread) {
        if (!holds_frame(*file, offset, frame, buffers[thread])) {
          differs[index] = true;
        }
      });
      offset += frame.size;
    }
  }
  workers.finish();

  std::vector<std::size_t> mismatches;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (differs[index]) {
      mismatches.push_back(index);
    }
  }
  return mismatches;
}

}  // namespace nb
