// Loading ELF libraries as one dlopen of the originals would. docs/binding.md has the reasons.
#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "format/elf_names.hpp"
#include "load/clash.hpp"
#include "load/diagnosis.hpp"
#include "load/elf/bare_names.hpp"
#include "load/elf/beside.hpp"
#include "load/elf/global_scope.hpp"
#include "load/elf/listing.hpp"
#include "load/elf/sharing.hpp"
#include "load/elf/stub_file.hpp"
#include "load/elf/survey.hpp"
#include "load/linker.hpp"

namespace nb {
namespace {

/// A JNI_OnLoad or JNI_OnUnload that does nothing. It returns JNI_VERSION_1_6.
int idle_jni_hook(void* /*vm*/, void* /*reserved*/) { return 0x10006; }

bool is_new_and_bundled(const Member& member) { return member.is_new && member.file; }

struct LoadedNames {
  explicit LoadedNames(const Site& site) {
    os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
      if (site.holds(image.path())) {
        own_paths.insert(image.path());
      } else if (!is_isolated_name(image.soname())) {
        of_others.emplace(image.soname());
        of_others.emplace(os::file_name(image.path()));
      }
    });
  }

  std::set<std::string> own_paths;
  std::set<std::string> of_others;
};

class GroupLinker final : public Linker {
 public:
  explicit GroupLinker(const Site& site) : Linker(site), survey_(site) {}

  std::vector<Need> imported_by_system(std::size_t root, const Choices& choices) override {
    std::vector<Need> needs;
    for (const Member& member : survey_.scope_of(root, choices)) {
      if (member.imported_by_system && !is_isolated_name(member.image->soname())) {
        needs.push_back({member.imported_as.back(), *member.file});
      }
    }
    return needs;
  }

  void object_to_sharing(const std::vector<std::size_t>& files, Choices& choices) override {
    nb::object_to_sharing(site(), survey_, files, choices);
  }

  std::optional<Hindrance> hindrance(std::size_t root, const Choices& choices) override {
    return os::loader_is_glibc
               ? hindrance_in(site(), survey_, survey_.scope_of(root, choices), choices)
               : Linker::hindrance(root, choices);
  }

  std::vector<std::size_t> review(const std::vector<std::size_t>& files,
                                  const Choices& choices) override {
    std::vector<std::size_t> coming = files;
    std::erase_if(coming, [&](std::size_t file) {
      return choices[file].settled || !choices[file].uses_ours();
    });
    if (coming.empty()) {
      return {};
    }
    report_global_definitions(site(), survey_, coming);
    return review_bare_names(site(), survey_, files, choices);
  }

  void open(std::size_t root, const Choices& choices, const JniLoader& jni_loader,
            std::vector<Hold>& holds) override {
    const Closure closure(site().variant, {root});
    const Scope scope = survey_.scope_of(root, choices);
    if (std::none_of(scope.begin(), scope.end(), is_new_and_bundled)) {
      return;
    }
    if (jni_loader) {
      spare_stack_guards(scope, jni_loader, holds);
    }
    if (needs_no_stub(scope, closure, choices)) {
      holds.push_back(open_alone(root, closure));
    } else {
      try {
        open_group(arrange(scope, closure, choices, holds), closure,
                   has_rivals_beside(closure, choices), holds);
      } catch (const Error& error) {
        if (error.code() != NB_NO_ROOT || site().variant.needs_groups ||
            has_rivals_beside(closure, choices)) {
          throw;
        }
        site().settings.log.info(std::string("loading one by one, since ") + error.what());
        open_system_libraries(scope, holds);
        Linker::open(root, choices, jni_loader, holds);
      }
    }
    const LoadedNames loaded(site());
    check_all_arrived(scope, choices, loaded);
    if (std::optional<Hold> names = register_names(site(), scope, choices, loaded.of_others)) {
      holds.push_back(std::move(*names));
    }
  }

  /// When a stub goes, glibc has its members search the scope of whichever was first opened by
  /// itself. One that never was gets only its direct imports, for its symbols and its handle alike.
  void release(std::size_t root, std::vector<Hold>& holds) override {
    const std::optional<os::Library> own = os::Library::find_loaded(site().path_of(root));
    std::vector<std::optional<os::Library>> members;
    const Closure closure(site().variant, {root});
    for (auto file = closure.files().begin(); !holds.empty() && file != closure.files().end();
         ++file) {
      members.push_back(os::Library::find_loaded(site().path_of(*file)));
    }
    // A root that stays keeps all its members, and its dlopen needs the stub's run path.
    if (own && !holds.empty() && needs_run_path(closure) && survey_.image_of(*own).stays_loaded()) {
      for (Hold& hold : holds) {
        if (hold.library) {
          hold.library->never_unload();
        }
      }
    }
    Linker::release(root, holds);
  }

  std::optional<Hold> front(std::size_t file, const Choices& choices,
                            const std::vector<std::string>& hidden,
                            const std::function<void(const std::string&)>& use) override {
    const Scope scope = survey_.scope_of(file, choices);
    os::Stub stub = stub_for(site().variant, scope);
    stub.functions = symbols_only_rivals_have(survey_, scope, choices);
    const std::size_t absent = stub.functions.size();
    stub.functions.insert(stub.functions.end(), hidden.begin(), hidden.end());
    Hold hold;
    hold.file = with_stub_file(site(), stub, [&](const std::string& path) {
      hold.library = os::Library::open(path);
      hold.library->stand_for(site().path_of(file));
      for (std::size_t index = 0; index < stub.functions.size(); ++index) {
        os::point_at(*hold.library, stub.functions[index],
                     index < absent ? nullptr : reinterpret_cast<void*>(idle_jni_hook));
      }
      if (use) {
        use(path);
      }
    });
    return hold;
  }

 private:
  /// glibc makes every thread's stack executable for the first library that asks, which wipes the
  /// JVM's guard pages. The JVM puts them back only if it loads such a library itself.
  void spare_stack_guards(const Scope& scope, const JniLoader& jni_loader,
                          std::vector<Hold>& holds) const {
    const auto asks = [](const Member& member) {
      return member.is_new && member.image->wants_executable_stack();
    };
    if (os::loader_is_glibc && std::any_of(scope.begin(), scope.end(), asks)) {
      os::Stub stub;
      stub.executable_stack = true;
      // If the system refuses, it refuses the real library next, whose name says more.
      os::Handle file =
          with_stub_file(site(), stub, [&](const std::string& path) { jni_loader("", path); });
      if (file.valid()) {
        holds.push_back({std::move(file), std::nullopt});
      }
    }
  }

  bool needs_run_path(const Closure& closure) {
    const std::vector<File>& files = site().variant.files;
    return std::any_of(files.begin(), files.end(),
                       [](const File& file) { return file.kind == FileKind::plugin; }) &&
           std::any_of(closure.files().begin(), closure.files().end(),
                       [&](std::size_t file) { return survey_.image_of(file).calls_dlopen(); });
  }

  /// A lone library is its own group, unless it may look for siblings along the stub's run path.
  [[nodiscard]] bool needs_no_stub(const Scope& scope, const Closure& closure,
                                   const Choices& choices) const {
    const std::vector<File>& files = site().variant.files;
    const auto is_library = [](const File& file) { return file.kind != FileKind::data; };
    return std::none_of(scope.begin() + 1, scope.end(),
                        [](const Member& member) { return member.is_new || member.file; }) &&
           !has_rivals_beside(closure, choices) && !site().variant.needs_groups &&
           std::count_if(files.begin(), files.end(), is_library) == 1;
  }

  /// The order for the stub. Where the packer has found a shortcut, this loads its first part.
  Scope arrange(const Scope& scope, const Closure& closure, const Choices& choices,
                std::vector<Hold>& holds) const {
    const Variant& variant = site().variant;
    const Shortcut& shortcut = variant.files[*scope.front().file].shortcut;
    // The host's graphics stack finds such a library by its SONAME, once that is loaded.
    std::vector<std::size_t> for_host;
    const auto can_serve_host = [&](const Member& member) {
      for_host.push_back(*member.file);
      return variant.files[*member.file].serves_host &&
             member.imported_as == std::vector{std::string(member.image->soname())} &&
             std::count(shortcut.alone.begin(), shortcut.alone.end(), *member.file) > 0;
    };
    // The packer's proof holds for the files that it packed, over libraries that go by name.
    const auto is_as_packed = [&](const Member& member) {
      return member.file ? (!member.imported_by_system || can_serve_host(member)) &&
                               (choices[*member.file].binding == Binding::ours ||
                                choices[*member.file].binding == Binding::shared)
                         : !member.listed.empty() && !contains(member.listed, "/");
    };
    if (shortcut.order.empty() || !os::loader_is_glibc || !is_bundle_directory(site().directory) ||
        !std::all_of(scope.begin(), scope.end(), is_as_packed)) {
      return in_start_up_order(scope, choices);
    }
    const Closure first(variant, for_host);
    std::vector<std::size_t> alone = shortcut.alone;
    std::stable_partition(alone.begin(), alone.end(),
                          [&](std::size_t file) { return first.contains(file); });
    for (const std::size_t file : alone) {
      if ((closure.contains(file) || first.contains(file)) && choices[file].uses_ours() &&
          !choices[file].settled) {
        holds.push_back(open_alone(file, closure.contains(file) ? closure : first));
      }
    }
    return in_quick_order(scope, variant, shortcut);
  }

  void open_group(const Scope& scope, const Closure& closure, bool beside_rivals,
                  std::vector<Hold>& holds) const {
    for (const Member& member : scope) {
      if (member.is_new) {
        site().settings.log.debug("loading " + printable(member.image->path()) + " in the group");
      }
    }
    os::Stub stub = stub_for(site().variant, scope);
    if (os::loader_is_glibc) {
      add_names_for_plugins(site().variant, scope, stub);
    }
    Hold hold;
    const auto open_stub = [&] {
      hold.file = with_stub_file(site(), stub, [&](const std::string& path) {
        try {
          hold.library = beside_rivals ? open_beside_rivals(path) : os::Library::open(path);
        } catch (const os::LoaderError& error) {
          throw blame(scope, closure, error.what());
        }
      });
    };
    if (scope.front().imported_as.empty()) {
      open_stub();
    } else {
      // In a cycle, the library that is asked for starts last. glibc walks back from the end of the
      // list, and starts last the member of a cycle that it meets first.
      os::Stub tail;
      tail.imports = {stub.imports.front()};
      with_stub_file(site(), tail, [&](const std::string& path) {
        stub.imports.push_back(path);
        open_stub();
      });
    }
    holds.push_back(std::move(hold));
    // Before any member is opened by itself, so that the root's scope is the one that they keep.
    holds.push_back({{}, os::Library::find_loaded(stub.imports.front())});
  }

  /// Only the stub's scope puts ours first, and a call that is bound later might search another.
  static os::Library open_beside_rivals(const std::string& path) {
    try {
      return os::Library::open_bound(path);
    } catch (const os::LoaderError&) {  // a function that nothing defines, and that is never called
      os::Library::open(path).never_unload();
      return os::Library::open(path);
    }
  }

  /// The error for the member that the loader's complaint names first.
  static Error blame(const Scope& scope, const Closure& closure, const std::string& complaint) {
    const auto place = [&](const Member& member) {
      const std::string name(os::file_name(member.file ? member.listed : member.image->path()));
      const std::size_t named =
          std::min({complaint.find('/' + name + ':'), complaint.find('/' + name + ')'),
                    complaint.find(' ' + name + ':')});
      return member.is_new ? named : std::string::npos;
    };
    const Member& member =
        *std::min_element(scope.begin(), scope.end(),
                          [&](const auto& a, const auto& b) { return place(a) < place(b); });
    const std::string path = member.file ? member.listed : member.image->path();
    const std::string name(os::file_name(path));
    const std::string chain =
        member.file && closure.contains(*member.file)
            ? closure.chain_to(*member.file)
            : closure.chain_to(*scope.front().file) + " -> " + printable(name);
    return explain_refusal(name, path, chain, complaint);
  }

  static void open_system_libraries(const Scope& scope, std::vector<Hold>& holds) {
    for (auto member = scope.rbegin(); member != scope.rend(); ++member) {
      if (member->is_new && !member->file && !member->listed.empty()) {
        holds.push_back({{}, os::Library::open(member->listed)});
      }
    }
  }

  /// Even an absolute path can be redirected, by LD_AUDIT. On musl, LD_LIBRARY_PATH comes first.
  /// And another copy of the runtime may have raced us to a name.
  void check_all_arrived(const Scope& scope, const Choices& choices,
                         const LoadedNames& loaded) const {
    for (const Member& member : scope) {
      if (!is_new_and_bundled(member)) {
        continue;
      }
      const Choosing& choice = choices[*member.file];
      std::optional<os::Library> library;
      if (choice.binding == Binding::ours && !choice.import.empty() &&
          (choice.import != member.image->soname() || loaded.of_others.contains(choice.import))) {
        library = os::Library::find_loaded(choice.import);
      } else if (!loaded.own_paths.contains(member.listed)) {
        library = os::Library::find_loaded(member.listed);
      }
      if (library) {
        check_not_redirected(site(), *member.file, *library);
      }
    }
  }

  Survey survey_;
};

}  // namespace

std::unique_ptr<Linker> Linker::make(const Site& site) {
  return std::make_unique<GroupLinker>(site);
}

}  // namespace nb
