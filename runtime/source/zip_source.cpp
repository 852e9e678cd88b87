#include <archive.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/layout.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "source/archives.hpp"
#include "source/zip_directory.hpp"

namespace nb {
namespace {

/// Opening an entry costs the same wherever it lies, and however many others there are.
class ZipSource final : public Source {
 public:
  ZipSource(std::string description, ZipBytes bytes)
      : description_(std::move(description)),
        bytes_(std::move(bytes)),
        directory_(read_zip_directory(bytes_, description_)) {
    for (const ZipDirectory::Record& record : directory_.records) {
      if (records_.emplace(record.name, &record).second) {
        entries_.push_back(record.name);
      }
    }
  }

  [[nodiscard]] std::string description() const override { return description_; }
  [[nodiscard]] const std::vector<std::string>* entries() const override { return &entries_; }

  bool open(const std::string& entry) override {
    const auto found = records_.find(entry);
    if (found == records_.end()) {
      return false;
    }
    entry_ = entry;
    archive_.reset(archive_read_new());
    if (!archive_) {
      throw std::bad_alloc();
    }
    ending_ = directory_.ending_for(*found->second);
    position_ = 0;
    archive_read_support_format_zip_seekable(archive_.get());
    // Whoever reads an object checks it by SHA-256. Other entries have only the ZIP's CRC-32.
    if (entry.ends_with(object_suffix)) {
      archive_read_set_format_option(archive_.get(), "zip", "ignorecrc32", "1");
    }
    archive_read_set_seek_callback(archive_.get(), seek);
    archive_entry* header = nullptr;
    const auto succeeded = [](int result) {
      return result == ARCHIVE_OK || result == ARCHIVE_WARN;
    };
    if (!succeeded(archive_read_open(archive_.get(), this, nullptr, read_block, nullptr)) ||
        !succeeded(archive_read_next_header(archive_.get(), &header))) {
      fail(description_ + " is a damaged ZIP archive");
    }
    // Other methods let a few bytes ask for gigabytes of dictionary.
    const std::string_view method = archive_format_name(archive_.get());
    if (!contains(method, "(uncompressed)") && !contains(method, "(deflation)")) {
      throw Error(NB_DAMAGED, entry + " in " + description_ + " is neither stored nor deflated");
    }
    return true;
  }

  std::size_t read_some(std::span<std::byte> buffer) override {
    const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(), buffer.size());
    if (count < 0) {
      fail("cannot read " + entry_ + " from " + description_);
    }
    return static_cast<std::size_t>(count);
  }

 private:
  /// libarchive sees the entries' bytes, followed by `ending_`.
  std::string_view next_block() {
    const std::uint64_t size = directory_.entries_size;
    if (position_ >= size) {
      return std::string_view(ending_).substr(position_ - size);
    }
    // Blocks grow from each seek on, so that a small entry costs a small read.
    block_size_ = std::clamp<std::size_t>(4 * block_size_, 4096, 65536);
    return bytes_.read(directory_.entries_offset + position_,
                       std::min<std::uint64_t>(block_size_, size - position_), buffer_);
  }

  static la_ssize_t read_block(archive* /*zip*/, void* source, const void** block) noexcept {
    auto& self = *static_cast<ZipSource*>(source);
    try {
      const std::string_view bytes = self.next_block();
      self.position_ += bytes.size();
      *block = bytes.data();
      return static_cast<la_ssize_t>(bytes.size());
    } catch (...) {
      self.read_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t seek(archive* /*zip*/, void* source, la_int64_t offset, int whence) noexcept {
    auto& self = *static_cast<ZipSource*>(source);
    const std::uint64_t size = self.directory_.entries_size + self.ending_.size();
    const std::uint64_t origin = whence == SEEK_CUR ? self.position_ : 0;
    const std::uint64_t target = (whence == SEEK_END ? size : origin) + offset;
    if (target > size) {
      return ARCHIVE_FATAL;
    }
    self.position_ = target;
    self.block_size_ = 0;
    return static_cast<la_int64_t>(target);
  }

  [[noreturn]] void fail(const std::string& what) {
    if (read_failure_) {
      std::rethrow_exception(std::exchange(read_failure_, nullptr));
    }
    const char* reason = archive_error_string(archive_.get());
    throw Error(NB_DAMAGED, reason == nullptr ? what : what + ": " + split(reason, '\n').front());
  }

  std::string description_;
  ZipBytes bytes_;
  ZipDirectory directory_;
  std::vector<std::string> entries_;
  std::map<std::string_view, const ZipDirectory::Record*> records_;

  // Of the open entry.
  std::string entry_;
  std::string ending_;
  std::uint64_t position_ = 0;
  std::size_t block_size_ = 0;
  Buffer buffer_;
  std::exception_ptr read_failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{nullptr, archive_read_free};
};

}  // namespace

std::unique_ptr<Source> zip_file_source(const std::string& path) {
  const auto file = std::make_shared<os::File>(os::File::open(path));
  const auto read = [file, path](std::uint64_t offset, std::size_t count, Buffer& buffer) {
    const std::span<std::byte> bytes = buffer.take(count);
    if (file->read_at(offset, bytes) != count) {
      throw Error(NB_IO, printable(path) + " changed while it was being read");
    }
    return std::string_view(reinterpret_cast<const char*>(bytes.data()), count);
  };
  return std::make_unique<ZipSource>(printable(path), ZipBytes{file->size(), read});
}

std::unique_ptr<Source> zip_memory_source(std::span<const std::byte> bytes) {
  const auto read = [bytes](std::uint64_t offset, std::size_t count, Buffer& /*buffer*/) {
    return std::string_view(reinterpret_cast<const char*>(bytes.data()) + offset, count);
  };
  auto source = std::make_unique<ZipSource>("the bundle in memory", ZipBytes{bytes.size(), read});
  // The caller may free other memory, but what is embedded stays as long as its module.
  if (os::lies_in_a_module(bytes)) {
    source->set_reopener([bytes] {
      if (!os::lies_in_a_module(bytes)) {
        throw Error(NB_IO, "the library that held the bundle has been unloaded");
      }
      return zip_memory_source(bytes);
    });
  }
  return source;
}

}  // namespace nb
