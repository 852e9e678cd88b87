// The second step of opening: getting a variant's files into a directory.
#pragma once

#include <memory>
#include <string>

#include "directory/directory.hpp"
#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "settings.hpp"
#include "source/source.hpp"

namespace nb {

/// Where a variant's files are.
struct Placement {
  std::string path;
  /// Keeps them there. Null for an override, whose folder is the user's.
  std::unique_ptr<Directory> directory;
  bool cached = false;
  bool overridden = false;
};

/// Unpacks and checks a variant: in the cache if there is one that works, else under a root.
Placement place(Source& source, const Location& location, const Variant& variant,
                const Settings& settings);

}  // namespace nb
