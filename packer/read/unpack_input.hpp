// Putting the files of a JAR, a NuGet package, a ZIP or a tarball where the passes can read them.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "read/files.hpp"
#include "read/papers.hpp"
#include "read/paths.hpp"
#include "report/diagnostics.hpp"

namespace nb::pack {

struct PathInArchive {
  Path archive;
  std::string member;  ///< Empty for all of it.
};

/// Splits a path that names a ZIP or a tarball, or goes on into one, as "a.jar/linux" does.
std::optional<PathInArchive> path_in_archive(const Path& path);

/// Which members to unpack. Binaries always are, and whatever is named like a library.
struct MemberChoice {
  /// Globs for files and folders of any content. With one, all members are unpacked.
  std::vector<std::string> data;
  /// Files and folders that must exist afterwards, if the archive has them.
  std::set<std::string> named;
  /// A link that leads nowhere is no error if this says so.
  std::function<bool(const std::string& name)> is_excluded;
};

/// Unpacks into the new folder `root`. Each link becomes a stand-in. Throws Error if the archive is
/// damaged, has an unsafe name, or is past the limits.
Papers unpack_input(const Path& archive, const MemberChoice& choice, const Path& root, Files& files,
                    Diagnostics& diagnostics);

}  // namespace nb::pack
