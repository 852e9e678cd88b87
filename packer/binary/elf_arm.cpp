// Reads the float ABI and the CPU architecture of a 32-bit ARM library, so that nbpack can choose
// among several builds. Arm's "Addenda to the ABI for the Arm Architecture" defines the attributes.
#include <map>

#include "binary/formats.hpp"

namespace nb::pack::elf {
namespace {

std::uint64_t take_leb128(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) {
      break;
    }
  }
  return value;
}

/// Returns the numeric attributes that apply to the whole file, by tag. Linkers write them first.
std::map<std::uint64_t, std::uint64_t> arm_attributes(const std::string& section) {
  // The section starts with a version byte, a 4-byte length, "aeabi\0", Tag_File (1) and a 4-byte
  // size. That size counts the 5 bytes of the tag and of itself.
  constexpr std::size_t first_attribute = 16;
  std::map<std::uint64_t, std::uint64_t> numbers;
  if (section.size() < first_attribute || section.compare(5, 7, std::string("aeabi\0\1", 7)) != 0) {
    return numbers;
  }
  const std::uint64_t size = Block{section}.get({12, 4}) - 5;
  for (std::string_view rest = std::string_view(section).substr(first_attribute, size);
       !rest.empty();) {
    const std::uint64_t tag = take_leb128(rest);
    // Tag_CPU_raw_name (4), Tag_CPU_name (5) and the odd tags above 32 hold a C string.
    // Tag_compatibility (32) holds a number and then a string. The others hold a number.
    const bool is_text = tag == 4 || tag == 5 || (tag > 32 && tag % 2 == 1);
    if (!is_text) {
      numbers[tag] = take_leb128(rest);
    }
    if ((is_text || tag == 32) && !rest.empty()) {
      rest.remove_prefix(std::min(rest.find('\0'), rest.size() - 1) + 1);
    }
  }
  return numbers;
}

}  // namespace

ArmBuild arm_build_of(const ElfFile& file) {
  constexpr std::uint64_t sht_arm_attributes = 0x70000003;
  constexpr std::uint64_t hard_float_flag = 0x400;
  constexpr std::uint64_t tag_cpu_arch = 6;
  constexpr std::uint64_t tag_vfp_arguments = 28;
  std::map<std::uint64_t, std::uint64_t> attributes;
  for (const Section& section : file.sections) {
    if (section.type == sht_arm_attributes) {
      attributes = arm_attributes(file.image.up_to(section.offset, smallest_page));
    }
  }
  return {(file.header.get(file.layout.e_flags) & hard_float_flag) != 0 ||
              attributes[tag_vfp_arguments] == 1,
          attributes[tag_cpu_arch]};
}

}  // namespace nb::pack::elf
