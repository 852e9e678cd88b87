// Reads a bundle from a ZIP archive, in a file or in memory, for the C and C++ runtime.
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/layout.hpp"
#include "format/platform.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "source/archives.hpp"
#include "source/zip_entry.hpp"

namespace nb {
namespace {

/// An archive with its records indexed by name. If a name occurs twice, the first entry counts.
struct IndexedZip {
  explicit IndexedZip(ZipArchive zip) : archive(std::move(zip)) {
    for (const ZipRecord& record : archive.records()) {
      if (records.emplace(record.name, &record).second) {
        entries.push_back(record.name);
      }
    }
  }

  ZipArchive archive;
  std::vector<std::string> entries;
  std::map<std::string_view, const ZipRecord*> records;
};

class ZipSource final : public Source {
 public:
  explicit ZipSource(ZipArchive zip) : ZipSource(std::make_shared<IndexedZip>(std::move(zip))) {}
  explicit ZipSource(std::shared_ptr<IndexedZip> index) : index_(std::move(index)) {}

  [[nodiscard]] std::string description() const override { return zip_.description(); }
  [[nodiscard]] const std::vector<std::string>* entries() const override {
    return &index_->entries;
  }

  bool open(const std::string& entry) override {
    const auto found = index_->records.find(entry);
    if (found == index_->records.end()) {
      return false;
    }
    // A packed file's entry is checked later by SHA-256, so only other entries need the CRC-32.
    open_entry_ = open_zip_entry(zip_, *found->second, decode_stored_or_deflated,
                                 entry.ends_with(object_suffix) ? CheckCrc::no : CheckCrc::yes);
    return true;
  }

  std::size_t read_some(std::span<std::byte> buffer) override { return open_entry_(buffer); }

  /// This does nothing on Windows, where most tools cannot replace a file that is open.
  void keep_open() override {
    if (!zip_.file() || !reopener() || is_windows(os::platform())) {
      return;
    }
    zip_.file()->handle().watch();
    set_reopener([index = index_, by_path = reopener()] {
      return index->archive.file()->handle().is_intact() ? std::make_unique<ZipSource>(index)
                                                         : by_path();
    });
  }

 private:
  std::shared_ptr<IndexedZip> index_;
  const ZipArchive& zip_ = index_->archive;
  ByteStream open_entry_;
};

}  // namespace

std::unique_ptr<Source> zip_file_source(const std::string& path) {
  return std::make_unique<ZipSource>(
      ZipArchive(printable(path), std::make_shared<os::File>(os::File::open(path))));
}

std::unique_ptr<Source> zip_memory_source(std::span<const std::byte> bytes) {
  const auto index = std::make_shared<IndexedZip>(ZipArchive("the bundle in memory", bytes));
  auto source = std::make_unique<ZipSource>(index);
  // The caller may free the memory after the open. The static memory of a program or a library,
  // where an embedded bundle lies, stays as long as that module, so it can be read again later.
  if (os::lies_in_a_module(bytes)) {
    source->set_reopener([bytes, index] {
      if (!os::lies_in_a_module(bytes)) {
        throw Error(NB_IO, "the library that held the bundle has been unloaded");
      }
      return std::make_unique<ZipSource>(index);
    });
  }
  return source;
}

}  // namespace nb
