// Edited DLLs, as LLVM's tools read them. tests/platforms loads such copies under Wine.
#include "support/cross.hpp"

using namespace test;
TEST_SUITE_BEGIN("native");

namespace {

struct EditedDll : Workspace {
  EditedDll() { dll("lib/dep.dll", exporting("dep")); }

  static std::string link_top(const Words& link = {}) {
    dll("lib/top.dll", exporting("top", {"dep"}), Words{"lib/dep.dll.lib"} + link);
    return read_file("lib/top.dll");
  }

  /// Has nbpack rename the import of this DLL, and extracts the result as out/top.dll.
  static void edit(const std::string& bytes) {
    write_file("lib/top.dll", bytes);
    pack({"lib/top.dll", "--isolate", "-o", "app.nbundle"});
    output_of({built("NBPACK"), "extract", "app.nbundle", "-o", "out"});
    CHECK_HAS(output_of({"llvm-readobj", "--coff-imports", "out/top.dll"}), "Name: dep-");
  }

  /// One value for each section header.
  static std::vector<std::size_t> section_field(const std::string& name) {
    std::vector<std::size_t> values;
    const std::string headers = output_of({"llvm-readobj", "--sections", "out/top.dll"});
    for (const std::string& line : lines_with(headers, "    " + name + ": ")) {
      values.push_back(std::stoul(line.substr(line.find(':') + 1), nullptr, 0));
    }
    return values;
  }

  static void check_sections_are_adjacent() {
    const auto addresses = section_field("VirtualAddress");
    const auto sizes = section_field("VirtualSize");
    const auto offsets = section_field("PointerToRawData");
    const auto raw_sizes = section_field("RawDataSize");
    REQUIRE(addresses.size() > 1);
    for (std::size_t next = 1; next < addresses.size(); ++next) {
      CHECK(addresses[next] == (addresses[next - 1] + sizes[next - 1] + 4095) / 4096 * 4096);
      CHECK(offsets[next] == offsets[next - 1] + raw_sizes[next - 1]);
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(EditedDll, "a new section is adjacent to a last section that is padded") {
  std::string bytes = link_top();
  const std::size_t raw_size = bytes.find(".pdata") + 16;
  REQUIRE(bytes.substr(raw_size, 4) == std::string("\0\2\0\0", 4));
  bytes[raw_size + 1] = 0x22;  // from 0x200 to 0x2200
  edit(bytes + std::string(0x2000, '\0'));
  check_sections_are_adjacent();
}

TEST_CASE_FIXTURE(EditedDll, "what follows a DLL's sections still follows them after an edit") {
  std::string bytes = link_top({"/debug:symtab"});
  bool has_room = true;
  SUBCASE("with room for another section header") {}
  SUBCASE("with none") {
    has_room = false;
    bytes[bytes.find(".pdata") + 40] = 'x';
  }
  edit(bytes + "appended data");
  CHECK(nb::contains(read_file("out/top.dll"), ".nbpack") == has_room);
  check_sections_are_adjacent();
  CHECK(read_file("out/top.dll").ends_with("appended data"));
  CHECK_HAS(output_of({"llvm-nm", "out/top.dll"}), " T top\n");
}

TEST_CASE_FIXTURE(EditedDll, "--isolate warns if a DLL may ask LoadLibrary for a renamed one") {
  dll("system/kernel32.dll", exporting("LoadLibraryW"));
  const auto warns_of = [](const std::string& literal) {
    dll("lib/top.dll",
        exporting("top", {"dep", "LoadLibraryW"}) +
            "__declspec(dllexport) const void* name = " + literal + ';',
        {"lib/dep.dll.lib", "system/kernel32.dll.lib"});
    return nb::contains(pack({"lib/top.dll", "--isolate", "-o", "app.nbundle"}).err,
                        "may ask LoadLibrary for dep.dll");
  };
  CHECK(warns_of(R"("dep.dll")"));
  CHECK(warns_of(R"(L"plugins\\DEP.DLL")"));
  CHECK(!warns_of(R"("other_dep.dll")"));
}
