// Implements linker.hpp for Windows and macOS. An import there names the library that defines the
// symbol, so libraries can be opened one by one, dependencies first. Linux's version is in elf/.
#include <algorithm>

#include "base/text.hpp"
#include "directory/roots.hpp"
#include "load/copies.hpp"
#include "load/diagnosis.hpp"
#include "load/linker.hpp"
#include "load/open_in_rounds.hpp"
#include "os/host.hpp"
#include "os/loader_messages.hpp"
#include "os/side_by_side.hpp"

namespace nb {
namespace {

bool is_imported(const Variant& variant, std::size_t file) {
  return std::any_of(variant.files.begin(), variant.files.end(), [&](const File& importer) {
    return std::any_of(importer.needs.begin(), importer.needs.end(),
                       [&](const Need& need) { return need.file == file; });
  });
}

/// On Windows, sends imports to our DLLs where a different DLL of the same name is already loaded.
/// Returns null if there is no such DLL.
std::unique_ptr<os::ImportRedirection> redirect_imports(const LoadContext& context,
                                                        const Closure& closure) {
  // A Windows activation context covers one folder. check_redirection() catches DLLs in others.
  std::string folder;
  std::vector<std::string> names;
  for (const std::size_t file : closure.files()) {
    const std::string own_folder = os::parent(context.path_of(file));
    if (context.copies[file].runs_beside_other() && (names.empty() || own_folder == folder)) {
      folder = own_folder;
      names.push_back(context.copies[file].import);
    }
  }
  if (names.empty()) {
    return nullptr;
  }
  std::unique_ptr<os::ImportRedirection> redirection;
  const auto activate = [&](const std::string& manifest_folder) {
    redirection = std::make_unique<os::ImportRedirection>(folder, names, manifest_folder);
  };
  std::string tried;
  try {
    // The DLLs' own folder comes first, because Wine looks for them only beside the manifest.
    if (!context.file_store.overridden()) {
      activate(folder);
    }
  } catch (const os::FileError& error) {
    tried = detail("tried", printable(error.what()));
  }
  if (!redirection && !fill_private_directory(roots_for(context.settings), {0, false}, activate,
                                              {NB_LOG_OFF}, tried)) {
    throw Error(NB_NO_ROOT,
                "there is no folder for the list of DLLs to run side by side" + tried +
                    detail("fix", "set NATIVEBUNDLE_TMPDIR, or pack with nbpack build --isolate"));
  }
  return redirection;
}

/// Opens the libraries of one closure, and adds their handles to a group.
class ClosureOpener {
 public:
  ClosureOpener(const LoadContext& context, const Closure& closure, const Log& log, Group& group)
      : context_(context),
        closure_(closure),
        log_(log),
        group_(group),
        redirection_(redirect_imports(context, closure)) {}

  void open_all() {
    std::vector<std::size_t> files = closure_.files();
    std::erase_if(files, [&](std::size_t file) { return context_.copies[file].is_shared; });
    open_in_rounds(files, [&](std::size_t file, bool is_retry) { return open(file, is_retry); });
    // A DLL may delay-load its own importer, which was not loaded yet when the DLL was opened.
    if (redirection_) {
      for (const std::size_t file : files) {
        bind_delay_imports(context_.variant.files[file], os::Library::open(context_.path_of(file)));
      }
    }
  }

 private:
  /// Opens one file. Returns an error if open_in_rounds() should try the file again later.
  std::optional<Error> open(std::size_t file, bool is_retry) {
    const File& facts = context_.variant.files[file];
    const std::string path = context_.path_of(file);
    log_.debug("loading " + printable(path));
    try {
      // On macOS a library gets global scope only if another may need its symbols. That includes a
      // retry, since the first attempt may have failed because a dependency needs them.
      const bool is_visible = is_retry || is_imported(context_.variant, file);
      group_.handles.push_back(
          {{}, is_visible ? os::Library::open_as_dependency(path) : os::Library::open(path)});
    } catch (const os::LoaderError& failure) {
      const std::string message =
          failure.what() + macos_version_note(os::macos_version(), facts.min_os);
      // Retry later after a missing flat-namespace symbol, or after any failure once a library has
      // been skipped. A block by a security policy is never retried.
      has_skipped_ = (has_skipped_ || os::says_flat_symbol_is_missing(message)) &&
                     !policy_that_blocked(message, false);
      if (!has_skipped_) {
        throw explain_load_failure(facts.name, path, closure_.chain_to(file), message);
      }
      return explain_load_failure(facts.name, path, closure_.chain_to(file), message);
    }
    const os::Library& library = *group_.handles.back().library;
    check_not_redirected(context_, file, library);
    if (redirection_) {
      check_redirection(file, library);
    }
    if (has_skipped_) {
      check_imports_by_name(facts);
    }
    bind_delay_imports(facts, library);
    return std::nullopt;
  }

  /// Throws NB_CLASH if a DLL bypassed our redirection, as one with its own Windows manifest does.
  void check_redirection(std::size_t importer, const os::Library& library) const {
    const std::vector<std::string> bound = os::bound_imports_of(library);
    for (const std::size_t file : closure_.files()) {
      const Copy& copy = context_.copies[file];
      if (copy.runs_beside_other() &&
          std::count(bound.begin(), bound.end(), copy.other->path()) > 0) {
        throw Error(NB_CLASH, "Windows bound " + printable(context_.variant.files[importer].name) +
                                  " to another " + printable(copy.import) +
                                  " that was already loaded" +
                                  both_paths(context_, file, copy.other->path()) +
                                  detail("needed by", closure_.chain_to(file)) +
                                  detail("fix", "pack with nbpack build --isolate"));
      }
    }
  }

  /// After we skip a dependency, dyld searches for it, and may find a copy outside the bundle. This
  /// throws NB_CLASH if it did. An import that starts with @loader_path can only lead to ours.
  void check_imports_by_name(const File& importer) const {
    for (const Need& need : importer.needs) {
      if (!need.import.starts_with("@loader_path/") && !context_.copies[need.file].is_shared) {
        if (const auto bound = os::Library::find_loaded(need.import)) {
          check_not_redirected(context_, need.file, *bound);
        }
      }
    }
  }

  void bind_delay_imports(const File& importer, const os::Library& library) const {
    for (const Need& need : importer.needs) {
      if (const auto ours = os::Library::find_loaded(context_.path_of(need.file))) {
        os::bind_delay_import(library, need.import, *ours);
      }
    }
  }

  const LoadContext& context_;
  const Closure& closure_;
  const Log& log_;
  Group& group_;
  const std::unique_ptr<os::ImportRedirection> redirection_;
  /// Whether a library has been left for a later round. That happens only on macOS.
  bool has_skipped_ = false;
};

}  // namespace

void open_group(LoadContext& context, const LoadRequest& request, Group& group) {
  const Closure closure(context.variant, {request.root});
  choose_copies(context, closure, imports_resolved_by_name(context, request.root),
                bool(request.jni_loader));
  mark_as_loading(context, closure.files(), group);
  ClosureOpener(context, closure, request.log, group).open_all();
}

void release_group(const LoadContext& /*context*/, Group& group) {
  while (!group.handles.empty()) {
    group.handles.pop_back();
  }
}

// The remaining operations need stubs, which only ELF has.

void publish_names(const LoadContext& /*context*/, const LoadRequest& /*request*/,
                   Group& /*group*/) {}

std::optional<std::string> finish_dlopen(const LoadContext& /*context*/, const DlopenCall& /*call*/,
                                         Handles& /*handles*/) {
  return std::nullopt;
}

std::optional<LibraryHandle> open_proxy(const LoadContext& /*context*/, std::size_t /*file*/,
                                        const std::vector<std::string>& /*hidden*/,
                                        const JniLoader& /*use*/) {
  return std::nullopt;
}

std::string path_of_library_at(const void* /*address*/) { return ""; }

}  // namespace nb
