// Carries out the edits that the other passes have decided, on copies of the files.
#include "base/error.hpp"
#include "base/text.hpp"
#include "edit/editors.hpp"
#include "os/file.hpp"
#include "repair/repair.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

/// Updates the file offsets of the compiled-in prefix strings after an edit. An edit may move a
/// segment within the file, but never changes its address, so the address locates each string.
void update_slot_offsets(const Image& before, const Image& after, std::vector<PathSlot>& slots) {
  const elf::ElfFile original(before);
  const elf::ElfFile copy(after);
  for (PathSlot& slot : slots) {
    for (const elf::Segment& segment : original.segments) {
      if (segment.type == elf::pt_load && slot.offset - segment.offset < segment.file_size) {
        slot.offset = copy.offset_of(segment.address + (slot.offset - segment.offset));
        break;
      }
    }
  }
}

/// Writes a binary with its edits, and with zeros over its compiled-in prefix strings. It then
/// parses the copy, so that a bug in an editor shows here and not on the user's machine.
void copy_binary(Origin& origin, const Path& copy) {
  Rewrite blanked(origin.bytes.open());
  for (const PathSlot& slot : origin.relocations.slots) {
    blanked.put(slot.offset, Block{std::string(slot.size, '\0')});
  }
  const Image image = blanked.image();
  write_image(origin.edits == Edits{} ? image : edited(image, *origin.binary, origin.edits), copy);
  const std::string fault = fault_in_copy(Image::of_file(copy), *origin.binary, origin.edits);
  if (!fault.empty()) {
    throw Uneditable("the edited copy " + fault +
                     detail("fix", "leave it as it is with --keep, and report this"));
  }
  if (!origin.relocations.empty()) {
    update_slot_offsets(image, Image::of_file(copy), origin.relocations.slots);
  }
}

/// Writes a text file without the install prefix, and records where the runtime must insert the
/// bundle's directory.
void copy_text(Origin& origin, const std::vector<PrefixMention>& mentions, const Path& copy) {
  const Image image = origin.bytes.open();
  std::string text;
  std::uint64_t done = 0;
  for (const PrefixMention& mention : mentions) {
    text += image.up_to(done, mention.offset - done);
    origin.relocations.insertions.push_back(text.size());
    done = mention.offset + mention.length;
  }
  text += image.up_to(done, image.size() - done);
  write_image(Image::of_bytes(text), copy);
}

}  // namespace

void write_image(const Image& image, const Path& path) {
  const os::File file = os::File::create(text_of(path), os::Readers::owner, false);
  for (std::uint64_t offset = 0; offset < image.size(); offset += Image::chunk_size) {
    const std::string chunk = image.up_to(offset, Image::chunk_size);
    file.write_at(offset, std::as_bytes(std::span(chunk)));
  }
}

void apply_edits(Plan& plan, const Path& scratch, FileCache& files, Diagnostics& diagnostics) {
  const Path folder = scratch / "edited" / plan.platform / plan.variant.name;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    const bool may_be_text =
        origin.binary == nullptr && !plan.prefix.spellings.empty() &&
        !matches_any(plan.contents.keep, plan.variant.files[file].name, plan.platform);
    const std::vector<PrefixMention> mentions =
        may_be_text ? prefix_in_text(origin.bytes.open(), plan.prefix)
                    : std::vector<PrefixMention>();
    if (origin.edits == Edits{} && origin.relocations.empty() && mentions.empty()) {
      continue;
    }
    const Path copy = folder / std::to_string(file);
    std::filesystem::create_directories(folder);
    try {
      mentions.empty() ? copy_binary(origin, copy) : copy_text(origin, mentions, copy);
      plan.variant.files[file].original_sha256 = files.sha256(origin.bytes);
      origin.bytes = {copy, 0, std::filesystem::file_size(copy)};
    } catch (const std::runtime_error& error) {
      diagnostics.error(plan.about(file) + "cannot be edited: " + error.what());
    }
  }
}

}  // namespace nb::pack
