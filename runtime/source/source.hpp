#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nb {

class Source;
using SourceMaker = std::function<std::unique_ptr<Source>()>;

/// Where a bundle's entries come from: a name in, bytes out. One entry is open at a time, and only
/// the thread that opens the bundle calls it, so that a managed stream can stand behind it.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Names the source in messages.
  [[nodiscard]] virtual std::string description() const = 0;
  /// Entry names, in the order that is quickest to read; null if the source cannot list them.
  [[nodiscard]] virtual const std::vector<std::string>* entries() const = 0;
  /// Starts an entry. Returns false if there is none of that name.
  virtual bool open(const std::string& entry) = 0;
  /// Reads at least one byte of the open entry, or returns 0 at its end.
  virtual std::size_t read_some(std::span<std::byte> buffer) = 0;

  /// Fills `buffer`, or as much of it as the entry still has, and returns that count.
  std::size_t read(std::span<std::byte> buffer);
  /// A whole entry, or nothing if it is absent. One past `limit` comes back cut to `limit` + 1.
  std::optional<std::string> read_entry(const std::string& entry, std::size_t limit);

  /// Opens it anew, after this object is gone. Empty if the source does not last.
  [[nodiscard]] const SourceMaker& reopener() const { return reopener_; }
  void set_reopener(SourceMaker reopener) { reopener_ = std::move(reopener); }

 private:
  SourceMaker reopener_;
};

}  // namespace nb
