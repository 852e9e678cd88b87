#include "base/text.hpp"
#include "format/layout.hpp"
#include "os/file.hpp"
#include "source/archives.hpp"

namespace nb {
namespace {

/// Keeps a failure to read the source from being taken for a failure of the unpacking root.
template <typename Action>
auto reading(Action action) {
  try {
    return action();
  } catch (const os::FileError& error) {
    throw Error(NB_IO, error.what());
  }
}

/// It follows links, as build tools make them.
class FolderSource final : public Source {
 public:
  explicit FolderSource(std::string path) : path_(std::move(path)) {
    for (const std::string& bundle : list(std::string(entry_root))) {
      for (const std::string& platform : list(bundle + '/')) {
        for (std::string& entry : list(platform + '/')) {
          entries_.push_back(std::move(entry));
        }
      }
    }
  }

  [[nodiscard]] std::string description() const override { return printable(path_); }
  [[nodiscard]] const std::vector<std::string>* entries() const override { return &entries_; }

  bool open(const std::string& entry) override {
    return reading([&] {
      const std::string path = os::join(path_, entry);
      if (os::kind_behind_links(path) != os::Kind::file) {
        return false;
      }
      file_ = os::File::open(path);
      offset_ = 0;
      return true;
    });
  }

  std::size_t read_some(std::span<std::byte> buffer) override {
    const std::size_t count = reading([&] { return file_->read_at(offset_, buffer); });
    offset_ += count;
    return count;
  }

 private:
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const {
    std::vector<std::string> names;
    const std::string path = os::join(path_, folder);
    if (os::kind_behind_links(path) == os::Kind::directory) {
      os::Listing listing(path);
      while (const auto name = listing.next()) {
        names.push_back(folder + std::string(*name));
      }
    }
    return names;
  }

  std::string path_;
  std::vector<std::string> entries_;
  std::optional<os::File> file_;
  std::uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<Source> folder_source(const std::string& path) {
  return std::make_unique<FolderSource>(path);
}

std::unique_ptr<Source> path_source(const std::string& path) {
  std::string real;
  try {
    real = os::real_path(path);
  } catch (const os::FileError& error) {
    throw Error(NB_NO_BUNDLE, error.what());
  }
  std::unique_ptr<Source> source =
      os::status(real).kind == os::Kind::directory ? folder_source(path) : zip_file_source(path);
  source->set_reopener([real] { return path_source(real); });
  return source;
}

}  // namespace nb
