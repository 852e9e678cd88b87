// Loads ELF libraries so that they bind as the installed files would, whatever the host has loaded.
//
// The loader resolves a library's symbol by searching the global scope, and then, breadth first,
// all the libraries of the dlopen that loaded it. One dlopen for each library would therefore bind
// differently from one dlopen for the top one. So we write a stub, a library with no code whose
// DT_NEEDED entries list the whole group, and open that. On glibc, RTLD_DEEPBIND then puts the
// group ahead of the global scope. docs/internals/loading.md has the whole design.
#include <dlfcn.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "load/diagnosis.hpp"
#include "load/elf/host_symbols.hpp"
#include "load/elf/steps.hpp"
#include "os/linux/global_scope.hpp"

namespace nb {
namespace {

/// A JNI_OnLoad or JNI_OnUnload that does nothing. It returns JNI_VERSION_1_6.
int empty_jni_hook(void* /*vm*/, void* /*reserved*/) { return 0x10006; }

/// Removes from `imports` each private name that no loaded library has. This saves time, because
/// asking glibc whether such a name is loaded makes it search every library folder.
void drop_unused_private_names(const LoadContext& context, std::vector<Need>& imports) {
  std::set<std::string, std::less<>> unused;
  for (const Need& need : imports) {
    if (is_private_name(need.import) && context.copies[need.file].is_absent()) {
      unused.insert(need.import);
    }
  }
  if (!unused.empty()) {
    os::ElfImage::for_each_loaded(
        [&](const os::ElfImage& image) {
          if (const auto used = unused.find(image.soname()); used != unused.end()) {
            unused.erase(used);
          }
        },
        std::not_fn(os::is_stub_path));
  }
  std::erase_if(imports, [&](const Need& need) { return unused.contains(need.import); });
}

/// Loads one root and its dependencies through a stub. run() lists the steps.
class GroupLoad {
 public:
  GroupLoad(LoadContext& context, const LoadRequest& request, Group& group)
      : context_(context),
        request_(request),
        group_(group),
        scope_(scope_of(context, request.root, request.is_own_dlopen)),
        closure_(context.variant, roots()) {}

  void run() {
    choose_copies(context_, closure_, imports_to_check(), bool(request_.jni_loader));
    use_shared_copies(context_, scope_);
    mark_as_loading(context_, closure_.files(), group_);
    // No stub is needed if every bundled member is loaded already, or is shared.
    if (std::none_of(scope_.begin(), scope_.end(), std::mem_fn(&Member::is_new_and_bundled))) {
      redirect_dlopen();
      return;
    }
    preserve_jvm_stack_guards();
    load_system_libraries(context_, scope_, group_.handles);
    const HostSymbols host = find_host_symbols(context_, scope_);
    refuse_symbol_conflicts(host);
    start_order_ = apply_search_order(context_, scope_);
    open_members(host);
    // Once the stub is closed, glibc gives each member the scope of the first one that had a dlopen
    // of its own. The root goes first, since only its scope has every member. See release_group().
    group_.handles.push_back({{}, os::Library::find_loaded(scope_.front().listed)});
    check_right_files_loaded();
  }

 private:
  /// Returns the root, and the bundled members that the manifest may not list as its dependencies:
  /// those that system libraries import, and all of them if the files are in an override folder.
  [[nodiscard]] std::vector<std::size_t> roots() const {
    std::vector<std::size_t> files{request_.root};
    for (const Member& member : scope_) {
      if (member.file && (member.imported_by_system || context_.file_store.overridden())) {
        files.push_back(*member.file);
      }
    }
    return files;
  }

  /// Returns the imports that an already loaded library could satisfy in place of a member.
  [[nodiscard]] std::vector<Need> imports_to_check() const {
    std::vector<Need> imports = context_.file_store.overridden()
                                    ? std::vector<Need>()
                                    : imports_resolved_by_name(context_, request_.root);
    for (const Member& member : scope_) {
      for (const std::string& name : member.imported_as) {
        imports.push_back({name, *member.file});
      }
    }
    drop_unused_private_names(context_, imports);
    return imports;
  }

  /// glibc makes every thread's stack executable for the first library that asks for that, which
  /// removes the JVM's guard pages. The JVM restores them only after a library that it loads
  /// itself. So the JVM is first given an empty stub that asks for an executable stack.
  void preserve_jvm_stack_guards() {
    const auto asks = [](const Member& member) {
      return member.is_new && member.library->wants_executable_stack();
    };
    if (request_.jni_loader && os::loader_is_glibc &&
        std::any_of(scope_.begin(), scope_.end(), asks)) {
      StubFile file(context_, {.executable_stack = true});
      // If the system refuses the stub, it refuses the real library next, with a clearer message.
      request_.jni_loader(file.path());
      if (LibraryHandle handle = file.into_handle(std::nullopt); handle.file.valid()) {
        group_.handles.push_back(std::move(handle));
      }
    }
  }

  /// Throws NB_CLASH if a host's definition would override a bundled one, where that is forbidden.
  void refuse_symbol_conflicts(const HostSymbols& host) const {
    if (context_.settings.refuse_system_copies) {
      refuse_if_used(context_, scope_, host.overrides,
                     "the program and LD_PRELOAD come first, and the options refuse that",
                     "stop exporting it there, or link the bundled library with -Bsymbolic");
    }
    if (os::deep_binding_flag() == 0) {
      refuse_if_used(context_, scope_, host.conflicts,
                     os::loader_is_glibc ? "under a sanitizer the global scope always comes first"
                                         : "on musl the global scope always comes first",
                     "leave the library to the host with nbpack build --system, or keep the "
                     "host's out of the global scope");
    }
  }

  void open_members(const HostSymbols& host) {
    for (const Member& member : scope_) {
      if (member.is_new) {
        request_.log.debug("loading " + printable(member.library->path()));
      }
    }
    try {
      open_through_stub(host);
    } catch (const Error& error) {
      if (error.code() != NB_NO_ROOT) {
        throw;
      }
      open_without_stub(host, error);
    }
  }

  void open_through_stub(const HostSymbols& host) {
    if (!os::loader_is_glibc) {
      list_by_private_names(context_, !request_.is_own_dlopen, scope_);
    }
    os::Stub stub = stub_for(context_.variant, scope_);
    put_host_first(context_, host, stub, group_.handles);
    std::vector<StubFile> helpers;
    for (const os::Stub& helper : start_up_stubs()) {
      stub.imports.insert(os::loader_is_glibc ? stub.imports.end() : stub.imports.begin(),
                          helpers.emplace_back(context_, helper).path());
    }
    // The loader is about to map the same files, and peak memory would count both mappings.
    for (const Member& member : scope_) {
      member.library->release_pages();
    }
    StubFile file(context_, stub);
    const GroupLoad* outer = std::exchange(starting_, this);
    try {
      group_.handles.push_back(file.into_handle(open(file.path(), os::deep_binding_flag())));
    } catch (...) {
      starting_ = outer;
      throw;
    }
    starting_ = outer;
  }

  /// Returns extra stubs that must be initialised before any member. glibc runs constructors from
  /// the end of a stub's list, each library's after those of its imports. musl starts at the front.
  [[nodiscard]] std::vector<os::Stub> start_up_stubs() const {
    std::vector<os::Stub> stubs;
    if (os::Stub order{start_first()}; !order.imports.empty() && os::loader_is_glibc) {
      stubs.push_back(std::move(order));
    }
    // A member's constructor may call dlopen, so this stub's constructor redirects those calls.
    const auto calls_dlopen = [&](const Member& member) {
      return member.file && context_.copies[*member.file].state == Copy::State::loading &&
             member.library->calls_dlopen();
    };
    if (context_.variant.files.size() > 1 &&
        std::any_of(scope_.begin(), scope_.end(), calls_dlopen)) {
      stubs.emplace_back().on_start = [] { starting_->redirect_dlopen(); };
    }
    return stubs;
  }

  /// Returns the imports for an extra stub that makes glibc run constructors in their usual order.
  [[nodiscard]] std::vector<std::string> start_first() const {
    std::vector<std::string> imports;
    // When two copies of a library are loaded, glibc treats the other copy as the importers'
    // dependency, so it would not know to initialise ours before them.
    for (const std::size_t file : group_.files) {
      if (context_.copies[file].runs_beside_other() && file != request_.root) {
        imports.push_back(context_.path_of(file));
      }
    }
    // In a cycle, the member that glibc meets first starts last, and that must be the root.
    if (!scope_.front().imported_as.empty()) {
      imports.push_back(scope_.front().listed);
    }
    imports.insert(imports.end(), start_order_.begin(), start_order_.end());
    return imports;
  }

  /// The last resort, when a stub cannot be written anywhere. The libraries must find one another
  /// by their own run paths, and the global scope is searched first. Bundles before format 3 have
  /// no such run paths, so their libraries are opened one by one, unless `needs_groups` is set.
  void open_without_stub(const HostSymbols& host, const Error& no_place) {
    if (context_.variant.needs_groups || context_.any_runs_beside_other(closure_)) {
      throw no_place;
    }
    refuse_if_used(context_, scope_, host.conflicts, indented(no_place.what()),
                   "set NATIVEBUNDLE_TMPDIR");
    for (const std::size_t file : group_.files) {
      if (!context_.copies[file].is_shared && (context_.format < 3 || file == request_.root)) {
        try {
          group_.handles.push_back({{}, open(context_.path_of(file), 0)});
        } catch (const Error& error) {
          throw Error(NB_NO_ROOT, no_place.what() + detail("without it", indented(error.what())));
        }
      }
    }
    for (const std::size_t file : group_.files) {
      if (!context_.copies[file].is_shared && !os::Library::find_loaded(context_.path_of(file))) {
        throw no_place;
      }
    }
    redirect_dlopen();
  }

  void redirect_dlopen() const { redirect_own_dlopen(context_, group_.files); }

  [[nodiscard]] os::Library open(const std::string& path, int flags) const {
    // Without RTLD_DEEPBIND, a library that the host makes global later would take over the calls
    // that are still unbound, so we bind them all at once. musl always does.
    if (os::loader_is_glibc && flags == 0) {
      try {
        return os::Library::open_with(path, RTLD_NOW);
      } catch (const os::LoaderError&) {
        // That also fails for a missing function that is never called, which lazy binding allows.
      }
    }
    try {
      return os::Library::open_with(path, flags | (request_.bind_now ? RTLD_NOW : RTLD_LAZY));
    } catch (const os::LoaderError& error) {
      throw explain_failure(error.what());
    }
  }

  /// Turns the loader's message into a full error, which blames the first new member that it names.
  [[nodiscard]] Error explain_failure(const std::string& complaint) const {
    const auto path_of = [&](const Member& member) {
      return member.file ? context_.path_of(*member.file) : member.library->path();
    };
    const auto place = [&](const Member& member) {
      const std::string name(os::file_name(member.file ? member.listed : member.library->path()));
      const std::size_t named =
          std::min({complaint.find('/' + name + ':'), complaint.find('/' + name + ')'),
                    complaint.find(' ' + name + ':')});
      return member.is_new ? named : std::string::npos;
    };
    const Member& member =
        *std::min_element(scope_.begin(), scope_.end(),
                          [&](const auto& a, const auto& b) { return place(a) < place(b); });
    const std::string name(os::file_name(path_of(member)));
    const std::string chain = member.file && closure_.contains(*member.file)
                                  ? closure_.chain_to(*member.file)
                                  : closure_.chain_to(request_.root) + " -> " + printable(name);
    return explain_load_failure(name, path_of(member), chain, complaint);
  }

  /// Throws NB_CLASH if the loader used a different file from the one that we listed. LD_AUDIT can
  /// redirect even an absolute path, musl searches LD_LIBRARY_PATH first, and another copy of the
  /// runtime may have loaded a library of the same public name at the same time.
  void check_right_files_loaded() const {
    std::set<std::string_view> unseen_paths;
    std::map<std::string_view, std::size_t> public_names;  // counts the libraries with each name
    for (const Member& member : scope_) {
      if (member.is_new_and_bundled()) {
        unseen_paths.insert(member.listed);
        for (const std::string& name : member.imported_as) {
          if (!is_private_name(name) && !context_.copies[*member.file].other) {
            public_names.emplace(name, 0);
          }
        }
      }
    }
    os::ElfImage::for_each_loaded(
        [&](const os::ElfImage& image) {
          if (const auto name = public_names.find(image.soname()); name != public_names.end()) {
            ++name->second;
          }
        },
        [&](std::string_view path) {
          unseen_paths.erase(path);
          return !public_names.empty();
        });
    // Asking the loader is slow, so it is asked only about names that the scan did not confirm.
    for (const Member& member : scope_) {
      std::vector<std::string> in_doubt = member.imported_as;
      std::erase_if(in_doubt, [&](const std::string& name) {
        const auto found = public_names.find(name);
        return !member.is_new || found == public_names.end() ||
               (found->second == 1 && name == member.library->soname());
      });
      if (unseen_paths.contains(member.listed)) {
        in_doubt.push_back(member.listed);
      }
      for (const std::string& name : in_doubt) {
        if (const std::optional<os::Library> library = os::Library::find_loaded(name)) {
          check_not_redirected(context_, *member.file, *library);
        }
      }
    }
  }

  /// The load whose stub this thread is opening. A stub's constructor has no other way to find it.
  static inline thread_local const GroupLoad* starting_ = nullptr;

  LoadContext& context_;
  const LoadRequest& request_;
  Group& group_;
  Scope scope_;
  const Closure closure_;
  std::vector<std::string> start_order_;
};

/// Whether a library outside the group imports one that the group has loaded.
bool is_used_by_others(const LoadContext& context, const Scope& scope, const Group& group) {
  std::set<std::string> paths;
  std::set<std::string_view> names;
  for (const Member& member : scope) {
    if (member.file && std::count(group.files.begin(), group.files.end(), *member.file) > 0) {
      paths.insert(context.path_of(*member.file));
      names.insert(member.library->soname());
    }
  }
  names.erase("");
  if (names.empty()) {
    return false;
  }
  bool is_used = false;
  os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
    for (const std::string_view import : image.imports()) {
      is_used = is_used || (names.contains(import) && !paths.contains(image.path()));
    }
  });
  return is_used;
}

}  // namespace

void open_group(LoadContext& context, const LoadRequest& request, Group& group) {
  if (!open_directly(context, request, group)) {
    GroupLoad(context, request, group).run();
  }
}

/// A member outlives its stub if something else uses it. glibc then resolves its remaining lazy
/// calls in the global scope first, and next in the scope of the first member that had a dlopen of
/// its own. A member that never had one would search only its direct imports, and would bypass the
/// host's allocator. So we dlopen every member before we close the stub. If another library imports
/// a member, and the host would override one of the bundle's symbols, we never close the stub.
void release_group(const LoadContext& context, Group& group) {
  std::vector<std::optional<os::Library>> members;
  if (!group.handles.empty()) {
    members.push_back(os::Library::find_loaded(context.path_of(group.root)));
    const Closure closure(context.variant, {group.root});
    for (const std::size_t file : closure.files()) {
      members.push_back(os::Library::find_loaded(context.path_of(file)));
    }
  }
  const Scope scope = group.files.size() > 1 ? scope_of(context, group.root) : Scope();
  const bool must_stay = is_used_by_others(context, scope, group) &&
                         !find_host_symbols(context, scope).conflicts.empty();
  for (; !group.handles.empty(); group.handles.pop_back()) {
    if (must_stay && group.handles.back().library) {
      group.handles.back().library->never_unload();
    }
  }
}

std::optional<LibraryHandle> open_proxy(const LoadContext& context, std::size_t file,
                                        const std::vector<std::string>& hidden,
                                        const JniLoader& use) {
  os::Stub stub = stub_for(context.variant, scope_of(context, file));
  for (const std::string& name : hidden) {
    stub.symbols.emplace(name, reinterpret_cast<void*>(empty_jni_hook));
  }
  try {
    LibraryHandle handle = open_stub(context, stub, use);
    handle.library->set_reported_path(context.path_of(file));
    return handle;
  } catch (const Error& error) {
    if (error.code() != NB_NO_ROOT || !hidden.empty()) {
      throw;
    }
    return std::nullopt;
  }
}

}  // namespace nb
