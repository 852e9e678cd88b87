// What to do when an import would bind to a copy of a library that someone else loaded.
#pragma once

#include <string>

#include "base/error.hpp"
#include "format/manifest.hpp"
#include "os/library.hpp"

namespace nb {

enum class Rival {
  same_content,   ///< It is shared.
  from_system,    ///< It is used with a warning, or refused if the caller asks.
  from_a_bundle,  ///< The load fails.
};

/// Compares a loaded library with the bundled `file`, which is unpacked at `own_path`.
Rival judge_rival(const os::Library& loaded, const File& file, const std::string& own_path);

/// Names both copies, and who needs the library.
std::string describe_clash(Rival rival, const std::string& import, const std::string& loaded_path,
                           const std::string& own_path, const std::string& chain);

/// Names both copies, where the OS loader was asked for `own_path` and loaded the other.
std::string describe_redirection(const std::string& name, const std::string& loaded_path,
                                 const std::string& own_path);

/// What helps against that rival on this platform.
std::string clash_remedy(Rival rival);

}  // namespace nb
