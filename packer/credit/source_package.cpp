#include "credit/source_package.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "credit/formats.hpp"
#include "format/file_names.hpp"
#include "os/file.hpp"
#include "util/percent.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {

void LicenceTexts::add(const std::string& name, const std::string& text) {
  const auto has_it = [&](const auto& known) { return known.second == text; };
  if (text.empty() || std::ranges::any_of(texts_, has_it)) {
    return;
  }
  std::string stem = safe_file_name(name);
  stem.resize(stem.size() - (lower_case(stem).ends_with(".txt") ? 4 : 0));
  std::string free = stem + ".txt";
  const auto has_name = [&](const auto& known) {
    return lower_case(known.first) == lower_case(free);
  };
  for (int number = 2; std::ranges::any_of(texts_, has_name); ++number) {
    free = stem + '-' + std::to_string(number) + ".txt";
  }
  texts_.emplace(free, text);
}

void LicenceTexts::add(const LicenceTexts& more) {
  for (const auto& [name, text] : more.texts_) {
    add(name, text);
  }
}

void LicenceTexts::add_from(const Path& path) {
  for (const Path& file : is_folder(path) ? files_below(path, is_hidden) : std::vector{path}) {
    add(text_of(file == path ? file.filename() : file.lexically_relative(path)),
        text_if_present(file));
  }
}

std::string safe_file_name(const std::string& text) {
  constexpr std::size_t longest = 100;
  std::string name = text.substr(text.size() - std::min(text.size(), longest));
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_plain_character(c, "-._"); }, '_');
  // NuGet leaves out a name that starts with a dot.
  return name.starts_with('.') || file_name_problem(name, "win-x64") ? '_' + name + '_' : name;
}

std::string value_after(const std::string& text, const std::string& key) {
  const std::size_t start = ('\n' + text).find('\n' + key);
  if (start == std::string::npos) {
    return "";
  }
  std::string value = text.substr(start + key.size(), text.find('\n', start) - start - key.size());
  value.erase(value.find_last_not_of(" \t\r\"") + 1);
  return value.erase(0, value.find_first_not_of(" \t\""));
}

std::string text_if_present(const Path& path) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(path, missing);
  try {
    return missing ? "" : read_start(path, size);
  } catch (const os::FileError&) {
    return "";
  }
}

void assign_files(const std::vector<std::string>& files, PackagesByPath& packages,
                  const std::function<SourcePackage()>& describe) {
  std::shared_ptr<const SourcePackage> package;
  for (const std::string& file : files) {
    // dpkg and rpm list absolute paths, and may say /lib where the file is in /usr/lib.
    const bool is_absolute = file.starts_with('/');
    auto owner = packages.find(file.substr(is_absolute ? 1 : 0));
    if (owner == packages.end() && is_absolute) {
      owner = packages.find("usr" + file);
    }
    if (owner != packages.end()) {
      package = package ? package : std::make_shared<const SourcePackage>(describe());
      owner->second = package->name.empty() ? nullptr : package;
    }
  }
}

}  // namespace nb::pack
