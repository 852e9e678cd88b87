// Writes a Java class file that has no code; see chapter 4 of the JVM specification. The packer
// uses it for a JAR's module-info.class, and the JNI code for a class that it defines at run time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace nb {

/// The constant pool tags CONSTANT_Class and CONSTANT_Module.
enum class Constant : char { type = 7, module = 19 };

/// The constant pool, whose indices start at 1, holds `texts` and then one constant for each tag in
/// `named`. The nth of those constants takes the nth text as its name. `rest` is everything after
/// the constant pool, as 16-bit numbers; it is split into rows only for legibility.
inline std::string class_file(std::size_t version, std::initializer_list<std::string_view> texts,
                              std::initializer_list<Constant> named,
                              std::initializer_list<std::initializer_list<std::size_t>> rest) {
  std::string bytes("\xCA\xFE\xBA\xBE\0\0", 6);
  const auto add = [&](std::size_t number) {
    bytes += static_cast<char>(number >> 8U);
    bytes += static_cast<char>(number);
  };
  add(version);
  add(texts.size() + named.size() + 1);
  for (const std::string_view text : texts) {
    bytes += '\1';  // CONSTANT_Utf8
    add(text.size());
    bytes += text;
  }
  std::size_t text_index = 0;
  for (const Constant tag : named) {
    bytes += static_cast<char>(tag);
    add(++text_index);
  }
  for (const auto& numbers : rest) {
    std::for_each(numbers.begin(), numbers.end(), add);
  }
  return bytes;
}

}  // namespace nb
