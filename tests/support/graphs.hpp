// Random graphs of small real libraries, whose output shows how their symbols were bound.
#pragma once

#include <random>
#include <string>

#include "support/process.hpp"

namespace test {

struct GraphRecipe {
  std::string folder;
  /// "gcc" and "clang-14" compile C. "g++" and "clang++-14" add inline functions and their statics,
  /// and "libc++" is Clang with type infos that are compared by address.
  std::string compiler;
  /// Libraries to import after the graph's own.
  Words ballast;
  bool opens_plugin = true;
};

/// Builds <folder>/libtop.so over libraries that override one another's functions and variables.
/// Some have no SONAME, form cycles or are under-linked, and libtop.so opens the plug-in
/// libplug.so. Loading it prints lines that start with "start " as each library starts, then with
/// "sees ".
/// Returns whether a library other than the plug-in imports libtop.so.
bool build_random_graph(const GraphRecipe& recipe, std::mt19937& random);

/// What a plain dlopen of <folder>/libtop.so prints, with that folder on the library path.
std::string output_when_installed(const std::string& folder);

}  // namespace test
