// The pass that fills a plan with files, and its stages. It starts from the inputs, and alternates
// between following imports and finding what no import names.
#pragma once

#include <set>
#include <vector>

#include "inputs/inputs.hpp"
#include "plan/plan.hpp"
#include "resolve/library_set.hpp"
#include "search/search.hpp"

namespace nb::pack {

/// Adds the inputs to an empty plan, together with everything that they import, open by name or
/// look for in their installation. Without --prefix, it infers the installation. Returns false if a
/// needed library could not be found.
bool resolve(Plan& plan, std::vector<Input> inputs, const Search& search, FileCache& files,
             Diagnostics& diagnostics);

/// What the stages of `resolve` share.
struct Resolver {
  Plan& plan;
  const Search& search;
  FileCache& files;
  Diagnostics& diagnostics;
  std::string home;  ///< The bundle's folder for the libraries from outside the installation.
  Install install{plan.contents.prefix};
  LibrarySet libraries{plan, install, home, search, files};
  std::set<Path> input_folders = {};
  std::size_t next_importer = 0;  ///< The first library whose imports have not been followed.
  bool is_complete = true;        ///< False once an import was reported as an error.
};

/// Resolves the imports of every library that was added since the last call, transitively.
void follow_imports(Resolver& resolver);

/// Adds the data, and the binaries that no import leads to, until nothing new turns up.
void add_discoveries(Resolver& resolver);

/// If `opener` calls dlopen or LoadLibrary, returns the libraries in its folder whose names occur
/// among its strings.
std::vector<Path> libraries_opened_by(const FoundLibrary& opener, FolderListings& listings);

/// Returns whether a library in a folder must not be packed: a GPU driver's stub, a copy of libc or
/// of the JVM, or one that --system names.
bool is_left_to_system(const Path& path, const Binary& binary, const Plan& plan);

/// Makes each Mach-O library depend on the bundled libraries that define the symbols which it looks
/// up without an import. The plan's file names and entries must already be chosen.
void add_flat_lookup_needs(Plan& plan);

}  // namespace nb::pack
