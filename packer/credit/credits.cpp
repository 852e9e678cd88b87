#include "credit/credits.hpp"

#include <nlohmann/json.hpp>

#include <set>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "format/file_names.hpp"

namespace nb::pack {
namespace {

constexpr const char* origins_file = "/packages.index";
constexpr const char* notice_file = "/NOTICE.txt";
constexpr const char* own_folder = "own";

std::vector<std::string> paths_of(const LicenceTexts& texts, const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& text : texts.by_name()) {
    paths.push_back(folder + '/' + text.first);
  }
  return paths;
}

}  // namespace

StoredCredits Credits::read(Source& source, const Location& location) {
  StoredCredits stored;
  const std::string index_entry = folder(location) + origins_file;
  const auto read_texts = [&](const nlohmann::json& paths, LicenceTexts& texts) {
    for (const std::string& path : paths.get<std::vector<std::string>>()) {
      const std::string entry = folder(location) + '/' + path;
      // The index comes from the archive, so refuse a path that could leave the credits' folder.
      // Windows has the strictest rules for names.
      const auto text = file_name_problem(path, "win-x64")
                            ? std::nullopt
                            : source.read_entry(entry, max_metadata_bytes);
      if (!text) {
        stored.problems.push_back(source.description() + ": " + printable(entry) + " is missing");
      }
      texts.add(leaf_of(path), text.value_or(""));
      stored.entries.insert(entry);
    }
  };
  const auto text = source.read_entry(index_entry, max_metadata_bytes);
  if (!text) {
    return stored;
  }
  stored.entries = {index_entry, folder(location) + notice_file};
  try {
    const nlohmann::json json = nlohmann::json::parse(*text);
    read_texts(json.at("own"), stored.credits.own);
    for (const nlohmann::json& item : json.at("packages")) {
      SourcePackage package{item.at("name"),    item.at("version"),   item.at("purl"),
                            item.at("license"), item.at("copyright"), {}};
      read_texts(item.at("texts"), package.texts);
      // An older nbpack may have misread Debian's copyright file, so parse the stored copy again.
      if (const auto found = package.texts.by_name().find("copyright.txt");
          package.purl.starts_with("pkg:deb/") && found != package.texts.by_name().end()) {
        package.license = debian_licence(found->second);
      }
      for (const auto& [variant, files] : item.at("files").get<FileNames>()) {
        for (const std::string& file : files) {
          stored.credits.add(variant, file, package);
        }
      }
    }
  } catch (const nlohmann::json::exception&) {
    stored.problems.push_back(source.description() + ": " + index_entry + " is damaged");
  }
  return stored;
}

void Credits::add(const std::string& variant, const std::string& file,
                  const SourcePackage& package) {
  if (origins_.contains({variant, file})) {
    return;
  }
  const std::string stem = safe_file_name(
      lower_case(package.name + '-' + (package.version.empty() ? "0" : package.version)));
  // Different packages may share a name and a version, so number the later ones' folders.
  std::string name = stem;
  for (int number = 2; packages_.try_emplace(name, package).first->second.purl != package.purl;
       ++number) {
    name = safe_file_name(stem + '-' + std::to_string(number));
  }
  origins_[{variant, file}] = name;
}

void Credits::add(const Credits& more) {
  for (const auto& [file, key] : more.origins_) {
    add(file.first, file.second, more.packages_.at(key));
  }
  own.add(more.own);
}

const SourcePackage* Credits::package_of(const std::string& variant,
                                         const std::string& file) const {
  const auto found = origins_.find({variant, file});
  return found == origins_.end() ? nullptr : &packages_.at(found->second);
}

std::map<std::string, Credits::FileNames> Credits::files_by_package() const {
  std::map<std::string, FileNames> files;
  for (const auto& [file, key] : origins_) {
    files[key][file.first].push_back(file.second);
  }
  return files;
}

std::string Credits::notice(const Location& location) const {
  const auto line = [](const char* label, const std::string& value) {
    return value.empty() ? "" : detail(label, printable(value));
  };
  std::string text = "The bundle " + location.bundle + " (" + location.platform +
                     ") has files from these packages. The texts lie in " + folder(location) +
                     ".\n";
  if (!own.by_name().empty()) {
    text += '\n' + location.bundle + line("text", joined(paths_of(own, own_folder))) + '\n';
  }
  for (const auto& [name, variants] : files_by_package()) {
    const SourcePackage& package = packages_.at(name);
    std::set<std::string> files;
    for (const auto& variant : variants) {
      files.insert(variant.second.begin(), variant.second.end());
    }
    text += '\n' + printable(package.title()) + line("package", package.purl) +
            line("licence", package.license) + line("copyright", package.copyright) +
            line("text", joined(paths_of(package.texts, name))) +
            line("files", joined({files.begin(), files.end()})) + '\n';
  }
  return text;
}

std::vector<Entry> Credits::entries(const Location& location) const {
  if (empty()) {
    return {};
  }
  std::vector<Entry> all{text_entry(folder(location) + notice_file, notice(location))};
  const auto add_texts = [&](const LicenceTexts& texts, const std::string& subfolder) {
    const std::string start = folder(location) + '/' + subfolder + '/';
    for (const auto& [name, text] : texts.by_name()) {
      all.push_back(text_entry(start + name, text));
    }
    return paths_of(texts, subfolder);
  };
  nlohmann::ordered_json json = {{"own", add_texts(own, own_folder)},
                                 {"packages", nlohmann::ordered_json::array()}};
  for (const auto& [name, variants] : files_by_package()) {
    const SourcePackage& package = packages_.at(name);
    json["packages"].push_back({{"name", package.name},
                                {"version", package.version},
                                {"purl", package.purl},
                                {"license", package.license},
                                {"copyright", package.copyright},
                                {"texts", add_texts(package.texts, name)},
                                {"files", variants}});
  }
  all.push_back(
      text_entry(folder(location) + origins_file,
                 json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'));
  return all;
}

}  // namespace nb::pack
