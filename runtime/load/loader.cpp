#include "load/loader.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "load/clash.hpp"
#include "load/diagnosis.hpp"
#include "os/file.hpp"

namespace nb {

Loader::Loader(const Variant& variant, std::string directory, const Settings& settings)
    : variant_(variant),
      directory_(std::move(directory)),
      settings_(settings),
      slots_(variant.files.size()) {}

Loader::~Loader() {
  while (!slots_.empty()) {
    slots_.pop_back();
  }
}

void Loader::load(const Closure& closure, const JniLoader& jni_loader) {
  StandIns stand_ins = find_stand_ins(closure);
  for (const std::size_t file : closure.files()) {
    if (is_loaded(file)) {
      continue;
    }
    // Each class loader needs a JNI library of its own, even if another has the same bytes.
    const auto stand_in = stand_ins.find(file);
    if (stand_in != stand_ins.end() && !(jni_loader && variant_.files[file].jni)) {
      slots_[file].library = std::move(stand_in->second);
    } else {
      load_file(file, closure, jni_loader);
    }
  }
  // Another runtime in this process may have raced us, or a search path may have beaten $ORIGIN.
  find_stand_ins(closure);
}

void Loader::keep_only(const Closure& closure) {
  for (std::size_t file = slots_.size(); file-- > 0;) {
    if (!closure.contains(file)) {
      slots_[file].library.reset();
    }
  }
}

bool Loader::is_loaded(std::size_t file) const {
  return slots_[file].library || slots_[file].loaded_by_jvm;
}

bool Loader::has_loaded_anything() const {
  return std::any_of(slots_.begin(), slots_.end(),
                     [](const Slot& slot) { return slot.library || slot.loaded_by_jvm; });
}

const os::Library& Loader::library(std::size_t file) const { return slots_[file].library.value(); }

Loader::StandIns Loader::find_stand_ins(const Closure& closure) {
  StandIns stand_ins;
  std::set<std::string_view> asked;
  for (const std::size_t importer : closure.files()) {
    for (const Need& need : variant_.files[importer].needs) {
      // dyld resolves @loader_path by path, so no other copy can get in the way.
      if (need.import.starts_with("@loader_path/") || !asked.insert(need.import).second) {
        continue;
      }
      std::optional<os::Library> loaded = os::Library::find_loaded(need.import);
      const std::optional<os::Library>& own = slots_[need.file].library;
      if (!loaded || os::parent(loaded->path()) == directory_ ||
          os::same_file(loaded->path(), path_of(need.file))) {
        continue;
      }
      if (!own || own->native_handle() != loaded->native_handle()) {
        accept_or_refuse(*loaded, need,
                         closure.chain_to(importer) + " -> " + printable(need.import));
      }
      stand_ins.emplace(need.file, std::move(*loaded));
    }
  }
  return stand_ins;
}

void Loader::accept_or_refuse(const os::Library& loaded, const Need& need,
                              const std::string& chain) {
  const std::string path = loaded.path();
  if (accepted_.contains(path)) {
    return;
  }
  const std::string own_path = path_of(need.file);
  const Rival rival = judge_rival(loaded, variant_.files[need.file], own_path);
  if (rival == Rival::same_content) {
    settings_.log.info("sharing " + printable(path) + ", which is the same as the bundled copy");
    const std::string folder = os::parent(path);
    if (is_bundle_directory(folder) && !shared_directories_.contains(folder)) {
      shared_directories_.emplace(folder, Directory::use(folder));
    }
  } else {
    const std::string clash = describe_clash(rival, need.import, path, own_path, chain);
    if (rival == Rival::from_a_bundle || settings_.refuse_system_copies) {
      throw Error(NB_CLASH, clash + clash_remedy(rival));
    }
    settings_.log.warn(clash + detail("result", "the system's copy is used") + clash_remedy(rival));
  }
  accepted_.insert(path);
}

void Loader::load_file(std::size_t file, const Closure& closure, const JniLoader& jni_loader) {
  const std::string path = path_of(file);
  settings_.log.debug("loading " + printable(path));
  std::optional<std::string> complaint;
  if (jni_loader && variant_.files[file].jni) {
    complaint = jni_loader(path);
    slots_[file].loaded_by_jvm = !complaint;
  } else {
    try {
      slots_[file].library = os::Library::open(path);
    } catch (const os::LoaderError& error) {
      complaint = error.what();
    }
  }
  if (complaint) {
    throw explain_refusal(variant_.files[file].name, path, closure.chain_to(file), *complaint);
  }
  if (slots_[file].library) {
    check_not_redirected(file);
  }
}

/// Even an absolute path can be redirected: by DYLD_LIBRARY_PATH, a .local folder or LD_AUDIT.
void Loader::check_not_redirected(std::size_t file) {
  std::optional<os::Library>& library = slots_[file].library;
  const std::string path = library->path();
  const std::string own_path = path_of(file);
  if (path == own_path || os::same_file(path, own_path) ||
      judge_rival(*library, variant_.files[file], own_path) == Rival::same_content) {
    return;
  }
  const std::string redirection = describe_redirection(variant_.files[file].name, path, own_path);
  if (settings_.refuse_system_copies) {
    library.reset();
    throw Error(NB_CLASH, redirection);
  }
  settings_.log.warn(redirection);
}

std::string Loader::path_of(std::size_t file) const {
  return os::join(directory_, variant_.files[file].name);
}

}  // namespace nb
