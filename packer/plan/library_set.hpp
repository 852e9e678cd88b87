#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "format/manifest.hpp"
#include "plan/search.hpp"

namespace nb::pack {

/// Why a library has a name. It is unpacked under the name with the strongest claim.
enum class Claim { given, imported, in_folder, incidental };

/// The distinct libraries of one plan. Links to one file are one library, and so are copies of it
/// that share a name, as NuGet and ZIP tools make of links.
class LibrarySet {
 public:
  struct Library {
    Located located;
    std::map<std::string, Claim> names;
  };

  LibrarySet(std::string platform, Files& files) : platform_(std::move(platform)), files_(files) {}

  /// Adds a library under `name`, or gives that name to the one that it turns out to be.
  std::size_t add(const Located& located, const std::string& name, Claim claim);
  /// Gives a library one more name, or a stronger claim to one.
  void claim(std::size_t library, const std::string& name, Claim claim);
  /// The first library that was added with this name.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;

  [[nodiscard]] std::size_t size() const { return libraries_.size(); }
  /// Stays valid while more are added.
  [[nodiscard]] const Located& located(std::size_t library) const {
    return libraries_[library].located;
  }
  /// Fills in `name` and `other_names`, whatever the order in which they were claimed.
  void name(std::size_t library, File& file) const;

 private:
  std::string platform_;
  Files& files_;
  std::deque<Library> libraries_;
  std::map<Extent, std::size_t> by_bytes_;
  std::map<std::string, std::size_t> by_name_;
};

}  // namespace nb::pack
