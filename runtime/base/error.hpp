// The exception that carries an nb_code, for the runtime and the packer, and its messages' layout.
#pragma once

#include <nativebundle/nativebundle.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace nb {

/// A failure, with a stable code for programs and a message for people.
class Error : public std::runtime_error {
 public:
  Error(nb_code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] nb_code code() const noexcept { return code_; }

 private:
  nb_code code_;
};

/// A labelled line to append to an error message, such as "\n  fix:       install it".
inline std::string detail(std::string_view label, std::string_view text) {
  constexpr std::size_t text_column = 14;
  std::string line = "\n  ";
  line.append(label).append(": ");
  if (line.size() < text_column) {
    line.resize(text_column, ' ');
  }
  return line.append(text);
}

}  // namespace nb
