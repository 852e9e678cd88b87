#include "binary/pe_file.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nb::pack::pe {
namespace {

constexpr Field address_field{0, 4};
/// Export ordinals have 16 bits, and no real import list is longer either.
constexpr std::uint64_t longest_list = 0x10000;

void require_short(std::uint64_t count) {
  if (count > longest_list) {
    throw Malformed("a list of its imports or exports has no end");
  }
}

}  // namespace

std::string Forwarder::dll() const {
  const std::string module = text.substr(0, text.rfind('.'));
  return contains(module, ".") ? module : module + ".dll";  // as LoadLibrary does
}

PeFile::PeFile(Image file) : image(std::move(file)) {
  constexpr unsigned fixed_size = 24;                        // the signature and the COFF header
  headers_offset = image.block(0x3c, 4).get(address_field);  // e_lfanew
  if (image.up_to(headers_offset, 4) != std::string_view("PE\0\0", 4)) {
    throw Malformed("it starts with MZ, but has no PE header");
  }
  headers = image.block(headers_offset,
                        fixed_size + image.block(headers_offset, fixed_size).get(optional_size));
  if (headers.get(magic) != 0x10b && !is_64_bit()) {
    throw Malformed("its PE header is of no known kind");
  }
  for (std::uint64_t index = 0; index < headers.get(section_count); ++index) {
    sections.push_back(
        image.block(headers_offset + headers.size() + index * section_size, section_size));
    if (sections.back().get(raw_offset) + sections.back().get(raw_size) > image.size()) {
      throw Malformed("a section lies past its end");
    }
  }
}

Field PeFile::place_of(Table table) const {
  return address_field.from((is_64_bit() ? 136 : 120) + 8 * static_cast<unsigned>(table));
}

Span PeFile::span_of(Table table) const {
  // NumberOfRvaAndSizes, the count of data directories, comes just before the first of them.
  const std::uint64_t count = headers.get({place_of(Table::exports).offset - 4, 4});
  if (static_cast<unsigned>(table) >= count || headers.get(place_of(table)) == 0) {
    return {};
  }
  return {headers.get(place_of(table)), headers.get(place_of(table).from(4))};
}

std::uint64_t PeFile::offset_of(std::uint64_t address) const {
  for (const Block& section : sections) {
    const std::uint64_t inside = address - section.get(virtual_address);
    if (inside < section.get(raw_size)) {
      return section.get(raw_offset) + inside;
    }
  }
  if (address >= headers.get(headers_size)) {
    throw Malformed("a table lies in none of its sections");
  }
  return address;
}

Block PeFile::block_at(std::uint64_t address, std::uint64_t count) const {
  return count == 0 ? Block() : image.block(offset_of(address), count);
}

std::string PeFile::text_at(std::uint64_t address) const {
  constexpr std::uint64_t longest_name = 4096;  // Microsoft's compiler truncates longer names
  const std::string bytes = image.up_to(offset_of(address), longest_name);
  return bytes.substr(0, bytes.find('\0'));
}

std::vector<Reference> PeFile::imports() const {
  std::vector<Reference> found;
  const auto read = [&](Table table, unsigned size, Field name) {
    const bool delayed = table == Table::delay_imports;
    for (std::uint64_t address = span_of(table).start; address != 0; address += size) {
      const Block entry = block_at(address, size);
      if (entry.get(name) == 0) {
        break;
      }
      // A linker may omit the lookup table. The address table has the same content on disk.
      const std::uint64_t functions = entry.get({entry.get(address_field) == 0 ? 16U : 0U, 4});
      found.push_back({text_at(entry.get(name)), offset_of(address) + name.offset, delayed,
                       delayed ? 0 : functions});
      require_short(found.size());
    }
  };
  read(Table::imports, 20, {12, 4});
  read(Table::delay_imports, 32, {4, 4});
  return found;
}

std::vector<std::string> PeFile::functions_of(const Reference& import) const {
  const unsigned width = is_64_bit() ? 8 : 4;
  std::vector<std::string> names;
  for (std::uint64_t index = 0; import.functions != 0; require_short(++index)) {
    const std::uint64_t entry = block_at(import.functions + index * width, width).get({0, width});
    if (entry == 0) {
      break;
    }
    if (entry >> (8 * width - 1) == 0) {    // the top bit marks an import by ordinal
      names.push_back(text_at(entry + 2));  // the name follows a 2-byte hint
    }
  }
  return names;
}

std::vector<Forwarder> PeFile::forwarders() const {
  const Span exports = span_of(Table::exports);
  if (exports.start == 0) {
    return {};
  }
  const Block header = block_at(exports.start, export_header_size);
  require_short(header.get({20, 4}));              // NumberOfFunctions
  const std::uint64_t list = header.get({28, 4});  // AddressOfFunctions
  const Block addresses = block_at(list, 4 * header.get({20, 4}));
  std::vector<Forwarder> found;
  for (std::uint64_t place = 0; place < addresses.size(); place += 4) {
    // An address that points back inside the export table is a forwarder's string.
    if (const std::uint64_t address = addresses.get({place, 4});
        address - exports.start < exports.size) {
      found.push_back({text_at(address), offset_of(list) + place});
    }
  }
  std::erase_if(found, [](const Forwarder& each) { return !contains(each.text, "."); });
  return found;
}

std::vector<std::string> PeFile::export_names() const {
  const Span exports = span_of(Table::exports);
  if (exports.start == 0) {
    return {};
  }
  const Block header = block_at(exports.start, export_header_size);
  require_short(header.get({24, 4}));  // NumberOfNames
  const Block addresses = block_at(header.get({32, 4}), 4 * header.get({24, 4}));
  std::vector<std::string> names;
  for (std::uint64_t place = 0; place < addresses.size(); place += 4) {
    names.push_back(text_at(addresses.get({place, 4})));
  }
  return names;
}

}  // namespace nb::pack::pe
