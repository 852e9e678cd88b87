// Finds the Debian packages that own files, by reading dpkg's database.
#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "credit/formats.hpp"

namespace nb::pack {
namespace {

/// One paragraph of a Debian control file. The keys are the fields' names in lower case.
using Paragraph = std::map<std::string, std::string>;

std::vector<Paragraph> paragraphs_of(const std::string& text) {
  std::vector<Paragraph> paragraphs(1);
  std::string field;
  for (std::string line : split(text, '\n')) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty()) {
      paragraphs.emplace_back();
    } else if (line.starts_with(' ') || line.starts_with('\t')) {
      paragraphs.back()[field] += '\n' + line;
    } else if (!line.starts_with('#')) {
      field = lower_case(line.substr(0, line.find(':')));
      paragraphs.back()[field] = value_after(line.substr(line.find(':') + 1), "");
    }
  }
  return paragraphs;
}

/// Returns a package's paragraph of dpkg's status file. `listed` is "name" or "name:architecture".
/// The file is large, so only the paragraphs of that name are parsed.
Paragraph status_of(const std::string& status, const std::string& listed) {
  const std::vector<std::string> parts = split(listed, ':');
  const std::string head = "\nPackage: " + parts.front() + '\n';
  for (auto at = status.find(head); at != std::string::npos; at = status.find(head, at + 1)) {
    Paragraph paragraph =
        paragraphs_of(status.substr(at + 1, status.find("\n\n", at) - at)).front();
    if (parts.size() == 1 || paragraph["architecture"] == parts.back()) {
      return paragraph;
    }
  }
  return {};
}

/// Adds the texts in /usr/share/common-licenses that a copyright file refers to.
void add_common_licences(const Path& root, const std::string& copyright, LicenceTexts& texts) {
  const std::string folder = "usr/share/common-licenses/";
  for (auto at = copyright.find(folder); at != std::string::npos; at = copyright.find(folder, at)) {
    at += folder.size();
    std::string name = copyright.substr(at, copyright.find_first_of(" \t\n\"'`,;)>/", at) - at);
    name.erase(name.find_last_not_of('.') + 1);
    texts.add(name, text_if_present(root / folder / safe_file_name(name)));
  }
}

SourcePackage debian_package(const Path& root, Paragraph status) {
  SourcePackage package;
  package.name = status["package"];
  package.version = status["version"];
  // The purl needs "name@version". dpkg writes "name (version)", or only the name if the source
  // has the package's own version.
  std::erase_if(status["source"], [](char c) { return c == '(' || c == ')'; });
  const std::string upstream = joined(split(status["source"], ' '), "@");
  package.purl =
      system_purl(root, "deb", package, {{"arch", status["architecture"]}, {"upstream", upstream}});
  const std::string copyright =
      text_if_present(root / "usr/share/doc" / package.name / "copyright");
  package.license = debian_licence(copyright);
  package.texts.add("copyright", copyright);
  add_common_licences(root, copyright, package.texts);
  return package;
}

}  // namespace

std::string debian_licence(const std::string& copyright) {
  std::set<std::string> licences;
  for (Paragraph& paragraph : paragraphs_of(copyright)) {
    std::istringstream globs(paragraph["files"]);
    // Files under debian/ do not end up in a library, except for the patches.
    if (std::any_of(std::istream_iterator<std::string>(globs), {}, [](const std::string& glob) {
          return !glob.starts_with("debian/") || glob.starts_with("debian/patches");
        })) {
      // The field's first line names the licence, and the rest is its text.
      licences.insert(value_after(paragraph["license"], ""));
    }
  }
  return licences.size() == 1 ? *licences.begin() : "";
}

void find_in_dpkg(const Path& root, PackagesByPath& packages) {
  const Path database = root / "var/lib/dpkg";
  if (!is_folder(database / "info")) {
    return;
  }
  const std::string status = '\n' + text_if_present(database / "status");
  std::vector<Path> lists(std::filesystem::directory_iterator(database / "info"), {});
  std::erase_if(lists, [](const Path& file) { return file.extension() != ".list"; });
  std::sort(lists.begin(), lists.end());
  for (const Path& list : lists) {
    assign_files(split(text_if_present(list), '\n'), packages,
                 [&] { return debian_package(root, status_of(status, text_of(list.stem()))); });
  }
}

}  // namespace nb::pack
