#include "load/linker.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "load/clash.hpp"
#include "load/diagnosis.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

bool is_imported(const Variant& variant, std::size_t file) {
  return std::any_of(variant.files.begin(), variant.files.end(), [&](const File& importer) {
    return std::any_of(importer.needs.begin(), importer.needs.end(),
                       [&](const Need& need) { return need.file == file; });
  });
}

}  // namespace

std::vector<Need> Linker::imported_by_system(std::size_t /*root*/, const Choices& /*choices*/) {
  return {};
}

void Linker::object_to_sharing(const std::vector<std::size_t>& /*files*/, Choices& /*choices*/) {}

std::optional<Hindrance> Linker::hindrance(std::size_t root, const Choices& choices) {
  const Closure closure(site_.variant, {root});
  for (const std::size_t file : closure.files()) {
    if (choices[file].binding == Binding::ours_beside_rival) {
      return Hindrance{file, "this OS binds every import of that name to the first one"};
    }
  }
  return std::nullopt;
}

std::vector<std::size_t> Linker::review(const std::vector<std::size_t>& /*files*/,
                                        const Choices& /*choices*/) {
  return {};
}

void Linker::open(std::size_t root, const Choices& choices, const JniLoader& /*jni_loader*/,
                  std::vector<Hold>& holds) {
  const Closure closure(site_.variant, {root});
  for (const std::size_t file : closure.files()) {
    const Choosing& choice = choices[file];
    if (choice.uses_ours()) {
      holds.push_back(open_alone(file, closure));
      // Another runtime in this process may have raced us to the name.
      const auto first = choice.import.empty() || choice.settled
                             ? std::nullopt
                             : os::Library::find_loaded(choice.import);
      if (first && first->native_handle() != holds.back().library->native_handle()) {
        check_not_redirected(site_, file, *first);
      }
    }
  }
}

std::optional<Hold> Linker::front(std::size_t /*file*/, const Choices& /*choices*/,
                                  const std::vector<std::string>& /*hidden*/,
                                  const std::function<void(const std::string&)>& /*use*/) {
  return std::nullopt;
}

void Linker::release(std::size_t /*root*/, std::vector<Hold>& holds) {
  while (!holds.empty()) {
    holds.pop_back();
  }
}

Hold Linker::open_alone(std::size_t file, const Closure& closure) const {
  const std::string path = site_.path_of(file);
  site_.settings.log.debug("loading " + printable(path));
  Hold hold;
  try {
    hold.library = is_imported(site_.variant, file) ? os::Library::open_imported(path)
                                                    : os::Library::open(path);
  } catch (const os::LoaderError& error) {
    throw explain_refusal(
        site_.variant.files[file].name, path, closure.chain_to(file),
        error.what() + too_new_for(os::macos_version(), site_.variant.files[file].min_os));
  }
  check_not_redirected(site_, file, *hold.library);
  return hold;
}

bool has_rivals_beside(const Closure& closure, const Choices& choices) {
  return std::any_of(closure.files().begin(), closure.files().end(), [&](std::size_t file) {
    return choices[file].binding == Binding::ours_beside_rival;
  });
}

}  // namespace nb
