// Bounds-checked access to the bytes of a binary, which every reader and editor goes through.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "util/paths.hpp"

namespace nb::pack {

/// Thrown when a file has a binary format's magic number, but breaks that format's rules.
class Malformed : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Order { little, big };

/// The position and the size in bytes of an unsigned integer in a record.
struct Field {
  std::uint64_t offset;
  unsigned width;

  /// Returns the same field for a record that begins at `start`.
  [[nodiscard]] constexpr Field from(std::uint64_t start) const { return {start + offset, width}; }
};

/// A header or a table, copied out of a file.
struct Block {
  std::string bytes;
  Order order = Order::little;

  [[nodiscard]] std::uint64_t size() const { return bytes.size(); }
  [[nodiscard]] std::uint64_t get(Field field) const;
  void set(Field field, std::uint64_t value);
  Block& add(unsigned width, std::uint64_t value);  ///< Appends an integer of `width` bytes.
  std::uint64_t take(unsigned width);               ///< Removes the first integer, and returns it.
  /// Appends zeros until the size is a multiple of `alignment`.
  void pad(std::uint64_t alignment);
  [[nodiscard]] Block part(std::uint64_t offset, std::uint64_t count) const;
  /// Splits a table into its records. An incomplete last record is left out.
  [[nodiscard]] std::vector<Block> records(unsigned record_size) const;
};

/// A view of all or part of a file. It reads on demand, so a huge library needs little memory.
class Image {
 public:
  using Read = std::function<void(std::uint64_t offset, std::span<char> bytes)>;
  /// How much to read at a time when going through a whole image.
  static constexpr std::size_t chunk_size = 1U << 20U;

  Image(std::uint64_t size, Read read) : size_(size), read_(std::move(read)) {}
  static Image of_file(const Path& path);
  /// `bytes` must outlive the image.
  static Image of_bytes(std::string_view bytes);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Throws Malformed unless the range lies inside the image.
  void require(std::uint64_t offset, std::uint64_t count) const;
  [[nodiscard]] Block block(std::uint64_t offset, std::uint64_t count,
                            Order order = Order::little) const;
  /// Reads a range, or as much of it as lies inside the image.
  [[nodiscard]] std::string up_to(std::uint64_t offset, std::uint64_t count) const;
  [[nodiscard]] Image part(std::uint64_t offset, std::uint64_t count) const;
  /// Returns every offset at which `bytes` occur.
  [[nodiscard]] std::vector<std::uint64_t> find_all(std::string_view bytes) const;

 private:
  std::uint64_t size_;
  Read read_;
};

/// A string table: NUL-terminated names, addressed by their offsets.
class Strings {
 public:
  explicit Strings(std::string bytes = {});

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  std::string at(std::uint64_t index);
  /// Appends a name, unless it was appended before, and returns its index.
  std::uint64_t add(const std::string& name);

 private:
  std::string bytes_;
  std::map<std::string, std::uint64_t> added_;
  /// How many more bytes `at` may return. Without a limit, a small file whose symbols all point at
  /// one long name could take gigabytes of memory.
  std::uint64_t budget_;
};

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace nb::pack
