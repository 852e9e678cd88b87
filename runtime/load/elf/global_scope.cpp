#include "load/elf/global_scope.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "base/names.hpp"
#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "load/clash.hpp"

namespace nb {
namespace {

/// These beat a library in the same way wherever it runs, so its author has reckoned with them.
bool is_language_runtime(const os::ElfImage& image) {
  constexpr std::array starts{"libc.so",      "libc.musl",     "ld-",        "libm.so",
                              "libdl.so",     "librt.so",      "libpthread", "libstdc++",
                              "libc++",       "libgcc_s",      "linux-vdso", "libutil.so",
                              "libresolv.so", "libunwind.so.1"};
  const std::string_view name =
      image.soname().empty() ? os::file_name(image.path()) : image.soname();
  return std::any_of(starts.begin(), starts.end(),
                     [&](const char* start) { return name.starts_with(start); });
}

/// A Bloom filter of all that others have loaded. A large bundle has 100,000 symbols and more, and
/// this way hardly a name of theirs is read.
class ForeignHashes {
 public:
  explicit ForeignHashes(const Site& site) {
    std::vector<std::uint32_t> hashes;
    os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
      if (!is_language_runtime(image) && !site.holds(image.path())) {
        const std::vector<std::uint32_t> more = image.hashes();
        hashes.insert(hashes.end(), more.begin(), more.end());
      }
    });
    words_.resize(std::bit_ceil(hashes.size() + 1));
    for (const std::uint32_t hash : hashes) {
      words_[word_of(hash)] |= bits_of(hash);
    }
  }

  [[nodiscard]] bool may_have(std::uint32_t hash) const {
    return (words_[word_of(hash)] & bits_of(hash)) == bits_of(hash);
  }

 private:
  [[nodiscard]] std::size_t word_of(std::uint32_t hash) const {
    return (hash >> 1U) & (words_.size() - 1);
  }

  static std::uint64_t bits_of(std::uint32_t hash) {
    const std::uint64_t mixed = hash * 0x9e3779b97f4a7c15U;
    const auto bit = [&](unsigned from) { return std::uint64_t{1} << (mixed >> from & 63U); };
    return bit(58) | bit(52) | bit(46);
  }

  std::vector<std::uint64_t> words_;
};

/// A bundled definition, and the global one of the same name.
struct Contest {
  std::size_t file;
  const void* address;
  std::optional<std::string> winner;  ///< Its library's path, unless that is a language's runtime.
  std::string version;
};

using Contests = std::map<std::string_view, Contest>;

void find_winners(Contests& contests) {
  os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
    const bool is_runtime = is_language_runtime(image);
    for (const os::ElfSymbol& symbol : image.definitions()) {
      const auto found = contests.find(symbol.name);
      if (found != contests.end() && is_runtime && image.soname().starts_with("libc.so")) {
        contests.erase(
            found);  // a program holds copies of libc's variables, and wins as libc would
      } else if (!is_runtime && found != contests.end() && !found->second.winner &&
                 (symbol.thread_local_data || image.holds(found->second.address))) {
        found->second.winner = image.path();
        found->second.version = symbol.version;
      }
    }
  });
  std::erase_if(contests, [](const auto& contest) { return !contest.second.winner; });
}

void report_winner(const Site& site, const std::string& winner, std::size_t file,
                   const std::set<std::string_view>& symbols) {
  constexpr std::size_t most = 8;
  std::vector<std::string> names;
  for (auto name = symbols.begin(); name != symbols.end() && names.size() < most; ++name) {
    names.push_back(printable(*name));
  }
  warn_or_refuse(site,
                 "the global scope already defines " + counted(symbols.size(), "symbol") + " of " +
                     printable(site.variant.files[file].name) +
                     detail("symbols", joined(names) + (symbols.size() > most ? ", ..." : "")) +
                     detail("loaded", winner.empty() ? "the program itself" : printable(winner)) +
                     detail("bundled", printable(site.path_of(file))),
                 "those definitions are used in place of the bundled ones",
                 "stop exporting them there (-rdynamic, LD_PRELOAD, RTLD_GLOBAL); or hide the "
                 "bundled ones, or "
                 "link with -Bsymbolic");
}

}  // namespace

void report_global_definitions(const Site& site, Survey& survey,
                               const std::vector<std::size_t>& files) {
  const ForeignHashes foreign(site);
  Contests contests;
  for (const std::size_t file : files) {
    if (leaf_of(site.variant.files[file].name) == site.variant.files[file].private_name) {
      continue;  // it stands apart, and its versions match no other library's
    }
    for (const os::ElfSymbol& symbol : survey.image_of(file).definitions(
             [&](std::uint32_t hash) { return foreign.may_have(hash); })) {
      const bool is_meant_to_yield =
          symbol.is_mergeable() || belongs_to_the_standard_library(symbol.name);
      if (const void* address = is_meant_to_yield ? nullptr : os::global_symbol(symbol.name)) {
        contests.insert_or_assign(symbol.name, Contest{file, address, {}, {}});
      }
    }
  }
  if (!contests.empty()) {
    find_winners(contests);
  }
  // A definition that nothing looks up is still the one that a handle to its library gives.
  std::map<std::pair<std::string, std::size_t>, std::set<std::string_view>> beaten;
  for (auto file = files.begin(); file != files.end() && !contests.empty(); ++file) {
    for (const os::ElfSymbol& symbol : survey.image_of(*file).references()) {
      const auto found = contests.find(symbol.name);
      if (found != contests.end() && versions_match(symbol.version, found->second.version)) {
        beaten[{*found->second.winner, found->second.file}].insert(symbol.name);
      }
    }
  }
  for (const auto& [pair, symbols] : beaten) {
    report_winner(site, pair.first, pair.second, symbols);
  }
}

}  // namespace nb
