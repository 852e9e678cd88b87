#include "binary/path_strings.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "binary/elf_file.hpp"
#include "format/platform.hpp"
#include "util/glob.hpp"

namespace nb::pack {
namespace {

constexpr std::size_t longest_path_string = 4096;
constexpr std::size_t shortest_path_string = 4;

void add_words_of(std::string_view text, std::set<std::string>& words) {
  // An absolute path may contain spaces, so the whole string is a candidate too.
  if (text.size() >= shortest_path_string && text.starts_with('/') && !names_source_code(text)) {
    words.emplace(text);
  }
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" \"':;=", start), text.size());
    const std::string_view word = text.substr(start, end - start);
    if (word.size() >= shortest_path_string && contains(word, "/") && !names_source_code(word)) {
      words.emplace(word);
    }
    start = end + 1;
  }
}

/// Returns the PT_LOAD segments, except one that has only code.
std::vector<elf::Segment> segments_with_data(const elf::ElfFile& file) {
  using namespace elf;
  std::vector<Segment> loaded = file.segments;
  std::erase_if(loaded, [](const Segment& each) { return each.type != pt_load; });
  std::vector<Segment> found;
  for (std::size_t index = 0; index < loaded.size(); ++index) {
    // A segment between a non-executable one and a read-only one comes from -z separate-code.
    const bool only_code = (loaded[index].flags & pf_x) != 0 && index > 0 &&
                           (loaded[index - 1].flags & pf_x) == 0 && index + 1 < loaded.size() &&
                           (loaded[index + 1].flags & (pf_x | pf_w)) == 0;
    if (!only_code) {
      found.push_back(loaded[index]);
    }
  }
  return found;
}

void scan_for_strings(const Image& image, std::string_view part,
                      const std::function<void(std::string_view)>& take) {
  const auto is_text = [](char c) { return static_cast<unsigned char>(c) >= ' ' && c != '\x7f'; };
  for (std::uint64_t offset = 0; offset < image.size(); offset += Image::chunk_size) {
    const std::size_t before = std::min<std::uint64_t>(offset, longest_path_string);
    const std::string text =
        image.up_to(offset - before, before + Image::chunk_size + longest_path_string);
    for (std::size_t found = text.find(part, before); found < before + Image::chunk_size;) {
      const auto at = text.begin() + static_cast<std::ptrdiff_t>(found);
      const auto start = std::find_if_not(std::make_reverse_iterator(at), text.rend(), is_text);
      const auto end = std::find_if_not(at, text.end(), is_text);
      const std::string_view string(start.base(), end);
      if (end != text.end() && *end == '\0' && !string.empty() && string != part &&
          string.size() < longest_path_string) {
        take(string);
      }
      found = text.find(part, static_cast<std::size_t>(end - text.begin()) + 1);
    }
  }
}

}  // namespace

std::vector<StringArea> string_areas(const Extent& bytes, const Binary& binary) {
  if (!binary.elf) {
    return {{bytes.open()}};
  }
  elf::ElfFile file(bytes.open());
  if (file.segment(elf::pt_dynamic) != nullptr) {
    file.read_dynamic();
  }
  std::vector<StringArea> areas;
  for (const elf::Segment& segment : segments_with_data(file)) {
    const std::uint64_t size = segment.file_size;
    // If the string table is in another segment, `table` is `size` and the second area is empty.
    const std::uint64_t table =
        std::min(size, file.tag(elf::dt_strtab).value_or(0) - segment.address);
    const std::uint64_t rest = std::min(size, table + file.strings.bytes().size());
    for (const auto& [start, end] :
         {std::pair<std::uint64_t, std::uint64_t>{0, table}, {rest, size}}) {
      areas.push_back({file.image.part(segment.offset + start, end - start), segment.offset + start,
                       segment.address + start});
    }
  }
  return areas;
}

void for_each_string(const Extent& bytes, const Binary& binary, std::string_view part,
                     const std::function<void(std::string_view)>& take) {
  const auto known = loader_strings(binary);
  for (const StringArea& area : string_areas(bytes, binary)) {
    scan_for_strings(area.image, part, [&](std::string_view string) {
      if (!known.contains(string)) {
        take(string);
      }
    });
  }
}

std::set<std::string> path_strings(const Extent& bytes, const Binary& binary) {
  std::set<std::string> words;
  for_each_string(bytes, binary, "/", [&](std::string_view text) { add_words_of(text, words); });
  return words;
}

std::set<std::string> library_name_strings(const Extent& bytes, const Binary& binary) {
  std::set<std::string> names;
  const bool is_dll = is_windows(binary.platform);
  // A string may follow other data with no NUL between, and a linker may store a name as the tail
  // of a longer string. So the part from "lib" on is a candidate too.
  const auto take = [&](std::string_view text) {
    const auto is_before_name = [](char c) { return contains("/\\ ", {&c, 1}) || (c & 0x80) != 0; };
    const std::string name(std::find_if(text.rbegin(), text.rend(), is_before_name).base(),
                           text.end());
    names.insert(is_dll ? lower_case(name) : name);
    names.insert(name.substr(std::min(name.find("lib"), name.size())));
  };
  for (const std::string& ending : split(is_dll ? ".dll .DLL" : ".so", ' ')) {
    for_each_string(bytes, binary, ending, take);
  }
  if (is_macos(binary.platform)) {
    for_each_string(bytes, binary, ".dylib", take);
  }
  if (is_dll) {
    using namespace std::string_view_literals;
    for (const std::string_view ending : {".\0d\0l\0l\0\0\0"sv, ".\0D\0L\0L\0\0\0"sv}) {
      const std::vector<std::string> wide = dll_names_ending_in(bytes.open(), ending);
      names.insert(wide.begin(), wide.end());
    }
  }
  return names;
}

std::vector<std::string> dll_names_ending_in(const Image& image, std::string_view ending) {
  constexpr std::uint64_t longest_name = 512;
  const unsigned width = ending[1] == '\0' ? 2 : 1;
  std::vector<std::string> names;
  for (const std::uint64_t end : image.find_all(ending)) {
    const std::uint64_t size = std::min(end, longest_name);
    const Block before = image.block(end - size, size);
    std::string name = ".dll";
    for (std::uint64_t place = size; place >= width; place -= width) {
      const std::uint64_t c = before.get({place - width, width});
      if (c < ' ' || c > '~' || c == '/' || c == '\\') {
        break;
      }
      name.insert(name.begin(), static_cast<char>(c));
    }
    names.push_back(lower_case(name));
  }
  return names;
}

std::string glob_of_format(const std::string& format) {
  std::string glob;
  std::size_t done = 0;
  for (auto start = format.find('%'); start != std::string::npos; start = format.find('%', done)) {
    glob += literal_glob(format.substr(done, start - done));
    glob += glob.ends_with('*') ? "" : "*";
    done = std::min(format.find_first_not_of("0123456789.lz", start + 1), format.size() - 1) + 1;
  }
  return glob + literal_glob(format.substr(done));
}

bool is_distinctive_stem(std::string_view start) {
  constexpr std::size_t shortest_stem = 3;
  return start.size() >= shortest_stem + (start.starts_with("lib") ? 3 : 0);
}

std::set<std::string, std::less<>> loader_strings(const Binary& binary) {
  std::set<std::string, std::less<>> strings(binary.run_paths.begin(), binary.run_paths.end());
  strings.insert({binary.own_name, joined(binary.run_paths, ":")});
  for (const Import& import : binary.imports) {
    strings.insert(import.name);
  }
  return strings;
}

bool names_source_code(std::string_view word) {
  constexpr std::array endings{".c",   ".cc",  ".cpp", ".cxx", ".h", ".hh", ".hpp",
                               ".inc", ".tcc", ".rs",  ".go",  ".S", ".pdb"};
  return std::ranges::any_of(endings, [&](const char* ending) { return word.ends_with(ending); });
}

bool may_locate_itself(const Binary& binary) {
  const auto is_dladdr = [](const ElfSymbol& symbol) { return symbol.name.starts_with("dladdr"); };
  return !binary.elf || binary.is_program || std::ranges::any_of(binary.elf->undefined, is_dladdr);
}

}  // namespace nb::pack
