#include "load/loader.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "load/weigh.hpp"

namespace nb {

Loader::Group::~Group() {
  while (!holds.empty()) {
    holds.pop_back();
  }
}

Loader::Loader(Site site)
    : site_(std::move(site)),
      choices_(site_.variant.files.size()),
      jvm_(site_),
      handles_(choices_.size()) {}

Loader::~Loader() {
  handles_.clear();
  while (!groups_.empty()) {
    groups_.pop_back();
  }
}

void Loader::load(const std::vector<std::size_t>& roots, const JniLoader& jni_loader) {
  load(roots, jni_loader, std::nullopt);
}

void Loader::load(const std::vector<std::size_t>& roots, const JniLoader& jni_loader,
                  std::optional<std::size_t> owner) {
  const Closure closure(site_.variant, roots);
  if (const auto problem = site_.system.provide(closure)) {
    throw Error(NB_LOAD_FAILED, *problem);
  }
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
      load_early(file, roots.front());
    }
    return independent || owner;
  });
  for (const std::size_t root : roots) {
    open(root, owner.value_or(root), choices, *linker, jni_loader);
  }
  for (const std::size_t file : early) {
    load_early(file, roots.front());
  }
}

/// Nobody has asked for it yet, so a failure is only a warning.
void Loader::load_early(std::size_t file, std::size_t owner) {
  const std::string name = printable(site_.variant.files[file].name);
  site_.settings.log.info("loading " + name + " now, since LD_LIBRARY_PATH has one too");
  try {
    load({file}, {}, owner);
  } catch (const Error& error) {
    site_.settings.log.warn("a dlopen of " + name +
                            " would get the one on LD_LIBRARY_PATH, since " + error.what());
  }
}

void Loader::open(std::size_t root, std::size_t owner, Choices& choices, Linker& linker,
                  const JniLoader& jni_loader) {
  const Closure closure(site_.variant, {root});
  // Two class loaders can meet in a cache. The one that is refused must not keep the other's
  // library.
  const bool ran_elsewhere =
      jni_loader && !is_loaded(root) && os::Library::find_loaded(site_.path_of(root));
  const auto group = groups_.emplace(groups_.end(), owner);
  const auto settle = [&] {
    for (const std::size_t file : closure.files()) {
      choices[file].settled = true;
      choices_[file] = choices[file];
      const std::string folder = choices[file].binding == Binding::shared
                                     ? os::parent(choices[file].loaded_rival->path())
                                     : "";
      if (is_bundle_directory(folder) && !shared_directories_.contains(folder)) {
        shared_directories_.emplace(folder, Directory::use(folder));
      }
    }
  };
  try {
    linker.open(root, choices, jni_loader, group->holds);
    if (!ran_elsewhere) {
      settle();
    }
    if (jni_loader) {
      jvm_.give(closure, choices, linker, jni_loader, group->holds);
    }
    settle();
  } catch (const Error&) {
    if (group->holds.empty() || ran_elsewhere) {
      groups_.erase(group);
    }
    throw;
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
      group = groups_.erase(group);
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
