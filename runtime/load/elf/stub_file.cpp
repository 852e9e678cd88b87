#include "load/elf/stub_file.hpp"

#include <array>

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "directory/roots.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// Like create_temporary(), for one folder.
std::unique_ptr<TemporaryPath> create_in(const std::string& folder, const PathCallback& create,
                                         std::string& failures) {
  auto temporary = std::make_unique<TemporaryPath>(folder);
  try {
    create(temporary->path);
    return temporary;
  } catch (const os::FileError& error) {
    failures += detail("tried", printable(error.what()));
    return nullptr;
  }
}

void write_to(const os::File& file, const os::Stub& stub) {
  const std::string bytes = stub.bytes();
  file.write_at(0, std::as_bytes(std::span(bytes)));
}

/// Replaces the $ORIGIN at the start of each folder of a stub's run path with `directory`. An empty
/// run path becomes `directory` itself.
std::string run_path_from(std::string_view run_path, std::string_view directory) {
  constexpr std::string_view origin = "$ORIGIN";
  std::vector<std::string> folders = split(run_path.empty() ? origin : run_path, ':');
  for (std::string& folder : folders) {
    folder.replace(0, origin.size(), directory);
  }
  return joined(folders, ":");
}

std::optional<os::MemoryFile> stub_in_memory(const os::Stub& stub, std::string& failures) {
  try {
    os::MemoryFile file = os::MemoryFile::create("nativebundle stub");
    write_to(file.writer(), stub);
    file.seal();
    return file;
  } catch (const os::FileError& error) {
    failures += detail("tried", "memory: " + printable(error.what()));
    return std::nullopt;
  }
}

}  // namespace

TemporaryPath::TemporaryPath(const std::string& folder) {
  std::array<std::byte, 8> random{};
  os::random_bytes(random);
  path = os::join(folder, std::string(os::stub_prefix) + to_hex(random));
}

TemporaryPath::~TemporaryPath() { os::remove_tree(path); }

std::unique_ptr<TemporaryPath> create_temporary(const LoadContext& context,
                                                const PathCallback& create, std::string& failures) {
  // A cache or a user's folder may be read-only, and other processes may be looking at it.
  const FileStore& store = context.file_store;
  const bool is_ours = !store.cached() && !store.overridden() && !store.in_memory();
  auto temporary = is_ours ? create_in(context.directory, create, failures) : nullptr;
  if (temporary) {
    return temporary;
  }
  if (context.stub_directory) {
    temporary = create_in(context.stub_directory->path(), create, failures);
  }
  if (!temporary) {
    const auto fill = [&](const std::string& directory) {
      auto attempt = std::make_unique<TemporaryPath>(directory);
      create(attempt->path);
      temporary = std::move(attempt);
    };
    context.stub_directory = fill_private_directory(roots_for(context.settings), {0, false}, fill,
                                                    {NB_LOG_OFF}, failures);
  }
  if (temporary) {
    // The path shares ownership of its directory, because a library's constructor may start a
    // nested load, and the context lets go of the directory when that load returns.
    temporary->directory = context.stub_directory;
  }
  return temporary;
}

void write_stub(const os::Stub& stub, const std::string& path) {
  write_to(os::File::create(path, os::Readers::owner, true), stub);
}

StubFile::StubFile(const LoadContext& context, os::Stub stub) {
  // We replace $ORIGIN with the directory's path, since a setuid process may refuse $ORIGIN. But a
  // colon in that path would split the run path. In that case $ORIGIN stays, and the stub must be
  // written to the directory itself.
  const bool can_be_named = !contains(context.directory, ":");
  stub.run_path = run_path_from(stub.run_path, can_be_named ? context.directory : "$ORIGIN");
  const auto write = [&](const std::string& path) { write_stub(stub, path); };
  std::string failures;
  if (!context.file_store.in_memory()) {
    on_disk_ = can_be_named ? create_temporary(context, write, failures)
                            : create_in(context.directory, write, failures);
  }
  if (!on_disk_ && can_be_named && !context.settings.forbids_memory) {
    in_memory_ = stub_in_memory(stub, failures);
  }
  if (!on_disk_ && !in_memory_) {
    throw Error(NB_NO_ROOT,
                "there is no place for the small file through which its libraries load as a group" +
                    failures +
                    detail("fix", can_be_named ? "set NATIVEBUNDLE_TMPDIR to a writable folder, "
                                                 "which may be mounted noexec"
                                               : "keep the libraries under a path with no colon"));
  }
}

LibraryHandle open_stub(const LoadContext& context, const os::Stub& stub, const PathCallback& use) {
  StubFile file(context, stub);
  os::Library library = os::Library::open(file.path());
  stub.point_symbols(library);
  if (use) {
    use(file.path());
  }
  return file.into_handle(std::move(library));
}

}  // namespace nb
