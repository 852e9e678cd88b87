// nbpack embed: wraps a bundle in a COFF object file, because Visual C++ has no .incbin. The object
// has one section, which holds the bundle's size and then the bundle.
#include <map>
#include <regex>

#include "archive/bundle_reader.hpp"
#include "base/text.hpp"
#include "binary/image.hpp"
#include "commands/commands.hpp"
#include "os/file.hpp"
#include "write/outputs.hpp"

namespace nb::pack {
namespace {

constexpr std::uint32_t headers_size = 60;  // a 20-byte file header and a 40-byte section header
/// The bundle starts at this offset in the section. Its size comes before it, as a size_t.
constexpr std::uint32_t bundle_offset = 16;
/// Windows does not load a program of 2 GiB or more, and the code needs some of that room.
constexpr std::uint64_t largest_bundle = 0x7000'0000;

/// Returns the file header, the section header, and the section's bytes before the bundle.
std::string start_of_object(std::uint16_t machine, std::uint64_t size) {
  constexpr std::uint32_t read_only_data_aligned_to_16 = 0x4050'0040;
  const std::uint64_t section_size = bundle_offset + size;
  Block start;
  start.add(2, machine).add(2, 1).add(4, 0);                      // one section, and no time stamp
  start.add(4, headers_size + section_size).add(4, 3).add(4, 0);  // three symbols follow it
  start.bytes.append(".rdata\0\0", 8);
  start.add(8, 0).add(4, section_size).add(4, headers_size);
  start.add(12, 0).add(4, read_only_data_aligned_to_16);  // no relocations or line numbers
  return start.add(bundle_offset, size).bytes;
}

/// Returns the symbol table and the string table. The latter starts with its own 4-byte size.
std::string end_of_object(const std::string& name) {
  constexpr std::uint8_t external = 2;
  constexpr std::uint8_t local = 3;
  constexpr std::uint16_t absolute = 0xffff;
  Block table;
  std::string names;
  const auto add = [&](const std::string& symbol, std::uint32_t value, std::uint16_t section,
                       std::uint8_t storage_class) {
    table.add(4, 0).add(4, 4 + names.size()).add(4, value);
    table.add(2, section).add(2, 0).add(1, storage_class).add(1, 0);
    names.append(symbol).push_back('\0');
  };
  // /SAFESEH needs this symbol, whose bit 0 says that no exception handler is unregistered.
  add("@feat.00", 1, absolute, local);
  add(name, bundle_offset, 1, external);
  add(name + "_size", 0, 1, external);
  return table.add(4, 4 + names.size()).bytes + names;
}

}  // namespace

void embed(const EmbedArguments& arguments) {
  const std::map<std::string, std::uint16_t> machines{
      {"win-arm64", 0xaa64}, {"win-x64", 0x8664}, {"win-x86", 0x14c}};
  if (!machines.contains(arguments.platform)) {
    throw UsageError(
        "--platform must be win-arm64, win-x64 or win-x86" +
        detail("fix", "elsewhere, use the assembler's .incbin, as nativebundle_embed does"));
  }
  if (!std::regex_match(arguments.symbol, std::regex("[A-Za-z_][A-Za-z0-9_]{0,200}"))) {
    throw UsageError("--symbol " + in_quotes(arguments.symbol) + " is not a C identifier");
  }
  if (is_folder(arguments.bundle)) {
    throw UsageError("the bundle must be a file");
  }
  const BundleReader checked(arguments.bundle);  // This throws if the file is not a bundle.
  const os::File bundle = os::File::open(text_of(arguments.bundle));
  const std::uint64_t size = bundle.size();
  if (size > largest_bundle) {
    throw Error(NB_IO, shown(arguments.bundle) + " is past the 1.75 GiB that a program can hold" +
                           detail("fix", "ship it as a file beside the program"));
  }

  const auto write = [&](const Sink& sink) {
    const std::string start = start_of_object(machines.at(arguments.platform), size);
    sink(std::as_bytes(std::span(start)));
    std::vector<std::byte> buffer(1U << 20U);
    for (std::uint64_t at = 0; at < size; at += buffer.size()) {
      sink(std::span(buffer).first(bundle.read_at(at, buffer)));
    }
    // On 32-bit Windows, the compiler puts '_' before the name of each C symbol.
    const std::string end =
        end_of_object((arguments.platform == "win-x86" ? "_" : "") + arguments.symbol);
    sink(std::as_bytes(std::span(end)));
  };
  Outputs outputs;
  outputs.protect({arguments.bundle});
  outputs.claim(OutputKind::object, arguments.output);
  write_new_file(outputs.staged(arguments.output), write);
  outputs.commit();
}

}  // namespace nb::pack
