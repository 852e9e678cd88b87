// Debian's packages.
#include <algorithm>

#include "base/text.hpp"
#include "credit/supplier.hpp"

namespace nb::pack {
namespace {

std::string paragraph_at(const std::string& text, std::size_t start) {
  return start == std::string::npos ? "" : text.substr(start, text.find("\n\n", start + 2) - start);
}

/// `listed` is "name" or "name:architecture".
std::string status_of(const std::string& status, const std::string& listed) {
  const std::vector<std::string> parts = split(listed, ':');
  const std::string head = "\nPackage: " + parts.front() + '\n';
  for (auto at = status.find(head); at != std::string::npos; at = status.find(head, at + 1)) {
    std::string paragraph = paragraph_at(status, at);
    if (parts.size() == 1 || value_after(paragraph, "Architecture:") == parts.back()) {
      return paragraph;
    }
  }
  return "";
}

/// A copyright file only points to the texts that many packages share.
void add_common_licences(const Path& root, const std::string& copyright, Texts& texts) {
  const std::string folder = "usr/share/common-licenses/";
  for (auto at = copyright.find(folder); at != std::string::npos; at = copyright.find(folder, at)) {
    at += folder.size();
    std::string name = copyright.substr(at, copyright.find_first_of(" \t\n\"'`,;)>/", at) - at);
    name.erase(name.find_last_not_of('.') + 1);
    texts.add(name, text_if_present(root / folder / portable_name(name)));
  }
}

std::shared_ptr<Supplier> debian_package(const Path& root, const std::string& status) {
  auto package = std::make_shared<Supplier>();
  package->name = value_after(status, "Package:");
  package->version = value_after(status, "Version:");
  const std::string vendor = os_release(root, "ID");
  const std::string release = os_release(root, "VERSION_ID");
  package->purl =
      purl_of("deb", (vendor.empty() ? "debian" : vendor) + '/' + package->name, package->version,
              {{"arch", value_after(status, "Architecture:")},
               {"distro", release.empty() ? "" : vendor + '-' + release},
               {"upstream", split(value_after(status, "Source:"), ' ').front()}});
  const std::string copyright =
      text_if_present(root / "usr/share/doc" / package->name / "copyright");
  package->license =
      value_after(paragraph_at(copyright, copyright.find("\nFiles: *\n")), "License:");
  package->texts.add("copyright", copyright);
  add_common_licences(root, copyright, package->texts);
  return package;
}

}  // namespace

void find_in_dpkg(const Path& root, Owners& owners) {
  const Path database = root / "var/lib/dpkg";
  if (!is_folder(database / "info")) {
    return;
  }
  const std::string status = '\n' + text_if_present(database / "status");
  std::vector<Path> lists(std::filesystem::directory_iterator(database / "info"), {});
  std::erase_if(lists, [](const Path& file) { return file.extension() != ".list"; });
  std::sort(lists.begin(), lists.end());
  for (const Path& list : lists) {
    std::shared_ptr<Supplier> package;
    for (const std::string& path : split(text_if_present(list), '\n')) {
      if (const auto owner = find_system_path(owners, path); owner != owners.end()) {
        package = package ? package : debian_package(root, status_of(status, text_of(list.stem())));
        owner->second = package->name.empty() ? nullptr : package;
      }
    }
  }
}

}  // namespace nb::pack
