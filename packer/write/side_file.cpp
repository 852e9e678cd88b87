#include "write/side_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "read/whole_file.hpp"
#include "report/diagnostics.hpp"

namespace nb::pack {

void require_free(const std::string& flag, const Path& file, const std::set<Path>& others) {
  const bool exists = os::kind_behind_links(text_of(file)) == os::Kind::file;
  const auto is_it = [&](const Path& other) {
    return exists ? os::same_file(text_of(other), text_of(file)) : other == file;
  };
  if ((exists && read_start(file, 256).find('\0') != std::string::npos) ||
      std::any_of(others.begin(), others.end(), is_it)) {
    throw UsageError(flag + " would overwrite " + shown(file) + ", which is no " + flag.substr(2));
  }
}

void write_side_file(const Path& file, const std::string& text) {
  std::filesystem::create_directories(std::filesystem::absolute(file).parent_path());
  std::ofstream stream(file, std::ios::binary);
  stream << text;
  stream.close();
  if (!stream) {
    throw Error(NB_IO,
                "cannot write " + shown(file) + ": " + std::generic_category().message(errno));
  }
}

}  // namespace nb::pack
