#include "unpack/relocation.hpp"

#include <algorithm>

#include "os/host.hpp"

namespace nb {

DiskLayout::DiskLayout(const Content& content, std::string directory)
    : content_(content), directory_(std::move(directory)), patches_(content.patches) {
  if (os::platform().starts_with("win-")) {
    std::replace(directory_.begin(), directory_.end(), '\\', '/');
  }
  // We refuse characters that need escaping, since XML, scripts and source code all differ in that.
  if (!content.relocations.insertions.empty() &&
      directory_.find_first_of("\"'`$&<>\\\n") != std::string::npos) {
    throw os::FileError("its path has a quote or one of $&<>\\, and goes into a text file");
  }
  // A slot holds zeros, so XORing a patch into it writes the patch's text.
  for (const PathSlot& slot : content.relocations.slots) {
    patches_.push_back({slot.offset, with_directory(slot.text, directory_)});
    if (patches_.back().bits.size() > slot.size) {
      throw os::FileError("its path is too long to replace a library's compiled-in prefix");
    }
  }
}

std::string DiskLayout::directory_in(const os::File& file, const Content& content) {
  constexpr std::size_t longest_path = 1U << 16U;
  const auto& [slots, insertions] = content.relocations;
  if (!insertions.empty()) {
    const auto size = static_cast<std::size_t>((file.size() - content.size) / insertions.size());
    return file.text_at(insertions.front(), std::min(size, longest_path));
  }
  if (slots.empty()) {
    return "";
  }
  // A slot's text starts with the directory, and may repeat it, as a search path does. So the
  // directory's length is that of the text, less its `fixed` characters, divided by `count`.
  const PathSlot& slot = slots.front();
  const std::string text = file.text_at(slot.offset, std::min(slot.size, longest_path));
  const std::size_t fixed = with_directory(slot.text, "").size();
  const std::size_t count = std::max<std::size_t>(1, with_directory(slot.text, "/").size() - fixed);
  return text.substr(0, (std::min(text.find('\0'), text.size()) - fixed) / count);
}

DiskLayout::Run DiskLayout::run_at(std::uint64_t offset, std::size_t size) const {
  const std::vector<std::uint64_t>& insertions = content_.relocations.insertions;
  const auto next = std::upper_bound(insertions.begin(), insertions.end(), offset);
  if (next != insertions.end() && *next - offset < size) {
    size = static_cast<std::size_t>(*next - offset);
  }
  return {offset + static_cast<std::uint64_t>(next - insertions.begin()) * directory_.size(), size};
}

std::uint64_t DiskLayout::size() const { return run_at(content_.size, 0).position; }

void DiskLayout::write_insertions(const os::File& file) const {
  std::uint64_t inserted = 0;
  for (const std::uint64_t offset : content_.relocations.insertions) {
    file.write_at(offset + inserted, std::as_bytes(std::span(directory_)));
    inserted += directory_.size();
  }
}

bool DiskLayout::has_insertions(const os::File& file) const {
  std::uint64_t inserted = 0;
  for (const std::uint64_t offset : content_.relocations.insertions) {
    if (file.text_at(offset + inserted, directory_.size()) != directory_) {
      return false;
    }
    inserted += directory_.size();
  }
  return true;
}

}  // namespace nb
