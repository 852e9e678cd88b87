#include "load/loader.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "load/global.hpp"
#include "load/weigh.hpp"
#include "os/host.hpp"

namespace nb {

namespace {

/// Two loads that decided at once would both find a name free. The wait is bounded, since the
/// holder may need the OS loader's own lock, which this thread has if it is in a library's start-up
/// code. A race that gets through is found after the load.
std::unique_lock<std::recursive_timed_mutex> wait_for_turn() {
  struct Turn {
    int process = os::process_id();
    std::recursive_timed_mutex mutex;
    Turn* parents = nullptr;  ///< For leak checkers.
  };
  // Never destroyed, since a load may come during exit. A forked child makes its own, since the
  // holder of its parent's may not have come along.
  static std::atomic<Turn*> current{nullptr};
  Turn* turn = current;
  if (turn == nullptr || turn->process != os::process_id()) {
    auto own = std::make_unique<Turn>();
    own->parents = turn;
    if (current.compare_exchange_strong(turn, own.get())) {
      turn = own.release();
    }
  }
  return {turn->mutex, std::chrono::system_clock::now() + std::chrono::seconds(2)};
}

/// A system library may import a file that is on demand, and that file may lead to another.
void demand_for_system(const Site& site, const std::vector<std::size_t>& roots,
                       const Choices& choices) {
  const std::vector<File>& files = site.variant.files;
  std::set<std::size_t> demanded;
  bool has_more = true;
  while (std::exchange(has_more, false) && site.placement.has_waiting()) {
    const std::unique_ptr<Linker> linker = Linker::make(site);  // It remembers what was absent.
    for (const std::size_t root : roots) {
      for (const Need& need : linker->imported_by_system(root, choices)) {
        if (files[need.file].on_demand && demanded.insert(need.file).second) {
          site.placement.demand(files_in(site.variant, Closure(site.variant, {need.file})),
                                NB_LOAD_FAILED);
          has_more = true;
        }
      }
    }
  }
}

}  // namespace

Loader::Loader(Site site)
    : site_(std::move(site)),
      choices_(site_.variant.files.size()),
      jvm_(site_),
      handles_(choices_.size()) {}

Loader::~Loader() {
  handles_.clear();
  try {
    while (!groups_.empty()) {
      drop(std::prev(groups_.end()));
    }
  } catch (const std::exception&) {  // With no memory left, the holds just go.
  }
}

void Loader::load(const std::vector<std::size_t>& roots, const JniLoader& jni_loader) {
  load(with_globals_first(site_, roots, choices_), jni_loader, std::nullopt);
}

void Loader::load(const std::vector<std::size_t>& roots, const JniLoader& jni_loader,
                  std::optional<std::size_t> owner) {
  const Closure closure(site_.variant, roots);
  // The roots may be more than was asked for: global libraries, or plug-ins that are loaded early.
  site_.placement.demand(files_in(site_.variant, closure), NB_LOAD_FAILED);
  auto turn = wait_for_turn();
  if (const auto problem = site_.system.provide(closure)) {
    throw Error(NB_LOAD_FAILED, *problem);
  }
  demand_for_system(site_, roots, choices_);
  const std::unique_ptr<Linker> linker = Linker::make(site_);
  Choices choices = choices_;
  const std::vector<std::size_t> files = weigh(site_, roots, bool(jni_loader), *linker, choices);
  std::vector<std::size_t> early = linker->review(files, choices);
  // Start-up code may open them, so they come first, unless that would bring in our libraries too.
  std::erase_if(early, [&](std::size_t file) {
    const std::vector<std::size_t> needed = Closure(site_.variant, {file}).files();
    const bool independent = std::none_of(needed.begin(), needed.end(), [&](std::size_t each) {
      return closure.contains(each) && !is_loaded(each);
    });
    if (independent && !owner) {
      load_early(file, roots.front(), jni_loader);
    }
    return independent || owner;
  });
  for (const std::size_t root : roots) {
    const auto group = groups_.insert(groups_.end(), {root, owner.value_or(root), {}});
    // Two class loaders can meet in a cache. The one that is refused must not keep the other's
    // library.
    const bool ran_elsewhere =
        jni_loader && !choices_[root].settled && os::Library::find_loaded(site_.path_of(root));
    const Choices before = ran_elsewhere ? choices_ : Choices();
    try {
      open(*group, choices, *linker, jni_loader, turn);
    } catch (const Error&) {
      if (group->holds.empty() || ran_elsewhere) {
        drop(group);
      }
      if (ran_elsewhere) {
        choices_ = before;
      }
      throw;
    }
    if (group->holds.empty()) {
      groups_.erase(group);
    }
  }
  for (const std::size_t file : early) {
    load_early(file, roots.front(), jni_loader);
  }
}

/// Nobody has asked for it yet, so a failure is only a warning.
void Loader::load_early(std::size_t file, std::size_t owner, const JniLoader& jni_loader) {
  const std::string name = printable(site_.variant.files[file].name);
  site_.settings.log.info("loading " + name + " now, since LD_LIBRARY_PATH has one too");
  try {
    load({file}, jni_loader, owner);
  } catch (const Error& error) {
    site_.settings.log.warn("a dlopen of " + name +
                            " would get the one on LD_LIBRARY_PATH, since " + error.what());
  }
}

void Loader::open(Group& group, Choices& choices, Linker& linker, const JniLoader& jni_loader,
                  std::unique_lock<std::recursive_timed_mutex>& turn) {
  const Closure closure(site_.variant, {group.root});
  linker.open(group.root, choices, jni_loader, group.holds);
  for (const std::size_t file : closure.files()) {
    if (site_.variant.files[file].global && !choices[file].settled) {
      group.holds.push_back(make_global(site_, file, choices[file]));
    }
  }
  settle(closure, choices);
  if (jni_loader && group.root == group.owner) {
    turn = {};  // JNI_OnLoad runs Java code, which may wait for any other thread
    jvm_.give(closure, choices, linker, jni_loader, group.holds);
  }
}

void Loader::settle(const Closure& closure, Choices& choices) {
  for (const std::size_t file : closure.files()) {
    choices[file].settled = true;
    choices_[file] = choices[file];
    const std::string folder = choices[file].binding == Binding::shared
                                   ? bundle_directory_of(choices[file].loaded_rival->path())
                                   : "";
    if (!folder.empty() && folder != site_.directory && !shared_directories_.contains(folder)) {
      shared_directories_.emplace(folder, Directory::use(folder));
    }
  }
}

std::list<Loader::Group>::iterator Loader::drop(std::list<Group>::iterator group) {
  Linker::make(site_)->release(group->root, group->holds);
  return groups_.erase(group);
}

void Loader::show_to_jvm(std::size_t file, const JniLoader& jni_loader) {
  std::vector<Hold> holds;
  jvm_.show(file, choices_, *Linker::make(site_), jni_loader, holds);
  if (!holds.empty()) {
    groups_.push_back({file, file, std::move(holds)});
  }
}

void Loader::carry_on_from(const Loader& earlier) {
  if (earlier.site_.variant != site_.variant) {
    return;
  }
  const Closure closure(site_.variant, jvm_.carry_on_from(earlier.jvm_));
  for (const std::size_t file : closure.files()) {
    Choosing& choice = choices_[file] = earlier.choices_[file];
    if (choice.uses_ours()) {
      choice.import = earlier.site_.path_of(file);
      choice.rival = Rival::same_content;
      choice.loaded_rival = std::make_shared<os::Library>(os::Library::open(choice.import));
      choice.binding = Binding::shared;
    }
  }
}

void Loader::keep_only(const Closure& closure) {
  for (std::size_t file = choices_.size(); file-- > 0;) {
    if (!closure.contains(file)) {
      handles_[file] = {};
    } else if (is_loaded(file)) {
      library(file);  // the group that holds it may go
    }
  }
  for (auto group = groups_.end(); group != groups_.begin();) {
    --group;
    if (!closure.contains(group->owner)) {
      group = drop(group);
    }
  }
  for (std::size_t file = choices_.size(); file-- > 0;) {
    if (!closure.contains(file)) {
      choices_[file] = {};
    }
  }
}

const os::Library& Loader::library(std::size_t file) {
  const Choosing& choice = choices_[file];
  Hold& handle = handles_[file];
  if (handle.library) {
    return *handle.library;
  }
  if (choice.uses_ours() && has_rivals_beside(Closure(site_.variant, {file}), choices_)) {
    handle = Linker::make(site_)->front(file, choices_, {}, {}).value();
  } else if (!choice.import.empty()) {
    handle.library = os::Library::find_loaded(choice.import);
  }
  if (!handle.library) {
    handle.library = os::Library::open(site_.path_of(file));
  }
  return *handle.library;
}

}  // namespace nb
