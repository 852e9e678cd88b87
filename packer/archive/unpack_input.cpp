#include "archive/unpack_input.hpp"

#include "archive/member.hpp"
#include "archive/unpacked_tree.hpp"
#include "base/buffer.hpp"
#include "base/names.hpp"
#include "format/layout.hpp"
#include "host/host.hpp"
#include "os/file.hpp"

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t copy_buffer_bytes = 4U << 20U;

/// Reads each member of an archive, and unpacks those that are needed. A faulty member is an error
/// if it is needed or is a licence, and is skipped otherwise.
class Unpacker {
 public:
  Unpacker(const Path& archive, MemberSelection choice, const Path& root, FileCache& files)
      : archive_(archive),
        selection_(std::move(choice)),
        root_(root),
        limits_(archive),
        tree_(archive, root, files, limits_) {}

  PackageMetadata run() {
    fs::create_directories(root_);
    // A symlink may come after its target, and we cannot seek back in a tarball. So a first pass
    // finds the link targets that --data and --program need.
    if (!selection_.data.empty()) {
      selection_.follow(list_links());
    }
    for_each_member([&](const Member& member) { add(member); });
    create_links();
    for (const std::string& name : selection_.named) {
      if (tree_.has_folder(name) && !name.empty()) {
        tree_.create({name, ""});
      }
    }
    return std::move(metadata_);
  }

  void report(Diagnostics& diagnostics) const {
    if (!inner_archives_.empty()) {
      diagnostics.note(shown(archive_) +
                       ": the archives inside it are not opened: " + first_few(inner_archives_));
    }
    if (!dead_links_.empty()) {
      diagnostics.note(shown(archive_) + ": passed over links that lead to nothing inside it: " +
                       first_few(dead_links_));
    }
    const std::string passed_over =
        shown(archive_) + ": passed over entries that cannot be unpacked: " + first_few(faulty_);
    if (may_lack_a_library_) {
      diagnostics.warning(passed_over +
                          detail("risk", "one may be a library with an unusual name"));
    } else if (!faulty_.empty()) {
      diagnostics.note(passed_over);
    }
    if (holds_bundle_) {
      diagnostics.note(shown(archive_) + ": the bundles inside it are not repacked" +
                       detail("fix", "join bundles with nbpack merge"));
    }
  }

 private:
  [[nodiscard]] std::string safe_name(const std::string& spelling) const {
    const std::optional<std::string> name = normalized_member_name(spelling);
    if (!name) {
      tree_.refuse("has an unsafe entry name, which leads out of it: " + in_quotes(spelling));
    }
    return *name;
  }

  void for_each_member(const MemberVisit& visit) const {
    if (archive_kind(archive_) == ArchiveKind::zip) {
      for_each_zip_member(archive_, visit);
    } else {
      // This limit is doubled, because it also counts headers, padding and skipped members.
      for_each_tar_member(archive_, 2 * limits_.max_bytes(), visit);
    }
  }

  /// Lists the symlinks, and the hard links as if they were symlinks.
  [[nodiscard]] MemberLinks list_links() const {
    MemberLinks links;
    for_each_member([&](const Member& member) {
      host::stop_if_interrupted();
      const std::string name = safe_name(member.name);
      if (member.kind == Member::Kind::link && is_placeable(name)) {
        links.emplace(name, member.target);
      } else if (member.kind == Member::Kind::hard_link && is_placeable(name)) {
        links.emplace(name, way_from(folder_of(name), safe_name(member.target)));
      }
    });
    return links;
  }

  [[nodiscard]] bool is_needed(const std::string& name) const {
    return (selection_.asks_for(name) || is_named_like_a_library(leaf_of(name)) ||
            binaries_.contains(name)) &&
           !selection_.is_excluded(name);
  }

  [[nodiscard]] bool is_licence(const std::string& name) const {
    return is_metadata_file(name) && is_named_like_a_licence(name) && !selection_.is_excluded(name);
  }

  /// Runs `step`. If the member is faulty, this throws if it is needed, or else returns false.
  bool attempt(const std::string& name, const std::function<void()>& step) {
    host::stop_if_interrupted();
    try {
      step();
    } catch (const Error& error) {
      if (error.code() != NB_DAMAGED || is_needed(name)) {
        throw;
      }
      if (is_licence(name) && !tree_.has_folder(name)) {
        tree_.refuse(in_quotes(name) + " cannot be read, so the bundle would lack that licence" +
                     detail("because", indented(error.what())) +
                     detail("fix", "get the archive again, or pass that file over with --exclude"));
      }
      faulty_.push_back(name);
      return false;
    }
    return true;
  }

  void add(const Member& member) {
    limits_.count_entry();
    const std::string name = safe_name(member.name);
    if (is_placeable(name)) {
      tree_.note_folders_above(member.kind == Member::Kind::folder ? name + '/' : name);
    }
    holds_bundle_ = holds_bundle_ || name.starts_with(entry_root);
    if (is_named_like_an_archive(lower_case(name))) {
      inner_archives_.push_back(name);
    }
    const bool is_metadata =
        member.kind == Member::Kind::file && takes_as_metadata(name, member.size);
    const bool added = attempt(name, [&] {
      if (member.kind == Member::Kind::file) {
        add_file(name, member, is_metadata);
      } else if (member.kind == Member::Kind::folder) {
        add_folder(name);
      } else if (member.kind == Member::Kind::link) {
        tree_.add_symlink(name, member.target);
      } else if (member.kind == Member::Kind::special) {
        tree_.refuse(in_quotes(name) + " is a device or a pipe");
      } else if (member.kind == Member::Kind::hard_link &&
                 !tree_.add_hard_link(name, safe_name(member.target))) {
        refuse_if_needed(name, safe_name(member.target));
      }
    });
    may_lack_a_library_ |=
        !added && member.kind == Member::Kind::file && !selection_.is_excluded(name);
  }

  /// A folder of data is created even if it is empty. Any other is created with its first file.
  void add_folder(const std::string& name) {
    if (is_placeable(name) && selection_.asks_for(name)) {
      tree_.create({name, ""});
    }
  }

  /// Returns whether a file is a licence or a package description that there is room to keep.
  bool takes_as_metadata(const std::string& name, std::uint64_t size) {
    if (!is_metadata_file(name) || metadata_.contains(name) ||
        (size > max_description_bytes && !is_licence(name))) {
      return false;
    }
    if (size <= max_metadata_bytes - metadata_bytes_) {
      metadata_bytes_ += size;
      return true;
    }
    if (is_licence(name)) {
      tree_.refuse(in_quotes(name) + " is past the limit of 64 MiB for an archive's licences" +
                   detail("fix", "pass it over with --exclude"));
    }
    return false;
  }

  void add_file(const std::string& name, const Member& member, bool is_metadata) {
    // Metadata is read whole, which also checks a ZIP entry's CRC. Of any other file, the first
    // bytes are enough to tell whether it is a binary.
    const std::size_t first = is_metadata ? static_cast<std::size_t>(member.size) + 1 : sniff_size;
    const std::span<std::byte> buffer = buffer_.take(std::max(first, copy_buffer_bytes));
    const std::span<std::byte> start = buffer.first(member.read(buffer.first(first)));
    const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
    if (starts_like_a_binary(text)) {
      binaries_.insert(name);
    } else if (is_metadata) {
      metadata_[name] = text;
    }
    // If a file is named like a library but is not one, we keep only enough to say what it is.
    const bool in_full = binaries_.contains(name) || selection_.asks_for(name);
    if (!in_full && !is_named_like_a_library(leaf_of(name))) {
      return;
    }
    limits_.count_bytes(name, member.size);
    // Write to a temporary name, so that a damaged member leaves nothing in the tree.
    const Path path = text_of(root_) + '.' + std::to_string(++temporary_count_);
    std::uint64_t size = 0;
    {
      const os::File file = os::File::create(text_of(path), os::Readers::owner, false);
      for (std::span<std::byte> bytes = start; !bytes.empty();
           bytes = buffer.first(in_full ? member.read(buffer) : 0)) {
        host::stop_if_interrupted();
        file.write_at(size, bytes);
        size += bytes.size();
      }
    }
    tree_.add_file(name, {path, 0, size});
  }

  void refuse_if_needed(const std::string& link, const std::string& target) const {
    if (is_needed(link)) {
      tree_.refuse(in_quotes(link) + " is a link to " + in_quotes(target) + ", which is no " +
                   (selection_.data.empty() ? "library" : "file") + " inside the archive" +
                   detail("fix", "pass it over with --exclude"));
    }
  }

  void create_links() {
    for (const auto& [name, target] : tree_.links()) {
      if (tree_.has_file(name) && is_needed(name)) {
        tree_.refuse_duplicate(name);
      }
    }
    const std::vector<UnpackedTree::Copy> copies = tree_.plan_copies();
    for (const auto& [link, target] : tree_.links()) {
      const std::optional<std::string> end = follow_links(tree_.links(), link);
      if (end && tree_.has(*end)) {
        continue;
      }
      // We skip most members, so a link to a skipped one is dead without anything being wrong.
      if (!end || is_named_like_a_library(leaf_of(link))) {
        refuse_if_needed(link, target);
      }
      if (!end || is_needed(link)) {
        dead_links_.push_back(link);
      }
    }
    for (const UnpackedTree::Copy& copy : copies) {
      attempt(copy.name, [&] { tree_.create(copy); });
    }
  }

  const Path& archive_;
  MemberSelection selection_;
  const Path& root_;
  UnpackLimits limits_;
  UnpackedTree tree_;
  Buffer buffer_;
  std::set<std::string> binaries_;
  std::size_t temporary_count_ = 0;
  PackageMetadata metadata_;
  std::uint64_t metadata_bytes_ = 0;
  // The fields below are only for report().
  std::vector<std::string> inner_archives_;
  std::vector<std::string> dead_links_;
  std::vector<std::string> faulty_;
  bool may_lack_a_library_ = false;
  bool holds_bundle_ = false;
};

}  // namespace

PackageMetadata unpack_input(const Path& archive, MemberSelection choice, const Path& root,
                             FileCache& files, Diagnostics& diagnostics) {
  const std::string failure = shown(archive) + ": cannot be unpacked beside the output: ";
  try {
    Unpacker unpacker(archive, std::move(choice), root, files);
    PackageMetadata metadata = unpacker.run();
    unpacker.report(diagnostics);
    return metadata;
  } catch (const os::FileError& error) {
    throw Error(NB_IO, failure + printable(error.what()));
  } catch (const fs::filesystem_error& error) {
    throw Error(NB_IO, failure + error.code().message());
  }
}

}  // namespace nb::pack
