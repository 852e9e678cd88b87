// Finds out which Java classes a JNI library serves. RelocationCheck.java and Agent.java use that.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.hpp"
#include "natives.hpp"
#include "os/file.hpp"
#include "os/library.hpp"

namespace nb::jni {
namespace {

constexpr std::string_view jni_prefix = "Java_";

/// Returns the class in a JNI function's mangled name, or nothing if the class's name is not ASCII.
/// JNI writes "." as "_", "_" as "_1", and other special characters as "_0" and four hex digits.
std::optional<std::string> class_of(std::string_view symbol) {
  std::string name;
  for (std::size_t at = jni_prefix.size(); at < symbol.size(); ++at) {
    const std::string_view rest = symbol.substr(at);
    if (rest.starts_with("_1")) {
      name += '_';
      at += 1;
    } else if (rest.starts_with("_00024")) {
      name += '$';
      at += 5;
    } else if (rest.starts_with("_0")) {
      return std::nullopt;
    } else if (rest.starts_with("__") && !rest.starts_with("__0") && !rest.starts_with("__1")) {
      break;  // the arguments of an overloaded method
    } else {
      name += rest.front() == '_' ? '.' : rest.front();
    }
  }
  const std::size_t method = name.rfind('.');
  return method == std::string::npos ? std::nullopt : std::optional(name.substr(0, method));
}

}  // namespace

// No OS loader can list a library's exports, but ELF, PE and Mach-O all store the names together as
// C strings. So this scans the file for them, and a quick scan stops a megabyte after the last new
// class. If the library is loaded, a symbol lookup confirms each name.
void add_exported_classes(const std::string& path, bool whole_file,
                          std::set<std::string>& classes) {
  constexpr std::size_t step = 1U << 16U;
  constexpr std::size_t longest_name = 1024;
  constexpr std::uint64_t widest_gap = 1U << 20U;
  const std::optional<os::Library> library = os::Library::find_loaded(path);
  const os::File file = os::File::open(path);
  Buffer buffer;
  const std::uint64_t size = file.size();
  for (std::uint64_t offset = 0, end = size; offset < end; offset += step) {
    const auto bytes = buffer.take(step + longest_name);
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()),
                                file.read_at(offset, bytes));
    for (std::size_t at = text.find(jni_prefix); at < step; at = text.find(jni_prefix, at + 1)) {
      const std::string_view symbol = text.substr(at, text.find('\0', at) - at);
      const auto name = class_of(symbol);
      if (name && !classes.contains(*name) &&
          (!library || library->symbol(std::string(symbol)) != nullptr)) {
        classes.insert(*name);
        end = whole_file ? size : std::min(size, offset + widest_gap);
      }
    }
  }
}

}  // namespace nb::jni
