// Files that look like libraries, and that no loader would take.
#include <elf.h>

#include <cstring>
#include <functional>

#include "support/cross.hpp"
#include "support/manifests.hpp"

using namespace test;
TEST_SUITE_BEGIN("native");

namespace {

template <typename Record>
void change(std::string& bytes, std::size_t offset, const std::function<void(Record&)>& how) {
  Record record;
  std::memcpy(&record, &bytes.at(offset), sizeof record);
  how(record);
  std::memcpy(&bytes.at(offset), &record, sizeof record);
}

void change_segments(const std::string& path, const std::function<void(Elf64_Phdr&)>& how) {
  std::string bytes = read_file(path);
  Elf64_Ehdr header;
  std::memcpy(&header, bytes.data(), sizeof header);
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    change(bytes, header.e_phoff + index * sizeof(Elf64_Phdr), how);
  }
  write_file(path, bytes);
}

void check_refused(const std::string& path, const std::string& cause) {
  const Result result = nbpack({"build", path, "-o", "app.nbundle"});
  CHECK(result.status == 1);
  CHECK_HAS(result.err, "error: " + path + ": ");
  CHECK_HAS(result.err, cause);
  CHECK(!exists("app.nbundle"));
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "a library of any format that is cut short anywhere is an error") {
  library("whole/libf.so", exporting("f"));
  dll("whole/f.dll", exporting("f"));
  dylib("arm64", "whole/libf.dylib", "@rpath/libf.dylib", exporting("f"));
  std::size_t files = 0;
  for (const std::string name : {"libf.so", "f.dll", "libf.dylib"}) {
    const std::string bytes = read_file("whole/" + name);
    for (std::size_t size = 4; size < bytes.size(); size += 1 + size / 8) {
      write_file("cut/" + std::to_string(++files) + name, bytes.substr(0, size));
    }
  }
  const Result result = nbpack({"build", "cut", "-o", "app.nbundle"});
  CHECK(result.status == 1);
  CHECK(count_of(result.err, "is truncated or damaged") == files);
}

TEST_CASE_FIXTURE(Workspace, "text that starts as a library does is only an error if it is named") {
  library("lib/libf.so", exporting("f"));
  std::string rows;
  for (int row = 0; row < 200; ++row) {
    rows += ",Mozambique,508\r\n";
  }
  for (const std::string start : {"MZ", "\177ELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}) {
    write_file("lib/countries.csv", start + rows);
    check_refused("lib/countries.csv", "  fix:");
    pack({"lib", "-o", "folder.nbundle"});
    pack({"lib/libf.so", "--data", "lib/countries.csv", "-o", "data.nbundle"});
  }
}

TEST_CASE_FIXTURE(Workspace, "an ELF library that the loader would refuse is refused") {
  library("libf.so", exporting("f"));
  SUBCASE("a misaligned segment") {
    change_segments("libf.so", [](Elf64_Phdr& segment) {
      segment.p_offset += segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 ? 8 : 0;
    });
    check_refused("libf.so", "not aligned");
  }
  SUBCASE("start-up code that may not run") {
    change_segments("libf.so", [](Elf64_Phdr& segment) { segment.p_flags &= PF_R | PF_W; });
    check_refused("libf.so", "its DT_INIT points outside its code");
  }
  SUBCASE("one that forbids dlopen") {
    library("libf.so", exporting("f"), {"-Wl,-z,nodlopen"});
    check_refused("libf.so", "it forbids dlopen");
  }
}

TEST_CASE_FIXTURE(Workspace, "a DLL or a dylib that the loader would refuse is refused") {
  dll("f.dll", exporting("f"));
  std::string bytes = read_file("f.dll");
  constexpr std::size_t section_alignment = 56;
  change<std::uint32_t>(bytes, bytes.find("PE") + section_alignment,
                        [](std::uint32_t& alignment) { alignment = 3000; });
  write_file("f.dll", bytes);
  check_refused("f.dll", "would be refused by the loader: its alignments are not possible");

  dylib("arm64", "libf.dylib", "@rpath/libf.dylib", exporting("f"));
  write_file("libf.dylib", replaced(read_file("libf.dylib"), "__LINKEDIT", "__LINKEDIX"));
  check_refused("libf.dylib", "would be refused by the loader: it lacks a __TEXT or a __LINKEDIT");
}
