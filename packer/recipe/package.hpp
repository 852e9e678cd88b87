// The ID, version and description of the output, if it is a NuGet package.
#pragma once

#include <string>

#include "report/diagnostics.hpp"
#include "util/paths.hpp"

namespace nb::pack {

struct Package {
  std::string id;
  std::string version;
  std::string description;
  bool version_in_file_name = false;
};

/// Returns whether `text` is UTF-8, with no control characters but those that are `allowed`.
bool is_plain_text(const std::string& text, std::string_view allowed);

bool is_package_name(const Path& output);

/// Derives the metadata from `output`, which is named <id>.nupkg or <id>.<version>.nupkg. `version`
/// and `description` may be empty. Throws UsageError for anything that NuGet would refuse.
Package describe_package(const Path& output, const std::string& version,
                         const std::string& description);

/// Prints a note if the package's file name lacks its version. A NuGet server reads the version
/// from inside the package, but a feed that is a local folder relies on file names.
void note_if_hidden_from_folder_feeds(const Path& output, const Package& package,
                                      Diagnostics& diagnostics);

}  // namespace nb::pack
