// nbpack reads ZIP entries of every compression method that common tools write.
#include <map>

#include "support/manifests.hpp"
#include "support/workspace.hpp"

using namespace test;
TEST_SUITE_BEGIN("native");

namespace {

std::string little_endian(std::uint64_t value, std::size_t width) {
  std::string bytes;
  for (; bytes.size() < width; value >>= 8U) {
    bytes += static_cast<char>(value);
  }
  return bytes;
}

/// Writes ZIPs whose one entry, "notes", was compressed by another program.
struct OneEntryZip : Workspace {
  OneEntryZip() {
    library("libf.so", "");
    // It is itself compressed data, which must not be decompressed a second time.
    output_of({"sh", "-ec", "seq 60000 | xz -0 >notes; seq 60000 >>notes; gzip -k notes"});
    const std::string gzip = read_file("notes.gz");
    crc = gzip.substr(gzip.size() - 8, 4);
  }

  void write_zip(unsigned method, unsigned flags, const std::string& data) const {
    const std::string fields = little_endian(63, 2) + little_endian(flags, 2) +
                               little_endian(method, 2) + little_endian(0, 4) + crc +
                               little_endian(data.size(), 4) +
                               little_endian(read_file("notes").size(), 4) + little_endian(5, 4);
    const std::string entry = "PK\3\4" + fields + "notes" + data;
    const std::string record =
        "PK\1\2" + little_endian(63, 2) + fields + std::string(14, '\0') + "notes";
    write_file("a.zip", entry + record + "PK\5\6" + little_endian(0, 4) + little_endian(1, 2) +
                            little_endian(1, 2) + little_endian(record.size(), 4) +
                            little_endian(entry.size(), 4) + little_endian(0, 2));
  }

  std::string crc;
  const Words arguments{"libf.so", "--data", "a.zip/notes", "-o", "app.nbundle"};
};

}  // namespace

TEST_CASE_FIXTURE(OneEntryZip, "an entry of bzip2 or LZMA or xz or zstd is read and checked") {
  const auto packed_by = [](const std::string& command) {
    return output_of({"sh", "-ec", command + " <notes"});
  };
  // A ZIP's LZMA data has its own header before the properties, and no size after them.
  const std::string lzma = packed_by("xz -0 --format=lzma");
  const std::map<unsigned, std::string> methods{
      {12, packed_by("bzip2")},
      {14, std::string("\x09\x04\x05\x00", 4) + lzma.substr(0, 5) + lzma.substr(13)},
      {93, packed_by("zstd")},
      {95, packed_by("xz -0")}};
  for (const auto& method : methods) {
    CAPTURE(method.first);
    const unsigned flags = method.first == 14 ? 2 : 0;  // the data ends with a marker
    write_zip(method.first, flags, method.second);
    pack(arguments);
    const std::string folder = "out" + std::to_string(method.first);
    output_of({built("NBPACK"), "extract", "app.nbundle", "-o", folder});
    CHECK((read_file(folder + "/notes") == read_file("notes")));

    write_zip(method.first, flags, method.second.substr(0, method.second.size() / 2));
    CHECK_HAS(nbpack(Words{"build"} + arguments).err, "cannot read a.zip: notes");
  }
}

TEST_CASE_FIXTURE(OneEntryZip,
                  "an entry with an unknown method or a wrong size or CRC is refused") {
  const auto error = [&] { return nbpack(Words{"build"} + arguments).err; };
  const std::string notes = read_file("notes");
  write_zip(98, 0, notes);
  CHECK_HAS(error(), "compression method 98, and nbpack reads only deflate, bzip2, LZMA");
  write_zip(0, 0, notes + "more");
  CHECK_HAS(error(), "does not have the size");
  write_zip(0, 0, notes.substr(1));
  CHECK_HAS(error(), "does not have the size");
  write_zip(0, 0, notes.substr(1) + "x");
  CHECK_HAS(error(), "its CRC-32 is wrong");
}

TEST_CASE_FIXTURE(OneEntryZip, "an empty entry is read however a tool has stored it") {
  write_file("notes", "");
  crc = std::string(4, '\0');
  for (const unsigned method : {0U, 8U}) {
    write_zip(method, 0, method == 0 ? std::string("\3\0", 2) : "");
    pack(arguments);
    CHECK(file_named(variant_of(), "notes").content.size == 0);
  }
}
