// Connects libarchive to our streams and errors, for tarballs and for the rarer methods of a ZIP.
#pragma once

#include <archive.h>

#include <exception>
#include <memory>
#include <string>
#include <utility>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "source/zip_entry.hpp"

namespace nb::pack {

class LibarchiveReader {
 public:
  /// Bad data throws NB_DAMAGED, with `failure` before libarchive's reason.
  explicit LibarchiveReader(std::string failure) : failure_(std::move(failure)) {}

  /// For choosing the formats and the filters, which must be done before open().
  [[nodiscard]] archive* handle() { return handle_.get(); }

  void open(ByteStream input) {
    input_ = std::move(input);
    require(archive_read_open(handle(), this, nullptr, next_block, nullptr) == ARCHIVE_OK);
  }

  /// Moves to the next member. Returns null at the end.
  archive_entry* next_header() {
    archive_entry* header = nullptr;
    const int result = archive_read_next_header(handle(), &header);
    // libarchive warns about a name that the locale cannot represent, but still gives its bytes.
    require(result == ARCHIVE_OK || result == ARCHIVE_WARN || result == ARCHIVE_EOF);
    return result == ARCHIVE_EOF ? nullptr : header;
  }

  std::size_t read(std::span<std::byte> buffer) {
    const la_ssize_t count = archive_read_data(handle(), buffer.data(), buffer.size());
    require(count >= 0);
    return static_cast<std::size_t>(count);
  }

  /// Throws if a call of libarchive did not succeed, or if reading the input has failed.
  void require(bool succeeded) {
    if (input_error_) {
      std::rethrow_exception(input_error_);
    }
    if (!succeeded) {
      const char* reason = archive_error_string(handle());
      throw Error(NB_DAMAGED, failure_ + printable(reason == nullptr ? "it is damaged" : reason));
    }
  }

 private:
  static la_ssize_t next_block(archive* /*handle*/, void* self, const void** block) noexcept {
    auto& reader = *static_cast<LibarchiveReader*>(self);
    try {
      const std::span<std::byte> bytes = reader.block_.take(65536);
      *block = bytes.data();
      return static_cast<la_ssize_t>(reader.input_(bytes));
    } catch (...) {
      reader.input_error_ = std::current_exception();  // It must not unwind through C code.
      return ARCHIVE_FATAL;
    }
  }

  std::string failure_;
  ByteStream input_;
  Buffer block_;
  std::exception_ptr input_error_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace nb::pack
