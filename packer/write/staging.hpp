#pragma once

#include <memory>

#include "directory/directory.hpp"
#include "host/host.hpp"
#include "read/paths.hpp"

namespace nb::pack {

/// A private folder on the output's file system, where the output is made before it is renamed
/// into place. It goes when this object does, and after a crash on the next run. Ctrl-C waits for
/// that, so long work must call host::stop_if_interrupted. There is one at a time.
class Staging {
 public:
  explicit Staging(const Path& output);

  [[nodiscard]] Path path() const { return directory_->path(); }

 private:
  host::DeferredInterruption interruption_;  // first, so that it outlives the folder
  std::unique_ptr<Directory> directory_;
};

}  // namespace nb::pack
