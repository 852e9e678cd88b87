// Opening a bundle gives a foreseen error or files of the listed sizes, and leaves nothing behind.
// An input is a ZIP; or else, since a ZIP's CRC would stop most changes to the manifest, it is a
// manifest, a NUL, and the bytes of every object.
#include <nativebundle/nativebundle.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace {

struct Entries {
  std::string_view manifest;
  std::string_view object;
  std::string_view unread;

  static int open(void* user, const char* entry) {
    auto& self = *static_cast<Entries*>(user);
    self.unread = std::string_view(entry).ends_with(".json") ? self.manifest : self.object;
    return 1;
  }

  static int64_t read(void* user, void* buffer, size_t capacity) {
    auto& self = *static_cast<Entries*>(user);
    const std::size_t count = self.unread.copy(static_cast<char*>(buffer), capacity);
    self.unread.remove_prefix(count);
    return static_cast<int64_t>(count);
  }
};

nb_error* open_input(std::string_view input, nb_bundle** bundle) {
  nb_options options{};
  options.size = sizeof options;
  options.name = "seed";
  options.tmpdir = "root";
  options.log = NB_LOG_OFF;
  if (input.starts_with("PK")) {
    return nb_open_memory(input.data(), input.size(), &options, bundle);
  }
  const std::size_t end = std::min(input.find('\0'), input.size());
  Entries entries{input.substr(0, end), input.substr(std::min(end + 1, input.size())), {}};
  const nb_source source{sizeof source, &entries,      nullptr, nullptr,
                         Entries::open, Entries::read, nullptr, nullptr};
  return nb_open_source(&source, &options, bundle);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::filesystem::create_directory("root");
  nb_bundle* bundle = nullptr;
  nb_error* error = open_input({data, size}, &bundle);
  bool sound = error == nullptr || nb_error_code(error) != NB_INTERNAL;
  for (std::size_t i = 0; bundle != nullptr && i < nb_bundle_info(bundle)->file_count; ++i) {
    const nb_file& file = *nb_bundle_file(bundle, i);
    sound = sound && std::filesystem::file_size(file.path) == file.size;
  }
  nb_error_free(error);
  nb_bundle_release(bundle);
  if (!sound || !std::filesystem::is_empty("root")) {
    std::abort();
  }
  return 0;
}
