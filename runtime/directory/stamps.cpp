#include "directory/stamps.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

std::string stamp_of(const os::Status& status) {
  return std::to_string(status.number) + ' ' + std::to_string(status.size) + ' ' +
         std::to_string(status.changed);
}

/// File times may advance only every few milliseconds, and a file that is written again within the
/// same tick keeps its stamp. So read() accepts only stamps that are older than the stamps file,
/// and this function waits for the next tick to make the stamps file newer than `time`.
void make_newer_than(const std::string& path, std::int64_t time) {
  constexpr int most_milliseconds = 16;
  for (int waited = 0; waited < most_milliseconds && os::status(path).changed <= time; ++waited) {
    os::sleep_for(std::chrono::milliseconds(1));
    os::touch(path);
  }
}

}  // namespace

Stamps::Stamps(std::string folder, const Settings& settings)
    : folder_(std::move(folder)),
      enabled_(settings.trusted_keys.empty()),
      for_all_files_(settings.cache_check == NB_CACHE_CHECK_STAMP) {}

bool Stamps::can_skip_hashing(const File& file, const os::Status& status, bool is_required) {
  return applies_to(file) && (for_all_files_ || !is_required) && matches(file, status);
}

void Stamps::record(const File& file, const os::Status& status) {
  if (applies_to(file) && status.changed != 0 && !matches(file, status)) {
    const std::string& stamp = stamps_[file.name] = stamp_of(status);
    unsaved_lines_ += stamp + '\t' + file.name + '\n';
    latest_unsaved_change_ = std::max(latest_unsaved_change_, status.changed);
  }
}

void Stamps::record_written(const FileList& files) {
  for (const File* file : files) {
    if (applies_to(*file)) {
      record(*file, os::status(os::join(folder_, file->name)));
    }
  }
  save();
}

void Stamps::save() {
  const std::string lines = std::exchange(unsaved_lines_, {});
  if (lines.empty()) {
    return;
  }
  try {
    if (!can_append_) {
      os::remove_tree(path());
      os::File::create(path(), os::Readers::everyone, false);
    }
    // Appending keeps the cost of unpacking one on-demand file independent of the number of stamps.
    os::append_to_file(path(), lines);
    can_append_ = true;
    make_newer_than(path(), std::exchange(latest_unsaved_change_, 0));
  } catch (const Error&) {  // The next start hashes those files again.
    can_append_ = false;
  }
}

bool Stamps::matches(const File& file, const os::Status& status) {
  if (!std::exchange(has_been_read_, true)) {
    read();
  }
  const auto found = stamps_.find(file.name);
  return found != stamps_.end() && found->second == stamp_of(status);
}

void Stamps::read() {
  const os::Status status = os::status(path());
  if (!is_safe_file(status) || status.size > limits::manifest_bytes) {
    return;
  }
  std::vector<std::string> lines;
  try {
    lines = split(os::File::open(path()).text_at(0, static_cast<std::size_t>(status.size)), '\n');
  } catch (const os::FileError&) {
    return;
  }
  for (const std::string& line : lines) {
    const std::size_t tab = line.find('\t');
    if (tab != std::string::npos &&
        std::strtoll(line.c_str() + (line.rfind(' ', tab) + 1), nullptr, 10) < status.changed) {
      stamps_[line.substr(tab + 1)] = line.substr(0, tab);
    }
  }
  // An incomplete last line would corrupt the next one, and lines that are out of date must not
  // pile up. Starting afresh costs only one more hashing of each file.
  can_append_ = lines.back().empty() && lines.size() - 1 <= 2 * stamps_.size();
  if (!can_append_) {
    stamps_.clear();
  }
}

}  // namespace nb
