#include <archive.h>
#include <archive_entry.h>

#include <functional>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/layout.hpp"
#include "os/file.hpp"
#include "source/archives.hpp"

namespace nb {
namespace {

/// libarchive only moves forward through a ZIP. Opening an earlier entry starts it again, so
/// readers of many entries take them in the order of entries().
class ZipSource final : public Source {
 public:
  using Opener = std::function<int(archive*)>;

  ZipSource(std::string description, Opener opener)
      : description_(std::move(description)), opener_(std::move(opener)) {
    restart();
    while (archive_entry* header = next_header()) {
      // A name that the locale cannot spell comes back null. Ours are all ASCII.
      const char* name = archive_entry_pathname(header);
      if (name != nullptr && positions_.emplace(name, next_ - 1).second) {
        entries_.emplace_back(name);
      }
    }
  }

  [[nodiscard]] std::string description() const override { return description_; }
  [[nodiscard]] const std::vector<std::string>* entries() const override { return &entries_; }

  bool open(const std::string& entry) override {
    const auto found = positions_.find(entry);
    if (found == positions_.end()) {
      return false;
    }
    // Whoever reads an object checks it by SHA-256. Other entries have only the ZIP's CRC-32.
    const bool check_crc = !entry.ends_with(object_suffix);
    if (found->second < next_ || check_crc != check_crc_) {
      check_crc_ = check_crc;
      restart();
    }
    while (next_ <= found->second) {
      if (next_header() == nullptr) {
        throw Error(NB_IO, description_ + " changed while it was being read");
      }
    }
    // Other methods let a few bytes ask for gigabytes of dictionary.
    const std::string_view method = archive_format_name(archive_.get());
    if (!contains(method, "(uncompressed)") && !contains(method, "(deflation)")) {
      throw Error(NB_DAMAGED, entry + " in " + description_ + " is neither stored nor deflated");
    }
    entry_ = entry;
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
  void restart() {
    archive_.reset(archive_read_new());
    if (!archive_) {
      throw std::bad_alloc();
    }
    next_ = 0;
    archive_read_support_format_zip_seekable(archive_.get());
    if (!check_crc_) {
      archive_read_set_format_option(archive_.get(), "zip", "ignorecrc32", "1");
    }
    if (opener_(archive_.get()) != ARCHIVE_OK) {
      fail(description_ + " is not a ZIP archive, or was cut short");
    }
  }

  archive_entry* next_header() {
    archive_entry* header = nullptr;
    const int result = archive_read_next_header(archive_.get(), &header);
    if (result == ARCHIVE_EOF) {
      return nullptr;
    }
    if (result < ARCHIVE_WARN) {
      fail(description_ + " is a damaged ZIP archive");
    }
    ++next_;
    return header;
  }

  [[noreturn]] void fail(const std::string& what) const {
    const char* reason = archive_error_string(archive_.get());
    throw Error(NB_DAMAGED, reason == nullptr ? what : what + ": " + split(reason, '\n').front());
  }

  std::string description_;
  Opener opener_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{nullptr, archive_read_free};
  std::vector<std::string> entries_;
  std::map<std::string, std::size_t> positions_;
  std::size_t next_ = 0;
  bool check_crc_ = true;  // libarchive takes this only at a start
  std::string entry_;
};

}  // namespace

std::unique_ptr<Source> zip_file_source(const std::string& path) {
  static_cast<void>(os::File::open(path));  // for the OS's own reason, if it is unreadable
  return std::make_unique<ZipSource>(printable(path), [path](archive* zip) {
    return archive_read_open_filename(zip, path.c_str(), 65536);
  });
}

std::unique_ptr<Source> zip_memory_source(std::span<const std::byte> bytes) {
  return std::make_unique<ZipSource>("the bundle in memory", [bytes](archive* zip) {
    return archive_read_open_memory(zip, bytes.data(), bytes.size());
  });
}

}  // namespace nb
