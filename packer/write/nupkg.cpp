#include "write/nupkg.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "credit/formats.hpp"
#include "write/registries.hpp"

namespace nb::pack {
namespace {

constexpr const char* licence_entry = "LICENSE.txt";
constexpr const char* notices_entry = "THIRD-PARTY-NOTICES.txt";
constexpr const char* xml_declaration = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n";

// NuGet unpacks the whole package, so the unpacked folder is itself a bundle. These MSBuild targets
// only add that folder to the NativeBundlePackage items. The NativeBundle package's own targets
// embed it, so a new release can change that step without this package being rebuilt.
constexpr const char* targets = R"xml(<Project>
  <ItemGroup>
    <NativeBundlePackage Include="$(MSBuildThisFileDirectory).." />
  </ItemGroup>
  <Target Name="_NativeBundleRequired" BeforeTargets="CoreCompile"
          Condition="'$(NativeBundleImported)' != 'true' and $(OutputType.EndsWith('Exe'))">
    <Error Code="NB006" Text="The native libraries in @(NativeBundlePackage->'%(FullPath)', ', ') need the NativeBundle package's build assets, and a framework that has .NET Standard 2.0." />
  </Target>
</Project>
)xml";

// A package is an Open Packaging Conventions file, and some feeds read it as one.
constexpr const char* content_types =
    R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml" />
  <Default Extension="nuspec" ContentType="application/octet" />
  <Default Extension="targets" ContentType="application/octet" />
  <Default Extension="json" ContentType="application/octet" />
  <Default Extension="sig" ContentType="application/octet" />
  <Default Extension="index" ContentType="application/octet" />
  <Default Extension="txt" ContentType="application/octet" />
  <Default Extension="zst" ContentType="application/octet" />
</Types>
)";

std::string element(const std::string& name, const std::string& text) {
  return "    <" + name + '>' + xml_escaped(text) + "</" + name + ">\n";
}

std::string dependency_group(const std::string& framework, bool needs_cores) {
  const auto dependency = [](const std::string& id) {
    return "        <dependency id=\"" + id + "\" version=\"" NATIVEBUNDLE_VERSION "\" />\n";
  };
  return "      <group targetFramework=\"" + framework + "\">\n" + dependency("NativeBundle") +
         (needs_cores ? dependency("NativeBundle.Cores") : "") + "      </group>\n";
}

/// Returns the text of the .nuspec. NuGet requires an author, so this gives the package's ID, as
/// dotnet pack does.
std::string nuspec(const Package& package, bool has_licence, bool needs_cores) {
  return "<package xmlns=\"http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd\">\n"
         "  <metadata>\n" +
         element("id", package.id) + element("version", package.version) +
         element("authors", package.id) + element("description", package.description) +
         // For older clients, the NuGet gallery requires this address beside a licence file.
         (has_licence ? "    <license type=\"file\">LICENSE.txt</license>\n" +
                            element("licenseUrl", "https://aka.ms/deprecateLicenseUrl")
                      : "") +
         "    <dependencies>\n" + dependency_group("netstandard2.0", false) +
         dependency_group("net8.0", needs_cores) +
         "    </dependencies>\n"
         "  </metadata>\n"
         "</package>\n";
}

std::string relationships(const std::string& nuspec_name) {
  return "<Relationships xmlns=\"http://schemas.openxmlformats.org/package/2006/relationships\">\n"
         "  <Relationship Type=\"http://schemas.microsoft.com/packaging/2010/07/manifest\""
         " Id=\"manifest\" Target=\"/" +
         nuspec_name + "\" />\n</Relationships>\n";
}

/// Joins the author's licences into one file. The NuGet gallery shows it, and accepts only plain
/// text of up to 1 MiB.
std::string licence_text(const LicenceTexts& own) {
  std::string licence;
  for (const auto& [name, text] : own.by_name()) {
    if (!is_plain_text(text, "\t\n\r\f")) {
      throw Error(NB_INVALID_ARGUMENT,
                  "a NuGet package cannot declare the licence " + name +
                      ", which is not plain text in UTF-8" +
                      detail("fix", "save it as UTF-8, and give that copy to --license"));
    }
    licence += (licence.empty() ? "" : "\n\n") + text;
  }
  if (licence.size() > 1U << 20U) {
    throw Error(NB_INVALID_ARGUMENT,
                "a NuGet package cannot declare " + size_text(licence.size()) +
                    " of licences, which is past the gallery's limit of 1 MiB" +
                    detail("fix", "give --license only your own terms, and the rest to --data"));
  }
  return licence;
}

/// Whether a .nuspec's <dependencies> lists only NativeBundle's own packages. Their frameworks and
/// versions are ignored, because those vary with the release and the platforms.
bool has_only_our_dependencies(const std::string& xml) {
  const std::vector<std::string> tags = split(xml, '<');
  return std::all_of(tags.begin() + 1, tags.end(), [](const std::string& tag) {
    return tag.starts_with('/') || tag.starts_with("dependencies>") || tag.starts_with("group ") ||
           tag.starts_with("dependency id=\"NativeBundle");
  });
}

/// Returns the package's .nuspec if nbpack wrote it and nobody has edited it, and otherwise "".
std::string own_nuspec(Source& zip) {
  for (const std::string& entry : *zip.entries()) {
    if (entry.ends_with(".nuspec") && !contains(entry, "/")) {
      std::string xml = zip.read_entry(entry, max_metadata_bytes).value_or("");
      const Package package{xml_text(xml, "id"), xml_text(xml, "version"),
                            xml_text(xml, "description")};
      const std::string ours = xml_declaration + nuspec(package, contains(xml, "<license "), false);
      const std::size_t metadata_size = ours.find("<dependencies>");
      const bool is_ours = xml.compare(0, metadata_size, ours, 0, metadata_size) == 0 &&
                           has_only_our_dependencies(xml.substr(metadata_size));
      return is_ours ? xml : "";
    }
  }
  return "";
}

}  // namespace

std::set<std::string> own_package_entries(Source& zip) {
  const std::string xml = own_nuspec(zip);
  if (xml.empty()) {
    return {};
  }
  std::set<std::string> names{notices_entry};
  for (const Entry& entry : package_entries({xml_text(xml, "id"), "", ""}, {})) {
    names.insert(entry.name);
  }
  if (contains(xml, "<license ")) {
    names.insert(licence_entry);
  }
  return names;
}

std::string own_package_description(Source& zip) {
  return xml_text(own_nuspec(zip), "description");
}

std::vector<Entry> package_entries(const Package& package,
                                   const std::vector<PackedBundle>& bundles) {
  LicenceTexts own;
  std::vector<std::string> notices;
  for (const PackedBundle& bundle : bundles) {
    own.add(bundle.credits.own);
    if (!bundle.credits.empty()) {
      notices.push_back(bundle.credits.notice(bundle.location()));
    }
  }
  const std::string licence = licence_text(own);
  const bool has_licence = !licence.empty();
  const std::string xml = xml_declaration;
  const std::string nuspec_name = package.id + ".nuspec";
  std::vector<Entry> entries{
      text_entry(nuspec_name,
                 xml + nuspec(package, has_licence, !platforms_with_added_core(bundles).empty())),
      // NuGet imports only a .targets file that is named after the package. buildTransitive/
      // reaches projects that depend on the package indirectly, and packages.config projects know
      // only build/.
      text_entry("buildTransitive/" + package.id + ".targets", targets),
      text_entry("build/" + package.id + ".targets", targets),
      // F# Interactive imports no .targets file, and shows NativeBundle.fsx only the packages that
      // have a file in a native/ folder. This placeholder makes the package one of those.
      text_entry("runtimes/any/native/nativebundle-package.txt",
                 "This package's libraries are in a bundle, under META-INF/nativebundle.\n"),
      text_entry("_rels/.rels", xml + relationships(nuspec_name)),
      text_entry("[Content_Types].xml", xml + content_types),
  };
  if (has_licence) {
    entries.push_back(text_entry(licence_entry, licence));
  }
  if (!notices.empty()) {
    entries.push_back(text_entry(notices_entry, joined(notices, "\n")));
  }
  return entries;
}

}  // namespace nb::pack
