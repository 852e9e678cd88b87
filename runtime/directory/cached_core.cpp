#include "directory/cached_core.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "format/platform.hpp"
#include "os/file.hpp"

namespace nb {

bool is_core_folder(std::string_view name, const std::string& platform) {
  constexpr std::size_t digits = 8;
  const std::size_t dash = name.rfind('-');
  const std::vector<std::string> platforms =
      platform.empty() ? known_platforms() : std::vector{platform};
  return is_hex(name.substr(dash + 1), digits) &&
         std::any_of(platforms.begin(), platforms.end(), [&](const std::string& each) {
           return name.substr(0, dash) == "core-" + each;
         });
}

void publish_core(const std::string& cache, const std::string& name,
                  std::span<const std::byte> bytes) {
  const std::string target = os::join(cache, name);
  const std::string_view core(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (is_safe_file(os::status(target)) &&
      os::File::open(target).text_at(0, core.size() + 1) == core) {
    return;
  }
  const std::unique_ptr<Directory> staging = Directory::create(cache);
  const std::string staged = os::join(staging->path(), "core");
  os::File::create(staged, os::Readers::everyone, true).write_at(0, bytes);
  const std::string folder = os::parent(target);
  os::make_directory(folder, os::Readers::everyone);
  require_safe_folder(folder, os::status(folder));
  os::replace_file(staged, target);
}

}  // namespace nb
