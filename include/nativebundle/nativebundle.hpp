// NativeBundle's C++ API, for C++17 and later. It is a thin, header-only layer over nativebundle.h,
// which explains the terms and has the details of each call.
//
//   auto bundle = nativebundle::Bundle::open("calc.nbundle");
//   int sum = bundle.load("calc").symbol<int(int, int)>("add")(2, 3);
//
// Calls are thread-safe. A call that fails throws nativebundle::Error, and can be tried again.
#pragma once

#include <nativebundle/nativebundle.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nativebundle {

/// A failed call. what() says what failed, why, and what to do about it; code() is for programs.
class Error : public std::runtime_error {
 public:
  Error(nb_code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] nb_code code() const noexcept { return code_; }

 private:
  nb_code code_;
};

/// A vector of Ed25519 public keys, as PEM text, that remembers whether it was assigned a value.
/// If you assign a list that turns out to be empty, opening fails instead of skipping the check.
class TrustedKeys : public std::vector<std::string> {
 public:
  TrustedKeys() = default;
  // NOLINTBEGIN(google-explicit-constructor): it is assigned like a plain vector
  TrustedKeys(std::vector<std::string> keys) : vector(std::move(keys)), given_(true) {}
  TrustedKeys(std::initializer_list<std::string> keys) : vector(keys), given_(true) {}
  // NOLINTEND(google-explicit-constructor)
  template <typename Iterator>
  TrustedKeys(Iterator first, Iterator last) : vector(first, last), given_(true) {}

  [[nodiscard]] bool given() const noexcept { return given_ || !empty(); }

 private:
  bool given_ = false;
};

/// How to open a bundle. nb_options describes each field. `tmpdir`, `cache`, `variant` and
/// `override` default to their environment variable, and an empty value turns them off.
struct Options {
  std::optional<std::string> name;
  std::optional<std::string> version;
  std::optional<std::filesystem::path> tmpdir;
  std::optional<std::filesystem::path> cache;
  std::optional<std::string> variant;
  std::vector<std::filesystem::path> system_search;
  /// One of these keys must have signed the bundle. Assigning an empty vector makes opening fail.
  TrustedKeys trusted_keys;
  bool refuse_system_copies = false;
  nb_log_level log = NB_LOG_DEFAULT;
  /// Receives the log instead of stderr. Any exception that it throws is ignored.
  std::function<void(nb_log_level level, std::string_view message)> log_sink;
  /// "name=DIR" uses the files in a folder instead of that bundle's own, without checking them.
  std::optional<std::string> override;
  nb_memory memory = NB_MEMORY_DEFAULT;
  nb_cache_check cache_check = NB_CACHE_CHECK_DEFAULT;
};

/// A file of the chosen variant. nb_file describes the fields.
struct File {
  std::string name;
  std::filesystem::path path;
  std::string sha256;
  std::uint64_t size = 0;
  nb_role role = NB_ROLE_DATA;
  bool jni = false;
  bool loaded = false;  ///< It is loaded through this bundle.
};

/// A variant that the bundle prefers to the chosen one, and why this machine cannot use it.
struct PassedOver {
  std::string variant;
  std::string reason;
};

/// What opening and loading a bundle have done so far, and how long each stage took.
struct Report {
  std::string variant;
  std::vector<PassedOver> passed_over;
  std::vector<File> files;  ///< In load order.
  bool cached = false;
  std::chrono::nanoseconds manifest_time{};
  std::chrono::nanoseconds choose_time{};
  std::chrono::nanoseconds unpack_time{};
  std::chrono::nanoseconds load_time{};
  bool overridden = false;
  bool in_memory = false;
};

namespace detail {

inline void check(nb_error* error) {
  if (error != nullptr) {
    const std::unique_ptr<nb_error, void (*)(nb_error*)> owned(error, nb_error_free);
    throw Error(nb_error_code(error), nb_error_message(error));
  }
}

inline std::string to_utf8(const std::filesystem::path& path) {
  const auto text = path.u8string();
  return {text.begin(), text.end()};
}

inline std::filesystem::path from_utf8(std::string_view text) {
#ifdef __cpp_lib_char8_t
  return std::u8string(text.begin(), text.end());
#else
  return std::filesystem::u8path(text);
#endif
}

/// Converts Options to nb_options, and owns the strings that those point to.
class NativeOptions {
 public:
  explicit NativeOptions(const Options& options) {
    native_.size = sizeof native_;
    native_.name = options.name ? keep(*options.name) : nullptr;
    native_.version = options.version ? keep(*options.version) : nullptr;
    native_.tmpdir = options.tmpdir ? keep(to_utf8(*options.tmpdir)) : nullptr;
    native_.cache = options.cache ? keep(to_utf8(*options.cache)) : nullptr;
    native_.variant = options.variant ? keep(*options.variant) : nullptr;
    native_.override = options.override ? keep(*options.override) : nullptr;
    for (const std::filesystem::path& folder : options.system_search) {
      folders_.push_back(keep(to_utf8(folder)));
    }
    for (const std::string& key : options.trusted_keys) {
      keys_.push_back(keep(key));
    }
    folders_.push_back(nullptr);
    native_.system_search = folders_.data();
    keys_.push_back(nullptr);
    native_.trusted_keys = options.trusted_keys.given() ? keys_.data() : nullptr;
    native_.refuse_system_copies = options.refuse_system_copies ? 1 : 0;
    native_.log = options.log;
    native_.memory = options.memory;
    native_.cache_check = options.cache_check;
    if (options.log_sink) {
      sink_ = options.log_sink;
      native_.log_sink = call_sink;
      native_.log_user = this;
    }
  }
  NativeOptions(const NativeOptions&) = delete;
  NativeOptions& operator=(const NativeOptions&) = delete;

  [[nodiscard]] const nb_options* get() const { return &native_; }

 private:
  const char* keep(std::string text) {
    return texts_.emplace_back(std::make_unique<std::string>(std::move(text)))->c_str();
  }

  static void call_sink(void* self, nb_log_level level, const char* message) noexcept {
    try {
      static_cast<NativeOptions*>(self)->sink_(level, message);
    } catch (...) {  // An exception must not cross the C ABI.
    }
  }

  nb_options native_{};
  std::vector<std::unique_ptr<std::string>> texts_;
  std::vector<const char*> folders_;
  std::vector<const char*> keys_;
  decltype(Options::log_sink) sink_;
};

}  // namespace detail

/// What a bundle's manifest says. Reading a description unpacks nothing and loads nothing.
class Description {
 public:
  /// Describes a ZIP file (.nbundle, .jar), or a folder that holds META-INF.
  static Description read(const std::filesystem::path& path, const Options& options = {}) {
    nb_description* description = nullptr;
    detail::check(nb_describe(detail::to_utf8(path).c_str(), detail::NativeOptions(options).get(),
                              &description));
    return Description(description);
  }

  /// Describes a ZIP in memory, which is not needed after the call.
  static Description read_memory(const void* data, std::size_t size, const Options& options = {}) {
    nb_description* description = nullptr;
    detail::check(
        nb_describe_memory(data, size, detail::NativeOptions(options).get(), &description));
    return Description(description);
  }

  [[nodiscard]] std::string_view name() const { return summary().name; }
  [[nodiscard]] std::string_view version() const { return summary().version; }
  [[nodiscard]] std::string_view platform() const { return summary().platform; }
  [[nodiscard]] bool sets_environment() const { return summary().sets_environment != 0; }

  /// The names of the libraries and plug-ins of all variants.
  [[nodiscard]] std::vector<std::string> libraries() const {
    std::vector<std::string> names;
    while (const char* next = nb_description_library(handle_.get(), names.size())) {
      names.emplace_back(next);
    }
    return names;
  }

  /// Whether `name` matches a library of any variant, by the rules of Bundle::load.
  [[nodiscard]] bool has_library(const std::string& name) const {
    return nb_description_has_library(handle_.get(), name.c_str()) != 0;
  }

 private:
  explicit Description(nb_description* handle) : handle_(handle, nb_description_release) {}

  [[nodiscard]] const nb_summary& summary() const { return *nb_description_summary(handle_.get()); }

  std::shared_ptr<nb_description> handle_;
};

/// A loaded library. Copies of this object share one handle, which keeps the bundle alive. Symbols
/// stay valid after the last copy is destroyed, unless the bundle has been closed.
class Library {
 public:
  /// Looks up a function or variable by its C name: `symbol<int(int, int)>("add")`.
  template <typename Type>
  [[nodiscard]] Type* symbol(const std::string& name) const {
    void* address = nullptr;
    detail::check(nb_library_symbol(handle_.get(), name.c_str(), &address));
    return reinterpret_cast<Type*>(address);
  }

  /// The path of the loaded file. It lies outside the bundle's directory if the process already had
  /// a copy of the library, and the bundle shares that copy.
  [[nodiscard]] std::filesystem::path path() const {
    return detail::from_utf8(nb_library_path(handle_.get()));
  }

  /// The OS loader's own handle, for calls such as dlsym. Do not close it.
  [[nodiscard]] void* native_handle() const { return nb_library_native_handle(handle_.get()); }

  /// Undoes this load. The library and its dependencies are unloaded if no other load needs them.
  void unload() const { nb_library_unload(handle_.get()); }

 private:
  friend class Bundle;
  explicit Library(std::shared_ptr<nb_library> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<nb_library> handle_;
};

/// A bundle that has been unpacked and checked. Copies of this object share one handle. The private
/// directory stays until close() or until exit. If nothing is loaded, it is removed when the last
/// copy is destroyed.
class Bundle {
 public:
  /// Opens a ZIP file (.nbundle, .jar), or a folder that holds META-INF.
  static Bundle open(const std::filesystem::path& path, const Options& options = {}) {
    return opened(options, [&](const nb_options* native, nb_bundle** bundle) {
      return nb_open(detail::to_utf8(path).c_str(), native, bundle);
    });
  }

  /// Opens a ZIP in memory. Heap and stack memory is not used after the call. Static memory may be
  /// read again, so it must not change while the bundle is open.
  static Bundle open_memory(const void* data, std::size_t size, const Options& options = {}) {
    return opened(options, [&](const nb_options* native, nb_bundle** bundle) {
      return nb_open_memory(data, size, native, bundle);
    });
  }

  /// Loads the bundle's entries (its main libraries) with their dependencies.
  void load() const { detail::check(nb_bundle_load_entries(handle_.get())); }

  /// Loads one library with its dependencies. "calc", "libcalc.so" and "calc.dll" mean the same.
  Library load(const std::string& name) const {  // NOLINT(modernize-use-nodiscard): it stays loaded
    nb_library* library = nullptr;
    detail::check(nb_bundle_load(handle_.get(), name.c_str(), &library));
    return Library({library, nb_library_release});
  }

  /// Unloads the libraries and removes the private directory, as soon as no Library is in use. None
  /// of the bundle's code may be running then, or be called afterwards.
  void close() const { nb_bundle_close(handle_.get()); }

  [[nodiscard]] std::string_view name() const { return info().name; }
  [[nodiscard]] std::string_view version() const { return info().version; }
  [[nodiscard]] std::string_view platform() const { return info().platform; }
  [[nodiscard]] std::string_view variant() const { return info().variant; }
  [[nodiscard]] std::filesystem::path directory() const {
    return detail::from_utf8(info().directory);
  }

  /// The path of a data file or a library, which is unpacked first if necessary. Loads nothing.
  [[nodiscard]] std::filesystem::path find(const std::string& name) const {
    const nb_file* file = nullptr;
    detail::check(nb_bundle_find(handle_.get(), name.c_str(), &file));
    return detail::from_utf8(file->path);
  }

  /// The variant's libraries, plug-ins and data files, in load order.
  [[nodiscard]] std::vector<File> files() const {
    std::vector<File> files;
    while (const nb_file* file = nb_bundle_file(handle_.get(), files.size())) {
      files.push_back({file->name, detail::from_utf8(file->path), file->sha256, file->size,
                       file->role, file->jni != 0,
                       nb_bundle_is_loaded(handle_.get(), files.size()) != 0});
    }
    return files;
  }

  /// The environment variables that the bundle declares, including those that keep a user's value.
  [[nodiscard]] std::map<std::string, std::string> environment() const {
    std::map<std::string, std::string> variables;
    while (const nb_variable* next = nb_bundle_environment(handle_.get(), variables.size())) {
      variables.emplace(next->name, next->value);
    }
    return variables;
  }

  [[nodiscard]] Report report() const {
    std::vector<PassedOver> passed_over;
    while (const nb_passed_over* next = nb_bundle_passed_over(handle_.get(), passed_over.size())) {
      passed_over.push_back({next->variant, next->reason});
    }
    const auto time = [&](nb_stage stage) {
      return std::chrono::nanoseconds(nb_bundle_nanoseconds(handle_.get(), stage));
    };
    return {info().variant,        std::move(passed_over),  files(),
            info().cached != 0,    time(NB_STAGE_MANIFEST), time(NB_STAGE_CHOOSE),
            time(NB_STAGE_UNPACK), time(NB_STAGE_LOAD),     info().overridden != 0,
            info().in_memory != 0};
  }

 private:
  explicit Bundle(std::shared_ptr<nb_bundle> handle) : handle_(std::move(handle)) {}

  template <typename Open>
  static Bundle opened(const Options& options, Open open) {
    // The deleter keeps the log sink alive for as long as the runtime can call it.
    const auto native = std::make_shared<detail::NativeOptions>(options);
    nb_bundle* bundle = nullptr;
    detail::check(open(native->get(), &bundle));
    return Bundle({bundle, [native](nb_bundle* handle) { nb_bundle_release(handle); }});
  }

  [[nodiscard]] const nb_info& info() const { return *nb_bundle_info(handle_.get()); }

  std::shared_ptr<nb_bundle> handle_;
};

}  // namespace nativebundle
