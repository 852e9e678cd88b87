// Answers questions about one ELF library, for the code that plans a load.
//
// The answers come from the manifest's ElfSummary if the library has one. Its file is then opened
// only if the summary is not enough, mostly when the host defines one of its symbols too. Any other
// library is read from its file, or from memory if it is loaded.
#pragma once

#include "load/context.hpp"
#include "os/linux/elf_image.hpp"

namespace nb {

class ElfLibrary {
 public:
  explicit ElfLibrary(std::string path) : path_(std::move(path)) {}
  explicit ElfLibrary(os::ElfImage image) : path_(image.path()), image_(std::move(image)) {}
  explicit ElfLibrary(os::Library loaded)
      : path_(loaded.path()), loaded_(std::move(loaded)), image_(os::ElfImage::of(*loaded_)) {}
  ElfLibrary(const LoadContext& context, std::size_t file);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string_view soname() const;
  [[nodiscard]] std::vector<std::string_view> imports() const;
  /// The run path that its dependencies inherit: its DT_RPATH, unless it has a DT_RUNPATH.
  [[nodiscard]] std::string_view rpath() const;
  [[nodiscard]] bool calls_dlopen() const;
  [[nodiscard]] bool wants_executable_stack() const;
  [[nodiscard]] std::vector<std::uint32_t> weak_import_hashes() const;
  /// Its definitions that are in `wanted`, and perhaps a few more.
  [[nodiscard]] std::vector<os::ElfSymbol> definitions(const os::SymbolFilter& wanted) const;

  /// Returns the library's ELF tables, opening the file if necessary. The image is empty if the
  /// file is not a library. That is no error here, since the loader will report it more clearly.
  [[nodiscard]] const os::ElfImage& image() const;
  /// See ElfImage::release_pages().
  void release_pages() const;

 private:
  std::string path_;
  const ElfSummary* summary_ = nullptr;
  mutable std::optional<os::Library> loaded_;  ///< Keeps the image of a loaded library mapped.
  mutable std::optional<os::ElfImage> image_;
};

}  // namespace nb
