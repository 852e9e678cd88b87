// Any bytes must be safe to read as a library. Whatever is read as one must be safe to edit, and
// the copy safe to check.
#include "edit/edit.hpp"

namespace {

using namespace nb::pack;

Edits every_edit_of(const Binary& binary) {
  Edits edits;
  edits.soname = binary.elf || !binary.own_name.empty() ? "a-new-and-longer-name" : "";
  for (const Import& import : binary.imports) {
    edits.replace_needed[import.name] = "renamed-" + import.name;
  }
  edits.sign = true;
  if (binary.elf) {
    edits.add_needed = {"libadded.so"};
    edits.run_paths = {"$ORIGIN"};
    edits.clear_execstack = edits.strip = true;
    for (const UniqueSymbol& symbol : binary.elf->unique) {
      (symbol.name.size() % 2 == 0 ? edits.own_symbols : edits.borrowed_symbols)
          .insert(symbol.name);
    }
  }
  return edits;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const Image image = Image::of_bytes({data, size});
  for (const Binary& binary : read_image(image).binaries) {
    const Image slice = image.part(binary.offset, binary.size);
    const Edits edits = every_edit_of(binary);
    try {
      if (binary.signature != Signature::none && binary.platform.starts_with("osx-")) {
        has_stale_signature(slice);
      }
      fault_in_copy(edited(slice, binary, edits), binary, edits);
    } catch (const Malformed&) {
      continue;
    } catch (const Uneditable&) {
      continue;
    }
  }
  return 0;
}
