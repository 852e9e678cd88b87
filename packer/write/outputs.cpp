#include "write/outputs.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <utility>

#include "base/sha256.hpp"
#include "base/text.hpp"
#include "directory/sweep.hpp"
#include "format/file_names.hpp"
#include "os/host.hpp"
#include "report/diagnostics.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

/// Whether a path is a pipe or a terminal. Standard output counts even if it is redirected to a
/// file, because the shell has that file open.
bool is_stream(const Path& path) {
  std::error_code missing;
  const fs::file_status status = fs::status(path, missing);
  return fs::is_fifo(status) || fs::is_character_file(status) ||
         os::same_file(text_of(path), "/dev/stdout") || os::same_file(text_of(path), "/dev/stderr");
}

void write_to_stream(const Path& path, const std::string& text) {
  if (os::same_file(text_of(path), "/dev/stdout")) {
    std::cout << text;
  } else if (!(std::ofstream(path, std::ios::binary | std::ios::app) << text << std::flush)) {
    throw Error(NB_IO, "cannot write to " + shown(path));
  }
}

/// Creates a private directory from which a file can be renamed to `output`.
std::unique_ptr<Directory> create_staging_folder(const Path& output) {
  Path folder = canonical_path(output);
  // Find the nearest folder that exists. There is none if the path is on a missing Windows drive.
  while (!is_folder(folder) && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  sweep({text_of(folder)}, {NB_LOG_OFF});
  try {
    return Directory::create(text_of(folder), Directory::Owner::may_be_unknown);
  } catch (const Error& error) {
    throw Error(NB_IO, "cannot write " + shown(output) + ": " + error.what());
  }
}

/// Throws if what an edit was made from has changed. The lock does not prevent that on a file
/// system with no locks, and does not bind other programs.
void require_unchanged(const Path& path, const os::Status& original) {
  const os::Status now = os::status(text_of(canonical_path(path)));
  if (now.number != original.number || now.size != original.size ||
      now.written != original.written) {
    throw Error(NB_IO, shown(path) + " was changed by another program while nbpack was editing it" +
                           detail("fix", "run the command again"));
  }
}

/// Renames files and creates their parent folders. The destructor undoes all of that unless `keep`
/// was called.
class UndoableMoves {
 public:
  UndoableMoves() = default;
  UndoableMoves(const UndoableMoves&) = delete;
  UndoableMoves& operator=(const UndoableMoves&) = delete;
  ~UndoableMoves() {
    for (; !done_.empty(); done_.pop_back()) {
      const auto& [from, to] = done_.back();
      if (std::error_code ignored; !from.empty()) {
        fs::rename(to, from, ignored);
      } else {
        os::remove_empty_directory(text_of(to));
      }
    }
  }

  /// Moves a file or folder by calling `how`. The path `to` must not exist yet.
  void move(const Path& from, const Path& to, void (*how)(const Path&, const Path&)) {
    make_folder(to.parent_path());
    how(from, to);
    done_.emplace_back(from, to);
  }

  void keep() { done_.clear(); }

 private:
  void make_folder(const Path& folder) {
    if (!is_folder(folder) && folder.has_relative_path()) {
      make_folder(folder.parent_path());
      if (fs::create_directory(folder)) {
        done_.emplace_back(Path(), folder);
      }
    }
  }

  /// The source and destination of each move. A created folder has an empty source.
  std::vector<std::pair<Path, Path>> done_;
};

}  // namespace

void write_new_file(const Path& file, const std::function<void(const Sink&)>& write) {
  fs::create_directories(file.parent_path());
  const os::File created = os::File::create(text_of(file), os::Readers::everyone, false);
  std::uint64_t offset = 0;
  write([&](std::span<const std::byte> bytes) {
    host::stop_if_interrupted();
    created.write_at(offset, bytes);
    offset += bytes.size();
  });
}

void Outputs::Claim::refuse(const std::string& what_it_is) const {
  const std::string subject = kind == OutputKind::sbom      ? "--sbom"
                              : kind == OutputKind::depfile ? "--depfile"
                                                            : "the output";
  throw Error(NB_IO, subject + " would overwrite " + shown(below(output)) + ", which is " +
                         what_it_is + detail("fix", "give " + subject + " another name"));
}

void Outputs::defer_interruption() {
  if (!interruption_) {
    interruption_.emplace();
  }
}

void Outputs::lock(const Path& output) {
  const os::Kind kind = os::kind_following_links(text_of(output));
  if (kind != os::Kind::file && kind != os::Kind::directory) {
    return;
  }
  defer_interruption();
  // The lock is a separate file, because the output gets replaced, and because the calling build
  // tool may have locked it.
  const Path real = canonical_path(output);
  const std::string name = lower_case(text_of(real.filename()));
  const Path file =
      (kind == os::Kind::directory ? real : real.parent_path()) /
      (".nbpack-lock-" + to_hex(sha256(std::as_bytes(std::span(name)))).substr(0, 16));
  try {
    while (!(lock_ = host::LockFile::try_acquire(file))) {
      host::stop_if_interrupted();
      os::sleep_for(std::chrono::milliseconds(10));
    }
  } catch (const os::FileError& error) {
    throw Error(NB_IO, "cannot write " + shown(output) + ": " + error.what());
  }
}

void Outputs::protect(std::set<Path> inputs) {
  std::ranges::for_each(inputs, host::require_supported_name);
  inputs_ = std::move(inputs);
}

void Outputs::claim(OutputKind kind, const Path& output, const std::string& part, Access access) {
  host::require_supported_name(output / part);
  const bool is_text = kind == OutputKind::sbom || kind == OutputKind::depfile;
  Claim claim{kind, access, output, part, {}, is_text && is_stream(output), {}};
  if (!part.empty() && is_present(output) && !is_folder(output)) {
    throw Error(NB_IO, "cannot write into " + shown(output) + ": it is not a folder" +
                           (kind == OutputKind::bundle_folder
                                ? detail("fix", "name a folder, or end in .nbundle, .jar or .nupkg")
                                : ""));
  }
  if (!claim.is_stream) {
    claim.destination = canonical_path(claim.below(output));
    claim.original = os::status(text_of(claim.destination));
    if (claim.original.kind == os::Kind::link) {
      claim.refuse("a link that cannot be followed");
    }
    check_against_other_outputs(claim);
    check_existing_file(claim);
  }
  claims_.push_back(std::move(claim));
}

void Outputs::check_against_other_outputs(const Claim& claim) const {
  // Extracted files are known to have distinct names, and there may be thousands of them.
  if (claim.kind == OutputKind::new_file) {
    return;
  }
  const auto key = [](const Claim& of) {
    return Path(file_name_key(text_of(of.destination), os::platform()));
  };
  for (const Claim& other : claims_) {
    if (!other.is_stream &&
        (is_within(key(claim), key(other)) || is_within(key(other), key(claim)))) {
      claim.refuse("in the place of the output " + shown(other.below(other.output)));
    }
  }
}

void Outputs::check_against_inputs(const Claim& claim) const {
  for (const Path& input : inputs_) {
    if (is_folder(input)) {
      continue;  // An output may lie among the inputs.
    }
    if (os::same_file(text_of(input), text_of(claim.destination))) {
      claim.refuse("an input");
    }
    if (claim.kind == OutputKind::bundle_folder &&
        is_within(canonical_path(input), claim.destination)) {
      claim.refuse("the folder of the input " + shown(input));
    }
  }
}

void Outputs::check_existing_file(const Claim& claim) const {
  const Path given = claim.below(claim.output);
  const os::Kind found = os::kind_following_links(text_of(given));
  if (found == os::Kind::missing || claim.is_stream || claim.kind == OutputKind::new_file) {
    return;
  }
  if (found != (claim.kind == OutputKind::bundle_folder ? os::Kind::directory : os::Kind::file)) {
    claim.refuse(found == os::Kind::directory ? "a folder"
                 : found == os::Kind::file    ? "a file"
                                              : "a device, a pipe or a socket");
  }
  if (claim.access != Access::edit) {
    check_against_inputs(claim);
  }
  if (is_earlier_output(claim.kind, claim.output, claim.part) || fs::is_empty(given)) {
    return;
  }
  // nbpack did not write this file, so the only reason to replace it is that the user named it.
  // That may be a mistake, as in `--depfile liba.so libb.so`, so refuse the suspicious cases.
  if (std::ranges::any_of(inputs_, [&](const Path& input) {
        return is_folder(input) && is_within(claim.destination, canonical_path(input));
      })) {
    claim.refuse("a file of an input folder");
  }
  if (fs::is_symlink(given)) {
    claim.refuse("a link to a file of another kind");
  }
  if (claim.kind != OutputKind::archive && read_start(given, 256).find('\0') != std::string::npos) {
    claim.refuse("a binary file of another kind");
  }
}

Path Outputs::scratch(const Path& output) {
  defer_interruption();
  if (!stagings_.contains(output)) {
    stagings_.emplace(output, create_staging_folder(output));
  }
  return stagings_.at(output)->path();
}

void Outputs::remove_staging_folders() {
  for (auto& [output, directory] : std::exchange(stagings_, {})) {
    const std::string folder = directory->path();
    directory.reset();
    os::remove_tree(folder);  // Directory removes only a folder that it could lock.
  }
}

void Outputs::write_text(const Path& output, const std::string& text) {
  if (is_stream(output)) {
    stream_texts_[output] += text;
  } else {
    write_new_file(staged(output), text_entry("", text).write);
  }
}

void Outputs::commit() {
  // Check again, because the user may have changed a file while we were packing.
  for (const Claim& claim : claims_) {
    check_existing_file(claim);
  }
  for (const auto& [output, text] : stream_texts_) {
    write_to_stream(output, text);
  }
  host::stop_if_interrupted();
  UndoableMoves moves;
  for (const Claim& claim : claims_) {
    if (!stagings_.contains(claim.output) || !is_present(staged(claim.output))) {
      continue;  // a stream, or a dry run
    }
    if (claim.access == Access::edit) {
      require_unchanged(claim.below(claim.output), claim.original);
    }
    const Path from = claim.below(staged(claim.output));
    const Path& to = claim.destination;
    if (claim.access == Access::edit && claim.original.kind == os::Kind::file) {
      host::install_as_update(from, to);
    } else if (is_present(to) && claim.kind == OutputKind::new_file) {
      claim.refuse("a file that has appeared meanwhile");
    } else if (is_present(to) && claim.kind != OutputKind::bundle_folder) {
      host::install_as_new(from, to);
    } else {
      if (is_present(to)) {  // No OS renames over a folder that has files in it.
        moves.move(to, claim.below(scratch(claim.output) / "replaced"), host::move);
      }
      if (is_present(from)) {
        moves.move(from, to, host::install_as_new);
      }
    }
  }
  moves.keep();
  remove_staging_folders();
  lock_.reset();
  interruption_.reset();
}

}  // namespace nb::pack
