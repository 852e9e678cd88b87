// The interface through which the runtime reads a packed bundle, wherever it is stored: in a ZIP,
// in a folder, or behind the callbacks of a JVM or .NET.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/sha256.hpp"

namespace nb {

class Source;
using SourceMaker = std::function<std::unique_ptr<Source>()>;

/// A set of named entries, like those of a ZIP. One entry is open at a time. The runtime reads only
/// on the thread that called the API, never on its workers, so a Java or .NET stream can be a
/// source.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Names the source in messages.
  [[nodiscard]] virtual std::string description() const = 0;
  /// The names of all entries, or null if the source cannot list them.
  [[nodiscard]] virtual const std::vector<std::string>* entries() const = 0;
  /// Opens an entry for reading. Returns false if there is no entry of that name.
  virtual bool open(const std::string& entry) = 0;
  /// Reads at least one byte of the open entry, or returns 0 at its end.
  virtual std::size_t read_some(std::span<std::byte> buffer) = 0;

  /// Fills `buffer`, or as much of it as the entry still has, and returns that count.
  std::size_t read(std::span<std::byte> buffer);
  /// Reads a whole entry, or returns nothing if it is absent. An entry that is longer than `limit`
  /// is cut to `limit` + 1 bytes, so that the caller can tell.
  std::optional<std::string> read_entry(const std::string& entry, std::size_t limit);

  /// A function that opens the source again after this object is gone, to unpack on-demand files or
  /// to restore files that were deleted. It is empty if that is impossible, as for a stream.
  [[nodiscard]] const SourceMaker& reopener() const { return reopener_; }
  void set_reopener(SourceMaker reopener) { reopener_ = std::move(reopener); }
  /// Asks the source to keep its file open, so that the reopener still reads this version after an
  /// upgrade of the application has replaced the file. A source may ignore this.
  virtual void keep_open() {}

  /// Records the manifest's hash, and passes it on to each source that the reopener makes.
  void remember_manifest(const std::string& entry, std::string_view text);
  /// Whether this is a reopened source whose manifest is no longer the recorded one.
  bool has_changed();

 private:
  struct ManifestHash {
    std::string entry;
    Digest hash;
  };

  SourceMaker reopener_;
  std::optional<ManifestHash> original_manifest_;
};

/// The error for a source that was replaced or deleted after the bundle was opened.
Error source_has_changed(const std::string& description);

}  // namespace nb
