#include "os/library.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <system_error>

#include "base/text.hpp"

namespace nb::os {
namespace {

/// Also clears the message, so that the host never finds one of ours.
std::string take_loader_message() {
  const char* message = ::dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
  return message == nullptr ? "" : message;
}

/// glibc and musl name the file that they lack, which may be a dependency. dyld lists its tries.
bool says_absent(const std::string& message, const std::string& name) {
  if (message.starts_with("dlopen(")) {
    return contains(message, "no such file") && !contains(message, "Library not loaded");
  }
  return (message.starts_with(name + ": ") || contains(message, ' ' + name + ": ")) &&
         message.ends_with(std::generic_category().message(ENOENT));
}

}  // namespace

Library Library::open(const std::string& path) { return open_with(path, RTLD_LAZY | RTLD_LOCAL); }

Library Library::open_global(const std::string& path) {
  return open_with(path, RTLD_LAZY | RTLD_GLOBAL);
}

Library Library::open_with(const std::string& path, int flags) {
  void* handle = ::dlopen(path.c_str(), flags);
  if (handle == nullptr) {
    const std::string message = take_loader_message();
    throw LoaderError(message, says_absent(message, path));
  }
  return Library(handle);
}

Library Library::open_system(const std::string& import_name) { return open(import_name); }

std::optional<Library> Library::find_loaded(const std::string& import_name) {
  void* handle = ::dlopen(import_name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  if (handle == nullptr) {
    take_loader_message();
    return std::nullopt;
  }
  return Library(handle);
}

Library::~Library() {
  if (handle_ != nullptr) {
    ::dlclose(handle_);
  }
}

void* Library::symbol(const std::string& name) const {
  void* address = ::dlsym(handle_, name.c_str());
  if (address == nullptr) {
    take_loader_message();
  }
  return address;
}

}  // namespace nb::os
