#include "binary/image.hpp"

#include <algorithm>
#include <memory>

#include "os/file.hpp"

namespace nb::pack {
namespace {

void require_inside(std::uint64_t offset, std::uint64_t count, std::uint64_t size) {
  if (offset > size || count > size - offset) {
    throw Malformed("its headers point past its end");
  }
}

std::uint64_t place_of_byte(Field field, unsigned significance, Order order) {
  return field.offset + (order == Order::little ? significance : field.width - 1 - significance);
}

}  // namespace

std::uint64_t Block::get(Field field) const {
  require_inside(field.offset, field.width, size());
  std::uint64_t value = 0;
  for (unsigned byte = field.width; byte-- > 0;) {
    value = value << 8U | static_cast<unsigned char>(bytes[place_of_byte(field, byte, order)]);
  }
  return value;
}

void Block::set(Field field, std::uint64_t value) {
  require_inside(field.offset, field.width, size());
  for (unsigned byte = 0; byte < field.width; ++byte, value >>= 8U) {
    bytes[place_of_byte(field, byte, order)] = static_cast<char>(value);
  }
  if (value != 0) {
    throw Malformed("it would grow past what its format can address");
  }
}

Block& Block::add(unsigned width, std::uint64_t value) {
  bytes.resize(size() + width);
  set({size() - width, width}, value);
  return *this;
}

std::uint64_t Block::take(unsigned width) {
  const std::uint64_t value = get({0, width});
  bytes.erase(0, width);
  return value;
}

void Block::pad(std::uint64_t alignment) { bytes.resize(round_up(size(), alignment)); }

Block Block::part(std::uint64_t offset, std::uint64_t count) const {
  require_inside(offset, count, size());
  return {bytes.substr(offset, count), order};
}

std::vector<Block> Block::records(unsigned record_size) const {
  std::vector<Block> all;
  for (std::uint64_t start = 0; start + record_size <= size(); start += record_size) {
    all.push_back(part(start, record_size));
  }
  return all;
}

Image Image::of_file(const Path& path) {
  const auto file = std::make_shared<os::File>(os::File::open(text_of(path)));
  return {file->size(), [file](std::uint64_t offset, std::span<char> bytes) {
            if (file->read_at(offset, std::as_writable_bytes(bytes)) != bytes.size()) {
              throw Malformed("it changed while it was being read");
            }
          }};
}

Image Image::of_bytes(std::string_view bytes) {
  return {bytes.size(), [bytes](std::uint64_t offset, std::span<char> copy) {
            bytes.copy(copy.data(), copy.size(), offset);
          }};
}

void Image::require(std::uint64_t offset, std::uint64_t count) const {
  require_inside(offset, count, size_);
}

Block Image::block(std::uint64_t offset, std::uint64_t count, Order order) const {
  require(offset, count);
  Block copy{std::string(count, '\0'), order};
  read_(offset, copy.bytes);
  return copy;
}

std::string Image::up_to(std::uint64_t offset, std::uint64_t count) const {
  return offset < size_ ? block(offset, std::min(count, size_ - offset)).bytes : "";
}

std::vector<std::uint64_t> Image::find_all(std::string_view bytes) const {
  std::vector<std::uint64_t> offsets;
  for (std::uint64_t start = 0; start < size_; start += chunk_size) {
    const std::string chunk = up_to(start, chunk_size + bytes.size());
    for (auto at = chunk.find(bytes); at < chunk_size; at = chunk.find(bytes, at + 1)) {
      offsets.push_back(start + at);
    }
  }
  return offsets;
}

Image Image::part(std::uint64_t offset, std::uint64_t count) const {
  require(offset, count);
  return {count, [read = read_, offset](std::uint64_t inside, std::span<char> bytes) {
            read(offset + inside, bytes);
          }};
}

Strings::Strings(std::string bytes)
    : bytes_(std::move(bytes)), budget_(16 * bytes_.size() + (1U << 20U)) {}

std::string Strings::at(std::uint64_t index) {
  if (index >= bytes_.size()) {
    throw Malformed("a name lies outside its string table");
  }
  std::string name(bytes_.c_str() + index);
  if (name.size() > budget_) {
    throw Malformed("its names overlap as no linker's do");
  }
  budget_ -= name.size();
  return name;
}

std::uint64_t Strings::add(const std::string& name) {
  const auto [known, is_new] = added_.try_emplace(name, bytes_.size());
  if (is_new) {
    bytes_.append(name).push_back('\0');
  }
  return known->second;
}

}  // namespace nb::pack
