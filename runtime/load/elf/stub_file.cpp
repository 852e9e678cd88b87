#include "load/elf/stub_file.hpp"

#include <array>

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "directory/roots.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

class TemporaryStub {
 public:
  explicit TemporaryStub(const std::string& folder) {
    std::array<std::byte, 8> random{};
    os::random_bytes(random);
    path_ = os::join(folder, ".nb-stub-" + to_hex(random));
  }
  TemporaryStub(const TemporaryStub&) = delete;
  TemporaryStub& operator=(const TemporaryStub&) = delete;
  ~TemporaryStub() { os::remove_tree(path_); }

  /// Returns whether it could, and else adds the reason to `failures`.
  bool write(const os::Stub& stub, std::string& failures) const {
    try {
      const std::string bytes = stub.bytes();
      os::File::create(path_, os::Readers::owner, true)
          .write_at(0, std::as_bytes(std::span(bytes)));
      return true;
    } catch (const os::FileError& error) {
      failures += detail("tried", printable(error.what()));
      return false;
    }
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::optional<os::MemoryFile> stub_in_memory(const os::Stub& stub, std::string& failures) {
  try {
    return stub.in_memory();
  } catch (const os::FileError& error) {
    failures += detail("tried", "memory: " + printable(error.what()));
    return std::nullopt;
  }
}

}  // namespace

os::Handle with_stub_file(const Site& site, os::Stub stub,
                          const std::function<void(const std::string& path)>& use) {
  std::string failures;
  const auto use_in = [&](const std::string& folder) {
    const TemporaryStub file(folder);
    const bool written = file.write(stub, failures);
    if (written) {
      use(file.path());
    }
    return written;
  };
  // A colon would split the run path. A process with raised rights may refuse $ORIGIN.
  const bool can_be_named = !contains(site.directory, ":");
  constexpr std::string_view origin = "$ORIGIN";
  std::vector<std::string> folders = split(stub.run_path.empty() ? origin : stub.run_path, ':');
  for (std::string& folder : folders) {
    folder.replace(0, origin.size(), can_be_named ? site.directory : origin);
  }
  stub.run_path = joined(folders, ":");
  if (!site.placement.in_memory() &&
      (!can_be_named || is_private_directory_name(os::file_name(site.directory))) &&
      use_in(site.directory)) {
    return {};
  }
  if (can_be_named) {  // a cache, which may be read-only, and in which others may be looking
    if (std::optional<os::MemoryFile> file = stub_in_memory(stub, failures)) {
      use(file->public_path());
      return std::move(*file).take_handle();
    }
    for (const std::string& root : roots_for(site.settings)) {
      std::unique_ptr<Directory> directory;
      try {
        directory = Directory::create(root);
      } catch (const os::FileError& error) {
        failures += detail("tried", printable(error.what()));
      }
      if (directory && use_in(directory->path())) {
        return {};
      }
    }
  }
  throw Error(NB_NO_ROOT,
              "there is no place for the small file through which its libraries load as a group" +
                  failures +
                  detail("fix", can_be_named ? "mount /proc, or set NATIVEBUNDLE_TMPDIR"
                                             : "keep the libraries under a path with no colon"));
}

}  // namespace nb
