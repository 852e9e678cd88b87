// The subcommands write their output files through Outputs, except for those in a cache. A command
// claims each output, writes it to a staging folder, and commits. No output changes before the
// commit.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "archive/entry.hpp"
#include "directory/directory.hpp"
#include "host/host.hpp"
#include "os/file.hpp"
#include "util/paths.hpp"
#include "write/recognize.hpp"

namespace nb::pack {

/// Creates a file and its parent folders. The content is whatever `write` passes to its sink.
void write_new_file(const Path& file, const std::function<void(const Sink&)>& write);

enum class Access {
  replace,
  /// The new content is made from the old, so the output is an input too. A file keeps its owner
  /// and its mode.
  edit,
};

/// After this object has made a staging folder or taken a lock, Ctrl-C is deferred until the commit
/// or the destructor. Long-running work must then call host::stop_if_interrupted. A process may
/// have only one Outputs object at a time.
class Outputs {
 public:
  ~Outputs() { remove_staging_folders(); }

  /// Waits until no other nbpack is changing `output`, and keeps the others out from then on. A
  /// command that reads its own output must call this first.
  void lock(const Path& output);

  /// Names files and folders that the command reads. No claim may replace one.
  void protect(std::set<Path> inputs);

  /// Reserves the file `output`, or `part` below the folder `output`. A link is followed. Throws if
  /// writing there would destroy an input, another output, a special file or the user's content.
  void claim(OutputKind kind, const Path& output, const std::string& part = "",
             Access access = Access::replace);

  /// Returns a folder for temporary files, on the same file system as `output`. The commit or the
  /// destructor removes it, or the next run does after a crash.
  Path scratch(const Path& output);

  /// Returns the path at which to write the file or folder that will become `output`. If a claimed
  /// part is missing from a staged folder, the commit removes that part from the output.
  Path staged(const Path& output) { return scratch(output) / "output"; }

  /// Stages a text file. If `output` is a pipe or a terminal, the commit writes into it.
  void write_text(const Path& output, const std::string& text);

  /// Moves all that is staged into place, in the order of the claims.
  void commit();

 private:
  struct Claim {
    OutputKind kind;
    Access access;
    Path output;
    std::string part;
    Path destination;  ///< The real path.
    bool is_stream = false;
    os::Status original;  ///< What was there when it was claimed.

    /// Returns the path of the claimed part below `top`, which is the output or its staged copy.
    [[nodiscard]] Path below(const Path& top) const { return part.empty() ? top : top / part; }
    [[noreturn]] void refuse(const std::string& what_it_is) const;
  };

  void defer_interruption();
  void remove_staging_folders();
  void check_against_other_outputs(const Claim& claim) const;
  void check_against_inputs(const Claim& claim) const;
  void check_existing_file(const Claim& claim) const;

  // This is declared first, so that Ctrl-C stays deferred until the other members have cleaned up.
  std::optional<host::DeferredInterruption> interruption_;
  std::unique_ptr<host::LockFile> lock_;
  std::map<Path, std::unique_ptr<Directory>> stagings_;
  std::set<Path> inputs_;
  std::vector<Claim> claims_;
  std::map<Path, std::string> stream_texts_;
};

}  // namespace nb::pack
