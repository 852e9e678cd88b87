#include "binary/macho_file.hpp"

#include <algorithm>

namespace nb::pack::macho {

bool is_import(const Block& command) {
  const std::uint64_t kind = command.get(cmd);
  return kind == lc_load_dylib || kind == lc_reexport_dylib || kind == lc_load_upward_dylib ||
         kind == lc_load_weak_dylib || kind == lc_lazy_load_dylib;
}

std::string name_in(const Block& command, Field name) {
  const std::uint64_t start = command.get(name);
  const std::size_t end = command.bytes.find('\0', start);
  if (start < name.offset + name.width || end == std::string::npos) {
    throw Malformed("a name lies outside its load command");
  }
  return command.bytes.substr(start, end - start);
}

MachoFile::MachoFile(Image file)
    : image(std::move(file)), header(image.block(0, image.up_to(0, 1) == "\xcf" ? 32 : 28)) {
  const Block list = image.block(header.size(), header.get(sizeofcmds));
  for (std::uint64_t start = 0; commands.size() < header.get(ncmds);) {
    const Block& added = commands.emplace_back(list.part(start, list.get(cmdsize.from(start))));
    if (added.get(cmd) == lc_segment_64) {
      image.require(added.get(fileoff), added.get(filesize));
    }
    start += added.size();
  }
}

const Block* MachoFile::command(std::uint64_t kind) const {
  const auto found =
      std::ranges::find_if(commands, [&](const Block& each) { return each.get(cmd) == kind; });
  return found == commands.end() ? nullptr : &*found;
}

Block* MachoFile::segment(const std::string& name) {
  const auto found = std::ranges::find_if(commands, [&](const Block& each) {
    return each.get(cmd) == lc_segment_64 && each.part(8, name.size() + 1).bytes == name + '\0';
  });
  return found == commands.end() ? nullptr : &*found;
}

std::optional<Block> MachoFile::code_directory() const {
  const Block* place = command(lc_code_signature);
  if (place == nullptr) {
    return std::nullopt;
  }
  const Block signature = data_of(*place, Order::big);
  if (signature.size() < 12 || signature.get({0, 4}) != signature_magic) {
    return std::nullopt;  // the space was reserved, but holds no signature
  }
  // After a 12-byte header, each blob has a type and an offset. Type 0 is the code directory.
  for (std::uint64_t index = 0; index < signature.get({8, 4}); ++index) {
    if (signature.get({12 + 8 * index, 4}) == 0) {
      const std::uint64_t start = signature.get({16 + 8 * index, 4});
      return signature.part(start, signature.get({start + 4, 4}));
    }
  }
  return std::nullopt;
}

}  // namespace nb::pack::macho
