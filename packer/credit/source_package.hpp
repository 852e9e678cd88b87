// The package that a bundled file came from, and the readers that find it in each kind of package
// database. find_credits.cpp calls them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "archive/package_metadata.hpp"
#include "util/paths.hpp"

namespace nb::pack {

/// A set of licence and notice texts, each with a file name that is valid on every system.
class LicenceTexts {
 public:
  /// Adds a text, unless it is empty or a duplicate. If the name is taken, a number is appended.
  void add(const std::string& name, const std::string& text);
  void add(const LicenceTexts& more);
  /// Adds a file, or all files below a folder. Missing and hidden files are skipped.
  void add_from(const Path& path);

  [[nodiscard]] const std::map<std::string, std::string>& by_name() const { return texts_; }

 private:
  std::map<std::string, std::string> texts_;
};

struct SourcePackage {
  std::string name;
  std::string version;
  std::string purl;
  std::string license;  ///< As the package states it, which may not be SPDX.
  std::string copyright;
  LicenceTexts texts;

  [[nodiscard]] std::string title() const { return version.empty() ? name : name + ' ' + version; }
  [[nodiscard]] bool states_a_licence() const {
    return !license.empty() || !texts.by_name().empty();
  }
};

/// Maps a file's path below some root folder to its package, which is null until it is known.
using PackagesByPath = std::map<std::string, std::shared_ptr<const SourcePackage>>;

/// Each of these fills in the packages that one kind of database knows. It does nothing if `root`
/// has no such database.
void find_in_conda(const Path& root, PackagesByPath& packages);
void find_in_dpkg(const Path& root, PackagesByPath& packages);
void find_in_rpm(const Path& root, PackagesByPath& packages);
/// Here `root` is a package in NuGet's cache of unpacked packages.
void find_in_nuget_folder(const Path& root, PackagesByPath& packages);

/// Records a package as the owner of those of its `files` that are keys of `packages`. `describe`
/// reads the package's licences, so it is called only if there is such a file.
void assign_files(const std::vector<std::string>& files, PackagesByPath& packages,
                  const std::function<SourcePackage()>& describe);

/// Describes an input archive as a package. Returns null if it states no name and no licence.
std::shared_ptr<const SourcePackage> package_of_archive(const Path& archive,
                                                        const PackageMetadata& metadata);

/// Returns the licence that a Debian copyright file gives to all of a package's code. Returns "" if
/// there are several, because the file does not say which sources went into which library.
std::string debian_licence(const std::string& copyright);

/// Makes a file name that is valid everywhere. It keeps the last 100 bytes of `text`, and replaces
/// unusual characters with '_'.
std::string safe_file_name(const std::string& text);

/// Returns a file's bytes, or "" if it cannot be read.
std::string text_if_present(const Path& path);

}  // namespace nb::pack
