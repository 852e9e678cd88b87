// nbpack verify: checks every hash in an archive, and with --key each manifest's signature.
#include <iostream>
#include <map>

#include "archive/bundle_reader.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "source/find_manifest.hpp"
#include "source/signature.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

/// Reports each damaged file of a bundle, or prints that all are intact.
void verify_bundle(const BundleReader& archive, const Location& location,
                   const std::vector<std::string>& keys, Diagnostics& diagnostics) {
  const Manifest manifest = archive.read(location, keys).manifest;
  std::map<std::string, const Content*> checked;
  std::size_t count = 0;
  bool is_intact = true;
  for (const Variant& variant : manifest.variants) {
    for (const File& file : variant.files) {
      ++count;
      const auto [known, is_new] = checked.emplace(file.content.object, &file.content);
      try {
        // Files with the same object are checked once, unless their manifest entries describe it
        // differently.
        if (is_new || *known->second != file.content) {
          archive.copy_object(location, file, [](auto /*bytes*/) {});
        }
      } catch (const Error& error) {
        diagnostics.error(error.what());
        is_intact = false;
      }
    }
  }
  if (is_intact) {
    const bool is_signed = !read_signatures(archive.source(), location).empty();
    const char* unchecked = is_signed ? "signature not checked (give --key)" : "not signed";
    std::cout << location.bundle << " (" << location.platform << "): " << counted(count, "file")
              << " intact, " << (keys.empty() ? unchecked : "signed by that key") << '\n';
  }
}

}  // namespace

void verify(const KeyArguments& arguments) {
  const BundleReader archive(arguments.bundle);
  std::vector<std::string> keys;
  if (!arguments.key.empty()) {
    keys.push_back(read_whole_file(arguments.key));
    require_public_key(keys.front(), shown(arguments.key) + ':');
  }
  Diagnostics diagnostics;
  for (const Location& location : archive.locations()) {
    try {
      verify_bundle(archive, location, keys, diagnostics);
    } catch (const Error& error) {
      diagnostics.error(error.what());
    }
  }
  if (diagnostics.has_errors()) {
    throw Reported();
  }
}

}  // namespace nb::pack
