// Writes and reads package URLs.
#include "base/text.hpp"
#include "credit/formats.hpp"
#include "util/percent.hpp"

namespace nb::pack {

std::string purl_of(const std::string& type, const std::string& name, const std::string& version,
                    const std::map<std::string, std::string>& qualifiers) {
  std::string purl = "pkg:" + type + '/' + percent_encoded(name, "-._~:/") +
                     (version.empty() ? "" : '@' + percent_encoded(version, "-._~:"));
  char separator = '?';
  for (const auto& [key, value] : qualifiers) {
    if (!value.empty()) {
      purl += separator + key + '=' + percent_encoded(value, "-._~:");
      separator = '&';
    }
  }
  return purl;
}

std::string system_purl(const Path& root, const std::string& type, const SourcePackage& package,
                        std::map<std::string, std::string> qualifiers) {
  const std::string os_release = text_if_present(root / "usr/lib/os-release") + '\n' +
                                 text_if_present(root / "etc/os-release");
  const std::string id = value_after(os_release, "ID=");
  const std::string version = value_after(os_release, "VERSION_ID=");
  qualifiers["distro"] = version.empty() ? "" : id + '-' + version;
  const std::string default_vendor = type == "deb" ? "debian" : "unknown";
  return purl_of(type, (id.empty() ? default_vendor : id) + '/' + package.name, package.version,
                 qualifiers);
}

std::string purl_qualifier(const std::string& purl, const std::string& key) {
  for (const std::string& pair : split(split(purl, '?').back(), '&')) {
    if (pair.starts_with(key + '=')) {
      return percent_decoded(pair.substr(key.size() + 1));
    }
  }
  return "";
}

}  // namespace nb::pack
