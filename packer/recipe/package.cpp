#include "recipe/package.hpp"

#include <algorithm>
#include <regex>

#include "base/error.hpp"
#include "base/text.hpp"
#include "util/unicode.hpp"

namespace nb::pack {
namespace {

// NuGet imposes these limits.
constexpr std::size_t longest_id = 100;
constexpr std::size_t longest_version = 64;

void check_id(const std::string& id) {
  if (id.size() > longest_id || !std::regex_match(id, std::regex(R"(\w+([.-]\w+)*)")) ||
      lower_case(id) == "nativebundle") {
    throw UsageError(in_quotes(id) + " cannot be a package ID" +
                     detail("fix",
                            "name the output like Foo.Native.nupkg: up to 100 letters, digits and "
                            "'_', joined by single '.' or '-', and not NativeBundle"));
  }
}

void check_version(const std::string& version) {
  const std::string label = R"((0|[1-9]\d*|\d*[A-Za-z-][0-9A-Za-z-]*))";
  const std::regex form(R"(\d{1,9}(\.\d{1,9}){0,3}(-)" + label + R"((\.)" + label + ")*)?" +
                        R"((\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?)");
  if (version.size() > longest_version || !std::regex_match(version, form)) {
    throw UsageError(in_quotes(version) + " is not a NuGet version" +
                     detail("fix", "give one such as 1.2.0 or 1.2.0-rc.1"));
  }
}

/// Refuses what XML cannot hold even when escaped: U+FFFE, U+FFFF, and control characters other
/// than tabs and line breaks.
void check_description(const std::string& text) {
  if (!is_plain_text(text, "\t\n\r") || contains(text, "\xEF\xBF\xBE") ||
      contains(text, "\xEF\xBF\xBF")) {
    throw UsageError("the description must be UTF-8 text with no control character in it");
  }
}

}  // namespace

bool is_plain_text(const std::string& text, std::string_view allowed) {
  return characters_of(text) && std::ranges::none_of(text, [&](char c) {
           return static_cast<unsigned char>(c) < ' ' && !contains(allowed, {&c, 1});
         });
}

bool is_package_name(const Path& output) {
  return lower_case(text_of(output.extension())) == ".nupkg";
}

Package describe_package(const Path& output, const std::string& version,
                         const std::string& description) {
  const std::string stem = text_of(output.stem());
  Package package{stem, version.empty() ? "1.0.0" : version, description};
  // A version in a file name needs three or four numbers, so "Core.Binding.2.6" is just an ID.
  if (std::smatch parts;
      std::regex_match(stem, parts, std::regex(R"((.+?)\.(\d+(\.\d+){2,3}([-+].+)?))"))) {
    package.id = parts[1];
    package.version = parts[2];
    package.version_in_file_name = true;
    if (!version.empty() && version != package.version) {
      throw UsageError("the version is " + in_quotes(version) + ", but the file's name says " +
                       printable(package.version));
    }
  }
  if (description.find_first_not_of(" \t\r\n") == std::string::npos) {
    package.description = "Native libraries, packed as " + package.id + " for NativeBundle.";
  }
  check_id(package.id);
  check_version(package.version);
  check_description(package.description);
  return package;
}

void note_if_hidden_from_folder_feeds(const Path& output, const Package& package,
                                      Diagnostics& diagnostics) {
  if (!package.version_in_file_name) {
    diagnostics.note(shown(output) + ": in a folder feed, NuGet finds it only as " + package.id +
                     '.' + package.version + ".nupkg" +
                     detail("fix", "give -o that name, or add it with dotnet nuget push"));
  }
}

}  // namespace nb::pack
