// Finds the conda packages that own files, by reading the environment's conda-meta folder.
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "credit/formats.hpp"

namespace nb::pack {
namespace {

std::string conda_field(const nlohmann::json& record, const char* pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return record.contains(place) && record[place].is_string() ? record[place].get<std::string>()
                                                             : "";
}

/// Returns only the channel's name. A channel may be a URL with "user:password@" or "/t/<token>",
/// which must not be published.
std::string channel_name(const std::string& channel, const std::string& subdir) {
  std::vector<std::string> parts = split(channel.substr(0, channel.find('?')), '/');
  std::erase_if(parts, [&](const std::string& part) { return part.empty() || part == subdir; });
  const bool ends_in_token = parts.size() > 1 && parts[parts.size() - 2] == "t";
  return parts.empty() || ends_in_token || contains(parts.back(), "@") ? "" : parts.back();
}

std::vector<std::string> conda_files(const nlohmann::json& record) {
  std::vector<std::string> files;
  for (const nlohmann::json& file : record.value("files", nlohmann::json::array())) {
    if (file.is_string()) {
      std::string& path = files.emplace_back(file.get<std::string>());
      std::replace(path.begin(), path.end(), '\\', '/');
    }
  }
  return files;
}

SourcePackage conda_package(const Path& root, const nlohmann::json& record) {
  SourcePackage package;
  package.name = conda_field(record, "/name");
  package.version = conda_field(record, "/version");
  package.license = conda_field(record, "/license");
  const std::string subdir = conda_field(record, "/subdir");
  package.purl = purl_of("conda", package.name, package.version,
                         {{"build", conda_field(record, "/build")},
                          {"channel", channel_name(conda_field(record, "/channel"), subdir)},
                          {"subdir", subdir}});
  // Most licence texts stay in conda's package cache, and are not installed in the environment.
  for (const char* key : {"/extracted_package_dir", "/link/source"}) {
    if (const Path unpacked = conda_field(record, key); !unpacked.empty()) {
      package.texts.add_from(unpacked / "info/licenses");
      package.texts.add_from(unpacked / "info/LICENSE.txt");
    }
  }
  for (const std::string& file : conda_files(record)) {
    if (contains(file, "share/licenses/") && !contains(file, "..")) {
      package.texts.add_from(root / Path(file).relative_path());
    }
  }
  return package;
}

}  // namespace

void find_in_conda(const Path& root, PackagesByPath& packages) {
  if (!is_folder(root / "conda-meta")) {
    return;
  }
  for (const Path& file : files_below(root / "conda-meta")) {
    const nlohmann::json record = nlohmann::json::parse(text_if_present(file), nullptr, false);
    if (record.is_object()) {
      assign_files(conda_files(record), packages, [&] { return conda_package(root, record); });
    }
  }
}

}  // namespace nb::pack
