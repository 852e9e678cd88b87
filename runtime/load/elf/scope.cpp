#include "load/elf/scope.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace nb {
namespace {

/// One breadth-first search from a root, which builds its scope.
class ScopeWalk {
 public:
  ScopeWalk(const LoadContext& context, std::size_t root)
      : context_(context),
        files_(context.variant.files),
        closure_(context.variant, {root}),
        places_(files_.size()) {
    find_loaded_images();
    add_file(root);
  }

  Scope run(bool for_own_dlopen) {
    // The files' own imports are followed first, and then what only the manifest lists as needed.
    for (std::size_t read = 0, completed = 0; completed < scope_.size();) {
      if (read < scope_.size()) {
        follow_imports(read++);
      } else if (const Member& member = scope_[completed++];
                 member.file && (member.is_new || !for_own_dlopen)) {
        follow_manifest(files_[*member.file]);
      }
    }
    std::stable_partition(scope_.begin(), scope_.end(), [](const Member& member) {
      return member.file || member.imported_by_bundle;
    });
    return std::move(scope_);
  }

 private:
  /// Finds the files of the closure that are loaded, so that they are read from memory.
  void find_loaded_images() {
    std::map<std::string, std::size_t, std::less<>> wanted;
    for (const std::size_t file : closure_.files()) {
      if (const Copy& copy = context_.copies[file];
          copy.state == Copy::State::loaded && !copy.is_shared) {
        wanted.emplace(context_.path_of(file), file);
      }
    }
    os::ElfImage::for_each_loaded_in(wanted, [&](const os::ElfImage& image) {
      loaded_images_.try_emplace(wanted.at(image.path()), image);
    });
  }

  void follow_imports(std::size_t importer) {
    const bool is_new = scope_[importer].is_new;
    const bool is_bundled = scope_[importer].file.has_value();
    if (!is_new && !is_bundled) {
      return;  // The loader appends the imports of a loaded system library to the scope by itself.
    }
    for (const std::string_view name : scope_[importer].library->imports()) {
      const std::optional<std::size_t> file = file_for(scope_[importer], name);
      const std::optional<std::size_t> place =
          file ? add_file(*file) : add_system(std::string(name), is_bundled);
      if (!place) {
        continue;
      }
      Member& member = scope_[*place];
      scope_[importer].imports.push_back(member.library.get());
      std::vector<std::string>& names = member.imported_as;
      if (file && is_new && std::find(names.begin(), names.end(), name) == names.end()) {
        names.emplace_back(name);
      }
      member.imported_by_system = member.imported_by_system || !is_bundled;
    }
  }

  /// Returns the bundled file that an import resolves to, if any. Two folders can each have a file
  /// of that name, so the manifest is consulted first. A system library's import resolves to our
  /// file only if the system has no such library, or if ours has no private name.
  std::optional<std::size_t> file_for(const Member& importer, std::string_view name) {
    for (const Need& need : importer.file ? files_[*importer.file].needs : no_needs_) {
      if (need.import == name) {
        return need.file;
      }
    }
    const std::vector<std::size_t>& files = files_named(name);
    if (files.empty()) {
      return std::nullopt;
    }
    const auto needed = std::find_if(files.begin(), files.end(),
                                     [&](std::size_t file) { return closure_.contains(file); });
    const std::size_t file = needed == files.end() ? files.front() : *needed;
    const bool keeps_its_own =
        !importer.file && files_[file].has_private_name() && system_member(std::string(name));
    return keeps_its_own ? std::nullopt : std::optional(file);
  }

  void follow_manifest(const File& file) {
    for (const Need& need : file.needs) {
      add_file(need.file);
    }
    for (const SystemNeed& need : file.system) {
      add_system(need.name, true);
    }
  }

  std::size_t add_file(std::size_t file) {
    if (!places_[file]) {
      places_[file] = scope_.size();
      Member& member = scope_.emplace_back();
      member.file = file;
      const auto image = loaded_images_.find(file);
      member.library = image == loaded_images_.end() ? std::make_shared<ElfLibrary>(context_, file)
                                                     : std::make_shared<ElfLibrary>(image->second);
      member.listed = context_.path_of(file);
      member.is_new = context_.copies[file].is_absent();
    }
    return *places_[file];
  }

  std::optional<std::size_t> add_system(const std::string& name, bool for_bundled) {
    const std::optional<Member>& found = system_member(name);
    if (!found) {
      return std::nullopt;
    }
    const auto [place, is_first] =
        system_places_.try_emplace(found->library->path(), scope_.size());
    Member& member = is_first ? scope_.emplace_back(*found) : scope_[place->second];
    member.imported_by_bundle = member.imported_by_bundle || for_bundled;
    // The stub lists a system library by path if a bundled library imports it but only another
    // library's run path finds it, or if the stub's run path would find a bundled file of that
    // name.
    if ((for_bundled && member.listed.empty()) || !files_named(name).empty()) {
      member.listed = member.library->path();
    }
    return place->second;
  }

  const std::vector<std::size_t>& files_named(std::string_view name) {
    auto known = files_by_name_.find(name);
    if (known == files_by_name_.end()) {
      known = files_by_name_.emplace(name, context_.variant.files_with_bare_name(name)).first;
    }
    return known->second;
  }

  /// Returns nothing if the library is not loaded, and SystemLibraries has not found it either.
  const std::optional<Member>& system_member(const std::string& name) {
    const auto [known, is_first] = system_by_name_.try_emplace(name);
    if (!is_first) {
      return known->second;
    }
    if (std::optional<os::Library> loaded = os::Library::find_loaded(name)) {
      Member& member = known->second.emplace();
      member.library = std::make_shared<ElfLibrary>(std::move(*loaded));
      member.listed = name;
    } else if (const os::Place* place = context_.system.deferred_place(name)) {
      Member& member = known->second.emplace();
      member.library = std::make_shared<ElfLibrary>(place->path);
      if (place->way != os::Place::Way::by_importer) {
        member.listed = place->way == os::Place::Way::by_name ? name : place->path;
      }
      member.is_new = true;
    }
    return known->second;
  }

  const LoadContext& context_;
  const std::vector<File>& files_;
  const std::vector<Need> no_needs_;
  const Closure closure_;
  std::map<std::size_t, os::ElfImage> loaded_images_;
  std::map<std::string, std::vector<std::size_t>, std::less<>> files_by_name_;
  std::map<std::string, std::optional<Member>> system_by_name_;
  /// The positions in `scope_` of the bundled members by file, and of the others by path.
  std::vector<std::optional<std::size_t>> places_;
  std::map<std::string, std::size_t> system_places_;
  Scope scope_;
};

}  // namespace

Scope scope_of(const LoadContext& context, std::size_t root, bool for_own_dlopen) {
  Scope scope = ScopeWalk(context, root).run(for_own_dlopen);
  use_shared_copies(context, scope);
  return scope;
}

void use_shared_copies(const LoadContext& context, Scope& scope) {
  for (Member& member : scope) {
    if (member.file && context.copies[*member.file].is_shared) {
      member.listed = context.copies[*member.file].import;
      member.is_new = false;
    }
  }
}

}  // namespace nb
