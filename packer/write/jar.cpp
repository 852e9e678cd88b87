#include "write/jar.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include "base/class_file.hpp"
#include "base/text.hpp"

namespace nb::pack {
namespace {

constexpr const char* jar_manifest = "META-INF/MANIFEST.MF";
constexpr const char* module_descriptor = "module-info.class";

constexpr std::string_view java_keywords =
    " abstract assert boolean break byte case catch char class const continue default do double"
    " else enum extends false final finally float for goto if implements import instanceof int"
    " interface long native new null package private protected public return short static"
    " strictfp super switch synchronized this throw throws transient true try void volatile while ";

std::string dotted(const std::string& text) {
  std::vector<std::string> parts =
      split(std::regex_replace(text, std::regex("[^A-Za-z0-9]"), "."), '.');
  std::erase(parts, "");
  return joined(parts, ".");
}

/// Adds '_' after each part that is a Java keyword, and before each that starts with a digit.
std::string valid_module_name(const std::string& name) {
  std::vector<std::string> parts = split(name.empty() ? "bundle" : name, '.');
  for (std::string& part : parts) {
    part.append(contains(java_keywords, ' ' + part + ' ') ? "_" : "")
        .insert(0, part.front() <= '9' ? "_" : "");
  }
  return joined(parts, ".");
}

/// Returns a JAR's module name, or "" if the file is not named after the bundle and the JDK would
/// derive the same name by itself. In that case the JAR's bytes do not depend on its file name.
std::string module_name(const Path& output, const std::string& bundle) {
  // The JDK would name calc-1.0-linux-x64.jar "calc". We keep the classifier, as in
  // "calc.linux.x64", so that the JARs of different platforms are different modules.
  const std::string stem = text_of(output.stem());
  std::smatch parts;
  std::regex_match(stem, parts,
                   std::regex(R"((.*?)(-\d+(\..*?)?(-(linux|win|osx|mac|darwin|native).*)?)?)"));
  const std::string derived = dotted(parts.str(1));
  const std::string name = valid_module_name(dotted(parts.str(1) + parts.str(4)));
  return name == derived && !lower_case(stem).starts_with(bundle) ? "" : name;
}

/// Returns the class file that javac would make of "module NAME {}". Version 53 is Java 9. In the
/// constant pool, 1 to 4 are the texts, 5 is the class, 6 is this module and 7 is java.base.
std::string module_info(const std::string& name) {
  return class_file(
      53, {"module-info", name, "java.base", "Module"},
      {Constant::type, Constant::module, Constant::module},
      {{0x8000, 5, 0, 0, 0, 0, 1},  // a module with no parent or members, and one attribute
       {4, 0, 22, 6, 0, 0},         // that attribute's name and size, and the module's name
       {1, 7, 0x8000, 0},           // it requires java.base
       {0, 0, 0, 0}});              // it exports, opens, uses and provides nothing
}

/// Formats one header of MANIFEST.MF, wrapped at the longest line that the format allows.
std::string manifest_header(const std::string& name, const std::string& value) {
  constexpr std::size_t longest_line = 72;
  std::string line = name + ": " + value;
  // A continuation line starts with a space, which counts towards its length. The CR LF does not.
  for (std::size_t end = longest_line; end < line.size(); end += longest_line + 2) {
    line.insert(end, "\r\n ");
  }
  return line + "\r\n";
}

/// Returns the first three numbers of a version at most, as OSGi requires, or "0" if it has none.
std::string osgi_version(const std::string& version) {
  std::smatch numbers;
  const std::regex start(R"(^\d{1,9}(\.\d{1,9}){0,2})");
  return std::regex_search(version, numbers, start) ? numbers.str() : "0";
}

}  // namespace

std::vector<Entry> jar_entries(const Path& output, const std::vector<PackedBundle>& bundles) {
  const Manifest& first = bundles.front().manifest;
  const std::string module = module_name(output, first.name);
  // OSGi lets other bundles see only exported packages, so each bundle's folder is exported as one.
  std::vector<std::string> packages;
  packages.reserve(bundles.size());
  for (const PackedBundle& bundle : bundles) {
    packages.push_back(joined(split(bundle.location().folder(), '/'), "."));
  }
  const std::string text =
      manifest_header("Manifest-Version", "1.0") + manifest_header("Bundle-ManifestVersion", "2") +
      manifest_header("Bundle-SymbolicName", module.empty() ? dotted(first.name) : module) +
      manifest_header("Bundle-Version", osgi_version(first.version)) +
      manifest_header("Export-Package", joined(packages, ","));
  if (module.empty()) {
    return {text_entry(jar_manifest, text + "\r\n")};
  }
  return {
      text_entry(jar_manifest, text + manifest_header("Automatic-Module-Name", module) + "\r\n"),
      text_entry(module_descriptor, module_info(module))};
}

bool is_own_jar_entry(Source& jar, const std::string& entry) {
  if (entry != jar_manifest && entry != module_descriptor) {
    return false;
  }
  const std::string text = std::regex_replace(jar.read_entry(jar_manifest, 65536).value_or(""),
                                              std::regex("\r?\n "), "");
  if (entry == module_descriptor) {
    std::smatch name;
    return std::regex_search(text, name, std::regex(R"(Automatic-Module-Name: ([\w.]{1,999}))")) &&
           jar.read_entry(entry, 65536) == module_info(name.str(1));
  }
  // Created-By counts as ours, because the JDK's `jar` tool adds it to any manifest that it writes.
  constexpr std::array own{"Manifest-Version:",
                           "Bundle-ManifestVersion:",
                           "Bundle-SymbolicName:",
                           "Bundle-Version:",
                           "Export-Package: META-INF.nativebundle.",
                           "Automatic-Module-Name:",
                           "Created-By:"};
  const std::vector<std::string> lines = split(text, '\n');
  return std::all_of(lines.begin(), lines.end(), [&](const std::string& line) {
    return line.empty() || line == "\r" ||
           std::any_of(own.begin(), own.end(),
                       [&](const char* name) { return line.starts_with(name); });
  });
}

}  // namespace nb::pack
