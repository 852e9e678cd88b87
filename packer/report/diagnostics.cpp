#include "report/diagnostics.hpp"

#include <iostream>

#include "base/text.hpp"

namespace nb::pack {

void Diagnostics::error(const std::string& message) { errors_ += print("error", message) ? 1 : 0; }

void Diagnostics::warning(const std::string& message) {
  if (strict_) {
    errors_ += print("error (--strict)", message) ? 1 : 0;
  } else {
    print("warning", message);
  }
}

void Diagnostics::note(const std::string& message) {
  if (!quiet_) {
    print("note", message);
  }
}

void Diagnostics::stop_if_failed() const {
  if (has_errors()) {
    std::cerr << "nbpack: " << counted(errors_, "error") << "; nothing was written\n";
    throw Reported();
  }
}

bool Diagnostics::print(const char* kind, const std::string& message) {
  const bool is_new = printed_.insert(message).second;
  if (is_new) {
    std::cerr << "nbpack: " << kind << ": " << message << '\n';
  }
  return is_new;
}

std::string shown(const std::filesystem::path& path) { return printable(path.generic_string()); }

}  // namespace nb::pack
