#include "load/jvm.hpp"

#include <array>

#include "load/diagnosis.hpp"

namespace nb {
namespace {

constexpr std::array hook_names{"JNI_OnLoad", "JNI_OnUnload"};

std::vector<void*> hooks_in(const os::Library& library) {
  return {library.symbol(hook_names[0]), library.symbol(hook_names[1])};
}

}  // namespace

void JvmHandover::give(const Closure& closure, const Choices& choices, Linker& linker,
                       const JniLoader& jni_loader, std::vector<Hold>& holds) {
  std::vector<std::size_t> files;
  std::vector<Hooks> hooks;
  for (const std::size_t file : closure.files()) {
    if (const auto& rival = choices[file].loaded_rival; rival && site_.variant.files[file].jni) {
      const Hooks theirs = hooks_in(*rival);
      known_hooks_.insert(theirs.begin(), theirs.end());
    }
    if (site_.variant.files[file].jni && !given_[file]) {
      files.push_back(file);
      hooks.push_back(hooks_of(file, choices, linker));
    }
  }
  for (std::size_t turn = 0, first_waiting = 0; turn < files.size(); ++turn) {
    const std::size_t file = files[turn];
    if (turn + 1 < files.size() &&
        is_served_by(file, hooks[turn], files[turn + 1], hooks[turn + 1], choices)) {
      continue;
    }
    std::vector<std::string> hidden;
    for (std::size_t hook = 0; hook < hook_names.size(); ++hook) {
      if (hooks[turn][hook] != nullptr && known_hooks_.contains(hooks[turn][hook])) {
        hidden.emplace_back(hook_names.at(hook));
      }
    }
    const std::set<void*> known_before = known_hooks_;
    const auto load = [&](const std::string& path) {
      if (const std::optional<std::string> complaint = jni_loader(path)) {
        // A load from inside the JNI_OnLoad that has failed seemed to succeed.
        for (std::size_t waiting = first_waiting; waiting < files.size(); ++waiting) {
          given_[files[waiting]] = false;
          refused_[files[waiting]] = true;
        }
        known_hooks_ = known_before;
        throw explain_refusal(site_.variant.files[file].name, site_.path_of(file),
                              closure.chain_to(file), *complaint);
      }
    };
    std::optional<Hold> front;
    if (choices[file].uses_ours() && !given_[file] &&
        (!hidden.empty() || needs_front(file, choices))) {
      front = linker.front(file, choices, hidden, load);
    }
    if (front) {
      holds.push_back(std::move(*front));
    } else if (!given_[file]) {  // an earlier JNI_OnLoad may have asked for it
      load(site_.path_of(file));
    }
    known_hooks_.insert(hooks[turn].begin(), hooks[turn].end());
    while (first_waiting <= turn) {
      refused_[files[first_waiting]] = false;
      given_[files[first_waiting++]] = true;
    }
  }
}

JvmHandover::Hooks JvmHandover::hooks_of(std::size_t file, const Choices& choices,
                                         Linker& linker) const {
  // A library that stands in for it belongs to someone else, so the JVM gets ours, not yet loaded.
  if (!choices[file].uses_ours()) {
    return Hooks(hook_names.size());
  }
  const std::optional<Hold> front =
      needs_front(file, choices) ? linker.front(file, choices, {}, {}) : std::nullopt;
  return front ? hooks_in(*front->library) : hooks_in(os::Library::open(site_.path_of(file)));
}

/// Whether the JVM, looking through this library, could reach the JNI functions of a rival.
bool JvmHandover::needs_front(std::size_t file, const Choices& choices) const {
  const Closure closure(site_.variant, {file});
  for (const std::size_t needed : closure.files()) {
    const Choosing& choice = choices[needed];
    if (needed != file && choice.binding == Binding::ours_beside_rival &&
        (site_.variant.files[needed].jni || hooks_in(*choice.loaded_rival) != Hooks(2))) {
      return true;
    }
  }
  return false;
}

/// Then the JVM needs only the importer, as it does when both are installed.
bool JvmHandover::is_served_by(std::size_t file, const Hooks& hooks, std::size_t importer,
                               const Hooks& importers_hooks, const Choices& choices) const {
  return hooks == importers_hooks && hooks != Hooks(hook_names.size()) &&
         Closure(site_.variant, {importer}).contains(file) && !needs_front(importer, choices);
}

}  // namespace nb
