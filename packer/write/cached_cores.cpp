#include "write/cached_cores.hpp"

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "format/file_names.hpp"
#include "host/host.hpp"
#include "os/file.hpp"
#include "read/glob.hpp"
#include "read/whole_file.hpp"

namespace nb::pack {
namespace {

constexpr std::string_view cores_in_a_jar = "META-INF/nativebundle-core/";
constexpr std::size_t largest_core = 16U << 20U;

/// `name` is core-<platform>-<crc32>/<file>.
bool is_core_for(const std::string& name, const std::string& platform) {
  const std::vector<std::string> parts = split(name, '/');
  const std::string prefix = "core-" + platform + '-';
  return parts.size() == 2 && parts[0].starts_with(prefix) &&
         is_hex(parts[0].substr(prefix.size()), 8) && !file_name_problem(name, platform);
}

void publish_core(const std::string& cache, const std::string& name, const std::string& bytes) {
  const std::unique_ptr<Directory> staging = Directory::create(cache);
  const std::string staged = os::join(staging->path(), "core");
  os::File::create(staged, os::Readers::everyone, true)
      .write_at(0, std::as_bytes(std::span(bytes)));
  os::make_directory(os::join(cache, os::parent(name)), os::Readers::everyone);
  os::replace_file(staged, os::join(cache, name));
}

/// The program is in bin/, or in share/nativebundle/nbpack/<platform>/.
Path installed_cores() {
  const Path above = host::program_path().parent_path().parent_path();
  const Path beside = above.parent_path();
  return above.filename() == "nbpack" && beside.filename() == "nativebundle"
             ? beside / "cores"
             : above / "share/nativebundle/cores";
}

}  // namespace

void add_cores_to_cache(const std::string& cache, const std::string& platform, Source& bundle) {
  const Path installed = installed_cores();
  for (const Path& core : expand_glob(installed, "*/*")) {
    const std::string name = text_of(core.lexically_relative(installed));
    if (is_core_for(name, platform)) {
      publish_core(cache, name, read_whole_file(core));
    }
  }
  for (const std::string& entry : *bundle.entries()) {
    const std::string name = entry.substr(std::min(entry.size(), cores_in_a_jar.size()));
    if (entry.starts_with(cores_in_a_jar) && is_core_for(name, platform)) {
      publish_core(cache, name, bundle.read_entry(entry, largest_core).value());
    }
  }
}

}  // namespace nb::pack
