#pragma once

#include <string>
#include <vector>

#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "os/file.hpp"
#include "source/source.hpp"

namespace nb {

using FileList = std::vector<const File*>;

/// Without those for which the host's copy is used.
FileList all_files(const Variant& variant);

/// Writes files into an empty directory under all their names. The caller reads the source, while
/// every usable core decodes, hashes and writes. Only bytes that match their hash reach the disk.
/// Throws os::FileError if the directory is at fault, and another Error if the bundle is.
void unpack(Source& source, const Location& location, const FileList& files,
            const std::string& directory, os::Readers readers);

/// Makes a variant's links to folders, after its files. Throws os::FileError.
void link_folders(const Variant& variant, const std::string& directory, os::Readers readers);

}  // namespace nb
