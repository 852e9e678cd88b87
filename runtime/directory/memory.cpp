#include "directory/memory.hpp"

#include "base/text.hpp"

namespace nb {
namespace {

/// Names a feature of the variant that needs a folder, such as "data", or returns null.
const char* feature_that_needs_folder(const Variant& variant) {
  for (const File& file : variant.files) {
    if (file.kind != FileKind::library) {
      return file.kind == FileKind::data ? "data" : "plug-ins";
    }
  }
  if (variant.is_tree()) {
    return "libraries in subfolders";
  }
  for (const Variables* variables : {&variant.environment, &variant.properties}) {
    if (with_directory(*variables, "") != *variables) {
      return "a variable that names its directory";
    }
  }
  return nullptr;
}

}  // namespace

bool MemoryFiles::goes_in_memory(const File& file) {
  // In a packed install tree, a library that nothing imports may be listed as data.
  return file.kind != FileKind::data || file.name.ends_with(".so") || contains(file.name, ".so.");
}

void MemoryFiles::fill(Source& source, const Location& location, const FileList& files,
                       const std::string& folder, const std::string& final_folder) {
  if (!folder.empty()) {
    link_targets_.open(final_folder);
  }
  FileList to_unpack = files;
  std::erase_if(to_unpack,
                [&](const File* file) { return files_.contains(file) && !is_closed(*file); });
  // The new memory files are kept apart until all of them have matched their hashes.
  std::map<const File*, os::MemoryFile> written;
  const auto create = [&](const File& file) {
    if (!goes_in_memory(file)) {
      // A bundled program cannot reach this process's memory files, and would get the host's
      // libraries instead. So a program that imports bundled libraries is not made executable.
      return os::File::create(os::join(folder, file.name), os::Readers::owner,
                              file.executable && file.needs.empty());
    }
    const std::string_view name = os::file_name(file.name);
    os::MemoryFile made =
        is_closed(file) ? at(file).create_replacement(name)
                        : os::MemoryFile::create(name, os::MemoryFile::first_high_descriptor());
    return written.emplace(&file, std::move(made)).first->second.writer();
  };
  unpack(source, location, to_unpack, create, final_folder);
  for (auto& [file, memory] : written) {
    memory.seal();
    files_.insert_or_assign(file, std::move(memory));
  }
  for (const File* file : files) {
    if (goes_in_memory(*file) && !folder.empty()) {
      os::create_link(folder, link_targets_.to(at(*file)), file->name);
    }
  }
}

void MemoryFiles::fill_without_folder(Source& source, const Location& location,
                                      const Variant& variant) {
  if (const char* feature = feature_that_needs_folder(variant)) {
    throw os::FileError("a bundle with " + std::string(feature) + " also needs a folder");
  }
  const FileList files = all_files(variant);
  fill(source, location, files, "", std::string(os::memory_folder));
  // With no symlink to find, the loader must match each import to a library by its SONAME.
  for (const File* file : files) {
    for (const Need& need : file->needs) {
      const File& needed = variant.files[need.file];
      if (needed.host_path.empty() && !at(needed).answers_to(need.import)) {
        throw os::FileError("the loader finds " + need.import + " only in a folder");
      }
    }
  }
}

bool MemoryFiles::is_closed(const File& file) const {
  return files_.contains(&file) && !at(file).is_intact();
}

}  // namespace nb
