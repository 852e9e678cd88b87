// Finds the RPM packages that own files. RPM's database has had three formats, so we run the build
// machine's rpm program instead of parsing it.
#include <algorithm>

#include "base/text.hpp"
#include "credit/formats.hpp"
#include "host/host.hpp"

namespace nb::pack {
namespace {

constexpr const char* rpm_query =
    "Name: %{NAME}\nVersion: %{VERSION}-%{RELEASE}\nEpoch: %|EPOCH?{%{EPOCH}}|\nArch: %{ARCH}\n"
    "License: %{LICENSE}\nSource: %{SOURCERPM}\n[%{FILEFLAGS:fflags}\t%{FILENAMES}\n]\f";

/// What `rpm_query` prints for one package.
struct RpmRecord {
  explicit RpmRecord(const std::string& text) : fields(text.substr(0, text.find("\t/"))) {
    for (const std::string& line : split(text, '\n')) {
      if (const std::size_t tab = line.find("\t/"); tab != std::string::npos) {
        const std::string flags = line.substr(0, tab);
        const std::string& path = files.emplace_back(line.substr(tab + 1));
        // The flag "l" marks a licence file, and "d" marks documentation.
        if (contains(flags, "l") || (contains(flags, "d") && is_named_like_a_licence(path))) {
          licences.emplace_back(path);
        }
      }
    }
  }

  std::string fields;
  std::vector<std::string> files;
  std::vector<Path> licences;
};

SourcePackage rpm_package(const Path& root, const RpmRecord& record,
                          const std::vector<RpmRecord>& all) {
  SourcePackage package;
  package.name = value_after(record.fields, "Name:");
  package.version = value_after(record.fields, "Version:");
  package.license = value_after(record.fields, "License:");
  const std::string source = value_after(record.fields, "Source:");
  package.purl = system_purl(root, "rpm", package,
                             {{"arch", value_after(record.fields, "Arch:")},
                              {"epoch", value_after(record.fields, "Epoch:")},
                              {"upstream", source}});
  const auto add_licences_of = [&](const RpmRecord& owner) {
    for (const Path& path : owner.licences) {
      package.texts.add(text_of(path.filename()), text_if_present(root / path.relative_path()));
    }
  };
  add_licences_of(record);
  // Often only one of the packages that were built from one source has the licence text.
  for (const RpmRecord& other : all) {
    if (package.texts.by_name().empty() && value_after(other.fields, "Source:") == source) {
      add_licences_of(other);
    }
  }
  return package;
}

}  // namespace

void find_in_rpm(const Path& root, PackagesByPath& packages) {
  for (const Path& database : {root / "usr/lib/sysimage/rpm", root / "var/lib/rpm"}) {
    // Check first, because rpm would create a database if there were none.
    if (!is_present(database / "rpmdb.sqlite") && !is_present(database / "Packages") &&
        !is_present(database / "Packages.db")) {
      continue;
    }
    std::vector<std::string> texts =
        split(host::output_of({"rpm", "--dbpath", text_of(database), "--query", "--all",
                               "--nosignature", "--queryformat", rpm_query}),
              '\f');
    std::sort(texts.begin(), texts.end());
    const std::vector<RpmRecord> all(texts.begin(), texts.end());
    for (const RpmRecord& record : all) {
      assign_files(record.files, packages, [&] { return rpm_package(root, record, all); });
    }
    return;
  }
}

}  // namespace nb::pack
