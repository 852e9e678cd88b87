// The C API's nb_description functions, which tell what a bundle holds without unpacking it.
#include <set>

#include "api/boundary.hpp"
#include "load/lookup.hpp"

struct nb_description {
  nb::Manifest manifest;
  nb_summary summary{};
  std::vector<const char*> libraries;
  std::vector<const char*> top_libraries;
};

namespace nb {
namespace {

/// The names of the libraries and plug-ins of all variants, each once. A top library is one that no
/// other file of its variant imports.
std::vector<const char*> library_names(const Manifest& manifest, bool only_top) {
  std::vector<const char*> names;
  std::set<std::string_view> listed;
  for (const Variant& variant : manifest.variants) {
    std::vector<bool> imported(variant.files.size());
    for (const File& file : variant.files) {
      for (const Need& need : file.needs) {
        imported[need.file] = true;
      }
    }
    for (std::size_t index = 0; index < variant.files.size(); ++index) {
      const File& file = variant.files[index];
      if (file.kind != FileKind::data && !(only_top && imported[index]) &&
          listed.insert(file.name).second) {
        names.push_back(file.name.c_str());
      }
    }
  }
  return names;
}

bool sets_environment(const Manifest& manifest) {
  return std::any_of(manifest.variants.begin(), manifest.variants.end(),
                     [](const Variant& variant) { return !variant.environment.empty(); });
}

}  // namespace

nb_error* describe_bundle(const SourceMaker& make_source, const nb_options* options,
                          nb_description** result) noexcept {
  return guarded([&] {
    clear_result(result, "description");
    const Settings settings = read_options(options);
    auto handle = std::make_unique<nb_description>();
    handle->manifest = describe(*make_source(), settings).manifest;
    const Manifest& manifest = handle->manifest;
    handle->libraries = library_names(manifest, /*only_top=*/false);
    handle->top_libraries = library_names(manifest, /*only_top=*/true);
    handle->summary = {manifest.name.c_str(), manifest.version.c_str(), manifest.platform.c_str(),
                       handle->libraries.size(), sets_environment(manifest) ? 1 : 0};
    *result = handle.release();
  });
}

}  // namespace nb

const nb_summary* nb_description_summary(const nb_description* description) {
  return &description->summary;
}

const char* nb_description_library(const nb_description* description, size_t index) {
  return index < description->libraries.size() ? description->libraries[index] : nullptr;
}

const char* nb_description_top_library(const nb_description* description, size_t index) {
  const std::vector<const char*>& names = description->top_libraries;
  return index < names.size() ? names[index] : nullptr;
}

int nb_description_has_library(const nb_description* description, const char* name) {
  // If memory runs out, the answer is "yes": the load that follows then reports the error. After a
  // "no", the caller would silently load the host's library of that name.
  bool found = true;
  nb_error_free(nb::guarded([&] {
    const nb::Manifest& manifest = description->manifest;
    const auto has_it = [&](const nb::Variant& variant) {
      return !nb::libraries_named(variant, manifest.platform, name).empty();
    };
    found =
        name != nullptr && std::any_of(manifest.variants.begin(), manifest.variants.end(), has_it);
  }));
  return found ? 1 : 0;
}

void nb_description_release(nb_description* description) { delete description; }
