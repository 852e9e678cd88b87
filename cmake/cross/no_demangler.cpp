// libc++abi's last words before an abort name the exception's type, and so would link a demangler
// of 130 KB. With this in its place they give the mangled name.
#include <cstddef>

extern "C" char* __cxa_demangle(const char* /*name*/, char* /*buffer*/, std::size_t* /*size*/,
                                int* status) {
  constexpr int invalid_name = -2;
  if (status != nullptr) {
    *status = invalid_name;
  }
  return nullptr;
}
