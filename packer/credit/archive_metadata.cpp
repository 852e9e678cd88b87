// Reads a package's name, version and licence from a NuGet package, JAR, wheel or other archive.
#include <algorithm>
#include <regex>

#include "base/names.hpp"
#include "base/text.hpp"
#include "credit/formats.hpp"

namespace nb::pack {
namespace {

/// Removes each occurrence of `open`, together with the text up to the end of the next `close`, if
/// a `close` is given.
std::string without_all(std::string text, const std::string& open, const std::string& close = "") {
  for (auto at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    const std::size_t end = text.find(close, at + open.size());
    text.erase(at, end == std::string::npos ? end : end + close.size() - at);
  }
  return text;
}

/// Returns the text of one metadata file, or "" if the archive lacks it.
std::string metadata_text(const PackageMetadata& metadata, const std::string& name) {
  return metadata.contains(name) ? metadata.at(name) : "";
}

/// Returns an element's text as one trimmed line. The text is cut at 1000 bytes, since std::regex
/// recurses for each character of a match, and a long run of white space could overflow the stack.
std::string xml_field(const std::string& xml, const std::string& name) {
  static const std::regex line_break("[\r\n]\\s*");
  return value_after(std::regex_replace(xml_text(xml, name).substr(0, 1000), line_break, " "), "");
}

void read_nuspec(const std::string& nuspec, const PackageMetadata& metadata,
                 SourcePackage& package) {
  package.name = xml_field(nuspec, "id");
  package.version = xml_field(nuspec, "version");
  package.purl = purl_of("nuget", package.name, package.version);
  package.copyright = xml_field(nuspec, "copyright");
  package.license = xml_field(nuspec, "license");
  if (contains(nuspec, "<license type=\"file\"")) {
    package.texts.add(package.license, metadata_text(metadata, package.license));
    package.license.clear();
  } else if (package.license.empty()) {
    package.license = xml_field(nuspec, "licenseUrl");
  }
}

/// A fat JAR has the POM of each artifact that went into it. The JAR's own is the one whose
/// artifactId is the longest prefix of its file name.
void read_pom(const std::string& properties, const std::string& pom, const std::string& file_name,
              SourcePackage& package) {
  const std::string artifact = value_after(properties, "artifactId=");
  if (file_name.starts_with(artifact) && artifact.size() > package.name.size()) {
    package.name = artifact;
    package.version = value_after(properties, "version=");
    package.purl =
        purl_of("maven", value_after(properties, "groupId=") + '/' + artifact, package.version);
    std::vector<std::string> names;
    const std::string list = xml_inside(pom, "licenses");
    for (auto at = list.find("<license>"); at != std::string::npos;
         at = list.find("<license>", at + 1)) {
      names.push_back(xml_field(list.substr(at, list.find("<license>", at + 1) - at), "name"));
    }
    package.license = joined(names, "; ");
  }
}

void read_wheel(const std::string& metadata, SourcePackage& package) {
  package.name = value_after(metadata, "Name:");
  package.version = value_after(metadata, "Version:");
  std::string name = lower_case(package.name);
  std::replace(name.begin(), name.end(), '_', '-');
  package.purl = purl_of("pypi", name, package.version);
  package.license = value_after(
      metadata, contains(metadata, "\nLicense-Expression:") ? "License-Expression:" : "License:");
  if (package.license == "UNKNOWN") {  // Old setuptools wrote this for "none".
    package.license.clear();
  }
}

/// Guesses the name and version from a file name such as "zlib-1.3.tar.gz".
void name_after_file(const std::string& file_name, SourcePackage& package) {
  static const std::regex form(R"((.+?)(?:[-_]v?(\d[^_]*?))?(?:\.tar)?(?:\.[A-Za-z]\w*)?)");
  std::smatch parts;
  package.name = std::regex_match(file_name, parts, form) ? parts.str(1) : file_name;
  package.version = parts.empty() ? "" : parts.str(2);
  package.purl = purl_of("generic", package.name, package.version);
}

}  // namespace

std::shared_ptr<const SourcePackage> package_of_archive(const Path& archive,
                                                        const PackageMetadata& metadata) {
  const std::string file_name = text_of(archive.filename());
  auto package = std::make_shared<SourcePackage>();
  for (const auto& [name, text] : metadata) {
    if (name.ends_with(".nuspec") && !contains(name, "/")) {
      read_nuspec(without_all(text, "<!--", "-->"), metadata, *package);
    } else if (name.ends_with("/pom.properties")) {
      const std::string pom = metadata_text(metadata, folder_of(name) + "/pom.xml");
      read_pom(text, without_all(pom, "<!--", "-->"), file_name, *package);
    } else if (name.ends_with(".dist-info/METADATA")) {
      read_wheel(text, *package);
    } else if (is_named_like_a_licence(name)) {
      package->texts.add(leaf_of(name), text);
    }
  }
  if (package->license.empty()) {
    // An OSGi manifest may state the licence. A line that starts with a space continues the last.
    const std::string manifest = without_all(metadata_text(metadata, "META-INF/MANIFEST.MF"), "\r");
    package->license = value_after(without_all(manifest, "\n "), "Bundle-License:");
  }
  if (package->name.empty() && package->states_a_licence()) {
    name_after_file(file_name, *package);
  }
  return package->name.empty() ? nullptr : package;
}

void find_in_nuget_folder(const Path& root, PackagesByPath& packages) {
  // NuGet writes this marker into each package's folder in its cache.
  if (!is_present(root / ".nupkg.metadata")) {
    return;
  }
  PackageMetadata metadata;
  for (const Path& file : files_below(root)) {
    if (const std::string name = text_of(file.lexically_relative(root)); is_metadata_file(name)) {
      metadata.emplace(name, text_if_present(file));
    }
  }
  const std::shared_ptr<const SourcePackage> package = package_of_archive(root, metadata);
  // `packages` lists only files below `root`, and all of those came out of this one package.
  for (auto& owner : packages) {
    owner.second = package;
  }
}

}  // namespace nb::pack
