// Deciding which ELF libraries must be changed to load from the directory, and changing our copies.
// The deciding passes take a Linux plan that has no data files yet.
#pragma once

#include <set>
#include <string>

#include "plan/plan.hpp"
#include "plan/search.hpp"

namespace nb::pack {

/// Says what is repaired and why, or, under --no-repair, refuses it.
class RepairLog {
 public:
  RepairLog(bool allowed, Diagnostics& diagnostics)
      : allowed_(allowed), diagnostics_(diagnostics) {}

  /// `fault` follows the file's name. `remedy` is what we do, and `relink` what its author could.
  void record(const Plan& plan, std::size_t file, const std::string& fault,
              const std::string& remedy, const std::string& relink);

 private:
  bool allowed_;
  Diagnostics& diagnostics_;
};

/// Finds symbols that a library uses and none of its imports defines. It gets the library that
/// does as an import, or else a warning.
void link_symbols(Plan& plan, const Search& search, RepairLog& repairs, Diagnostics& diagnostics);

/// Gives an $ORIGIN run path to each library that preloading alone would not serve.
void repair_imports(Plan& plan, bool isolate, RepairLog& repairs);

/// Keeps C++ inline and template statics shared within the plan, and apart from other versions.
void isolate_statics(Plan& plan, Diagnostics& diagnostics);

/// Gives each library a SONAME of its own. It comes after every other decision, which it hashes.
void isolate_names(Plan& plan, Files& files);

/// Carries out each file's edits on a copy in `scratch`, which then stands for the file.
void apply_edits(Plan& plan, const Path& scratch, Files& files);

/// Makes `provider` an import of `file`.
void add_import(Plan& plan, std::size_t file, std::size_t provider);

/// A few C++ names as people write them, and how many more there are.
std::string symbol_list(const std::set<std::string>& symbols, std::size_t most);

}  // namespace nb::pack
