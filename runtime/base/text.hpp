// Small helpers for names and messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nb {

std::string to_hex(std::span<const std::byte> bytes);

/// Whether `text` is exactly `digits` lower-case hexadecimal digits.
bool is_hex(std::string_view text, std::size_t digits);

/// Lowers ASCII letters only, whatever the host's locale.
std::string lower_case(std::string_view text);

bool contains(std::string_view text, std::string_view part);

/// Keeps empty parts: "a,,b" has three.
std::vector<std::string> split(std::string_view text, char separator);

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// `text` with control characters written as \x1b, so that it cannot steer a terminal or a log.
std::string printable(std::string_view text);

/// printable(text) in double quotes.
std::string in_quotes(std::string_view text);

/// "1 file", "3 files".
std::string counted(std::uint64_t count, std::string_view noun);

/// "512 B", "25.8 MB".
std::string size_text(std::uint64_t bytes);

/// Moves every line but the first two spaces to the right.
std::string indented(std::string_view text);

/// The numbers of a dotted version, for comparing: {2, 34} for "2.34". Empty if it is not one.
std::vector<unsigned> version_numbers(std::string_view version);

}  // namespace nb
