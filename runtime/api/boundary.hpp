// What the files of the C API share: the nb_bundle handle, argument checks, and guarded(), which
// keeps C++ exceptions from reaching C callers.
#pragma once

#include <nativebundle/nativebundle.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bundle.hpp"
#include "os/forks.hpp"

struct nb_bundle {
  std::shared_ptr<nb::Bundle> bundle;
  // The C structs that the getters return, and the text that they point to.
  nb_info info{};
  std::vector<std::string> paths;
  std::vector<nb_file> files;
  std::vector<nb_passed_over> passed_over;
  std::vector<nb_variable> environment;
  std::vector<nb_variable> properties;
};

namespace nb {

/// Turns the exception that is being handled into an nb_error.
nb_error* current_error() noexcept;

/// Runs `call`, and returns null or the error that it threw.
template <typename Call>
nb_error* guarded(Call call) noexcept {
  const os::ForkGuard no_forks;
  try {
    call();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// Throws NB_INVALID_ARGUMENT if `argument` is null.
void require_argument(const void* argument, const char* name);

/// Checks an output argument and sets it to null, which is its value after a failed call.
template <typename Result>
void clear_result(Result** result, const char* name) {
  require_argument(result, name);
  *result = nullptr;
}

/// Copies a struct that starts with its own size. The caller may have been compiled against an
/// earlier or a later release's header, so the struct may be shorter or longer than ours.
template <typename Struct>
Struct read_sized(const Struct& given, const char* name) {
  if (given.size < sizeof given.size) {
    throw Error(NB_INVALID_ARGUMENT, name + std::string(".size is not set"));
  }
  // Ignoring a field from a later release could drop a check that the caller relies on.
  const auto* bytes = reinterpret_cast<const unsigned char*>(&given);
  const std::size_t known = std::min(given.size, sizeof given);
  if (std::any_of(bytes + known, bytes + given.size,
                  [](unsigned char byte) { return byte != 0; })) {
    throw Error(NB_INVALID_ARGUMENT, name + std::string(" sets a field from a later release"));
  }
  Struct copy{};
  std::memcpy(&copy, &given, known);
  return copy;
}

inline Settings read_options(const nb_options* options) {
  return settings_from(options == nullptr ? nb_options{} : read_sized(*options, "options"));
}

/// Finishes opening `fresh`: returns a released bundle that can serve in its place, or else unpacks
/// `fresh` and returns it. When the last copy of the result is gone, the bundle is kept if it has
/// loaded anything, and destroyed otherwise.
std::shared_ptr<Bundle> reuse_or_unpack(std::unique_ptr<Bundle> fresh, Source& source);

/// These implement the nb_open and nb_describe functions. `make_source` checks its own arguments.
nb_error* open_bundle(const SourceMaker& make_source, const nb_options* options,
                      nb_bundle** result) noexcept;

nb_error* describe_bundle(const SourceMaker& make_source, const nb_options* options,
                          nb_description** result) noexcept;

}  // namespace nb
