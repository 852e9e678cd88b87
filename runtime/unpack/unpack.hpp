// Unpacks files from a source: reads, decompresses, hashes and writes them, in parallel. Used by
// directory/ at run time, and by `nbpack extract`.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "os/file.hpp"
#include "source/source.hpp"

namespace nb {

using FileList = std::vector<const File*>;

/// The variant's files, except the fallbacks for which the host's own copy is used.
FileList all_files(const Variant& variant);

/// Creates the empty file, in a folder or in memory, that a file is unpacked into.
using FileCreator = std::function<os::File(const File&)>;

/// Creates each file under its own name in `folder`, whose subfolders must exist.
FileCreator files_in(const std::string& folder, os::Readers readers);

/// The calling thread reads the source, while worker threads decompress, hash and write. Only bytes
/// that match their hash are written. `final_folder` is where the files will be used. It is patched
/// into the files that must contain their folder's path (see Relocations). Throws os::FileError if
/// the destination is at fault, and another Error if the bundle is.
void unpack(Source& source, const Location& location, const FileList& files,
            const FileCreator& create, const std::string& final_folder);

/// Symlinks to folders, as in Variant::links.
using FolderLinks = std::map<std::string, std::string>;

/// Creates the other names of `files`, and `links`, in `folder`. This must come last: a file system
/// may treat two spellings as one name, so a later file could be created through a link.
void create_links(const std::string& folder, const FileList& files, const FolderLinks& links);

}  // namespace nb
