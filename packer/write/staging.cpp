#include "write/staging.hpp"

#include "directory/sweep.hpp"
#include "os/file.hpp"
#include "report/diagnostics.hpp"

namespace nb::pack {

Staging::Staging(const Path& output) {
  Path folder = std::filesystem::absolute(output);
  // On Windows even the root can be missing.
  while (!is_folder(folder) && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  sweep({text_of(folder)}, {NB_LOG_OFF});
  try {
    directory_ = Directory::create(text_of(folder));
  } catch (const os::FileError& error) {
    throw Error(NB_IO, "cannot write " + shown(output) + ": " + error.what());
  }
}

}  // namespace nb::pack
