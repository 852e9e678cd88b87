// Scans a binary's string constants for paths and library names. They show which files it will open
// at run time, so that nbpack can pack those too.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "binary/file_cache.hpp"

namespace nb::pack {

/// A part of a binary that can hold string constants.
struct StringArea {
  Image image;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;  ///< Only set for ELF.
};

/// Returns all of a PE or Mach-O file. Of an ELF file, it leaves out what is only code, the
/// loader's string table, and debug information, which is full of the build machine's paths.
std::vector<StringArea> string_areas(const Extent& bytes, const Binary& binary);

/// Calls `take` for each printable, NUL-terminated string that has `part` and more in it, except
/// those in loader_strings(). If `part` is a NUL, that is every string.
void for_each_string(const Extent& bytes, const Binary& binary, std::string_view part,
                     const std::function<void(std::string_view)>& take);

/// Splits a binary's C strings at spaces, quotes, ':', ';' and '=', and returns the words that have
/// a slash. Run paths, imports and the names of source files are left out.
std::set<std::string> path_strings(const Extent& bytes, const Binary& binary);

/// Returns the library file names among a binary's strings, which it may pass to dlopen or
/// LoadLibrary. For a DLL, each whole name is in lower case, but a tail from "lib" on is not.
std::set<std::string> library_name_strings(const Extent& bytes, const Binary& binary);

/// Returns the ASCII file name, in lower case, at each place where `ending` occurs. That is ".dll"
/// in any case, either in 8-bit characters or in UTF-16, as LoadLibraryW takes it.
std::vector<std::string> dll_names_ending_in(const Image& image, std::string_view ending);

/// Turns a printf format into a glob for its results: "mod%s.so.%d" becomes "mod*.so.*".
std::string glob_of_format(const std::string& format);

/// Returns whether the text before a format's first % identifies a package: "libcudnn" does, and
/// "lib" does not.
bool is_distinctive_stem(std::string_view start);

/// Returns the strings that are meant for the loader: the binary's name, imports and run paths.
std::set<std::string, std::less<>> loader_strings(const Binary& binary);

bool names_source_code(std::string_view word);

/// Returns whether a binary may look up its own path. It is false only for an ELF library that does
/// not import dladdr.
bool may_locate_itself(const Binary& binary);

}  // namespace nb::pack
