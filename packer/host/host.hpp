// What nbpack asks of the machine that it runs on, beyond the runtime's os/.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace nb::pack::host {

/// Has std::cout and std::cerr pass UTF-8 and line feeds as they are, and show them on a console.
void prepare_streams();

bool stderr_is_terminal();

/// The real path of the running program. Empty on a Linux that has no /proc.
std::filesystem::path program_path();

/// What a program on the PATH prints. Empty if there is none, as always on Windows.
std::string output_of(const std::vector<std::string>& command);

/// Moves a staged file, link or folder over `to` in one step. It is then open to whom a new one
/// there would be: by the umask, or by the access list of the folder above it.
void move_in_as_new(const std::filesystem::path& staged, const std::filesystem::path& to);

/// Moves a staged file over the file `to` in one step, whose mode or access list it takes.
void move_in_as_update(const std::filesystem::path& staged, const std::filesystem::path& to);

/// While this lives, Ctrl-C and other requests to end are only noted, so that the work can stop and
/// clean up. Its destructor then ends the process, as the request would have. One lives at a time.
class DeferredInterruption {
 public:
  DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;
  ~DeferredInterruption();
};

bool is_interrupted();

class Interrupted : public std::exception {};

/// Long work calls this often.
inline void stop_if_interrupted() {
  if (is_interrupted()) {
    throw Interrupted();
  }
}

}  // namespace nb::pack::host
