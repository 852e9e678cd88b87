#pragma once

#include <memory>

#include "directory/directory.hpp"
#include "read/paths.hpp"

namespace nb::pack {

/// A private folder on the output's file system, where the output is made before it is renamed
/// into place. It goes when this object does or on Ctrl-C, and after a crash on the next run.
/// There is one at a time.
class Staging {
 public:
  explicit Staging(const Path& output);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  [[nodiscard]] Path path() const { return directory_->path(); }

 private:
  std::unique_ptr<Directory> directory_;
};

}  // namespace nb::pack
