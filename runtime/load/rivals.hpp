// Finding out what others have loaded under a bundle's names, and how it compares.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "load/decide.hpp"
#include "load/site.hpp"
#include "os/library.hpp"

namespace nb {

/// It remembers what it has read, so it serves for one load.
class Rivals {
 public:
  explicit Rivals(const Site& site) : site_(site) {}

  /// Compares a loaded library with a bundled file. The file itself is no rival.
  Rival judge(const os::Library& loaded, std::size_t file);

  /// Fills in the rival that answers to `choice.import`, if there is one.
  void find(std::size_t file, Choosing& choice);

  /// What lies beside a rival with the same content, and what it has loaded from there.
  Objection objection_to(std::size_t file, const Choices& choices);

 private:
  Objection compare_data(const std::string& top, bool laid_out_alike);

  const Site& site_;
  os::MappedFiles mapped_;
  std::map<std::string, Objection> folders_;
};

/// What the directory is to `file`, for a loaded rival of it: its bundle's, or its install's top.
std::string top_of_rival(const Site& site, std::size_t file, const os::Library& rival);

}  // namespace nb
