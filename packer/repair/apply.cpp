#include "base/error.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

void write_image(const Image& image, const Path& path) {
  constexpr std::uint64_t chunk_size = 1U << 20U;
  const os::File file = os::File::create(text_of(path), os::Readers::owner, false);
  for (std::uint64_t offset = 0; offset < image.size(); offset += chunk_size) {
    const std::string chunk = image.up_to(offset, chunk_size);
    file.write_at(offset, std::as_bytes(std::span(chunk)));
  }
}

/// Reads the copy back, so that a fault of ours shows here and not on the user's machine.
void make_copy(const Origin& origin, const Path& copy) {
  write_image(edited(origin.bytes.open(), *origin.binary, origin.edits), copy);
  const std::string fault = fault_in_copy(Image::of_file(copy), *origin.binary, origin.edits);
  if (!fault.empty()) {
    throw Uneditable("the edited copy " + fault +
                     detail("fix", "leave it as it is with --keep, and report this"));
  }
}

}  // namespace

void apply_edits(Plan& plan, const Path& scratch, Files& files, Diagnostics& diagnostics) {
  const Path folder = scratch / "edited" / plan.platform / plan.variant.name;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    if (origin.edits == Edits{}) {
      continue;
    }
    const Path copy = folder / std::to_string(file);
    std::filesystem::create_directories(folder);
    try {
      make_copy(origin, copy);
      plan.variant.files[file].original_sha256 = files.sha256(origin.bytes);
      origin.bytes = {copy, 0, std::filesystem::file_size(copy)};
    } catch (const std::runtime_error& error) {
      diagnostics.error(plan.about(file) + "cannot be edited: " + error.what());
    }
  }
}

}  // namespace nb::pack
