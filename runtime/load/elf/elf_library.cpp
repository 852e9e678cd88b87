#include "load/elf/elf_library.hpp"

namespace nb {

ElfLibrary::ElfLibrary(const LoadContext& context, std::size_t file)
    : path_(context.path_of(file)) {
  // An override folder (NATIVEBUNDLE_OVERRIDE) may hold files that differ from the manifest.
  const std::optional<ElfSummary>& summary = context.variant.files[file].elf;
  if (summary && !context.file_store.overridden()) {
    summary_ = &*summary;
  }
}

std::string_view ElfLibrary::soname() const {
  return summary_ != nullptr ? summary_->soname : image().soname();
}

std::vector<std::string_view> ElfLibrary::imports() const {
  if (summary_ != nullptr) {
    return {summary_->imports.begin(), summary_->imports.end()};
  }
  return image().imports();
}

std::string_view ElfLibrary::rpath() const {
  if (summary_ != nullptr) {
    return summary_->rpath;
  }
  return image().has_runpath() ? "" : image().run_path();
}

bool ElfLibrary::calls_dlopen() const {
  return summary_ != nullptr ? summary_->calls_dlopen : image().imports_function("dlopen");
}

bool ElfLibrary::wants_executable_stack() const {
  return summary_ == nullptr && image().wants_executable_stack();  // Such a library has no summary.
}

std::vector<std::uint32_t> ElfLibrary::weak_import_hashes() const {
  return summary_ != nullptr ? summary_->weak_import_hashes : image().weak_import_hashes();
}

std::vector<os::ElfSymbol> ElfLibrary::definitions(const os::SymbolFilter& wanted) const {
  if (summary_ != nullptr && !wanted.contains_any(summary_->symbol_hashes)) {
    return {};
  }
  return image().definitions(wanted);
}

const os::ElfImage& ElfLibrary::image() const {
  if (!image_) {
    image_ = os::ElfImage::of_file(path_);
  }
  if (!image_) {
    // The file may be gone or unreadable although the library is still loaded.
    loaded_ = os::Library::find_loaded(path_);
    image_ = loaded_ ? os::ElfImage::of(*loaded_) : os::ElfImage();
  }
  return *image_;
}

void ElfLibrary::release_pages() const {
  if (image_) {
    image_->release_pages();
  }
}

}  // namespace nb
