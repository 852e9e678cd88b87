// For tests that call the runtime themselves. CTest gives each test a process of its own.
#pragma once

#include <nativebundle/nativebundle.hpp>

#include <string>

#include "base/error.hpp"

namespace test {

/// "<code name>: <message>" for what `action` throws, or "no error".
template <typename Action>
std::string failure_of(Action action) {
  try {
    action();
    return "no error";
  } catch (const nativebundle::Error& error) {
    return nb_code_name(error.code()) + std::string(": ") + error.what();
  } catch (const nb::Error& error) {
    return nb_code_name(error.code()) + std::string(": ") + error.what();
  }
}

/// Options that unpack under the workspace's tmp/.
inline nativebundle::Options in_tmp() {
  nativebundle::Options options;
  options.tmpdir = "tmp";
  return options;
}

}  // namespace test
