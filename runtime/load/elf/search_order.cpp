// Speeds up the load of a large group. The loader tries the members in turn for each symbol, so it
// helps to list the most used ones first. The packer records such an order in the manifest.
// docs/internals/loading.md explains why it changes no binding.
#include <algorithm>
#include <map>

#include "format/elf_names.hpp"
#include "load/elf/steps.hpp"
#include "os/linux/global_scope.hpp"

namespace nb {
namespace {

/// The symbols of bundled members that a system library in the scope may define too. Each maps to
/// the position of the last bundled member that defines it.
std::map<std::string_view, std::size_t> shared_with_system(const Scope& scope) {
  std::vector<std::uint32_t> hashes;
  for (const Member& member : scope) {
    if (!member.file) {
      const std::vector<std::uint32_t> more = member.library->image().hashes();
      hashes.insert(hashes.end(), more.begin(), more.end());
    }
  }
  const os::SymbolFilter filter(std::move(hashes));
  std::map<std::string_view, std::size_t> last_places;
  for (std::size_t place = 0; place < scope.size(); ++place) {
    if (scope[place].file) {
      for (const os::ElfSymbol& symbol : scope[place].library->definitions(filter)) {
        last_places[symbol.name] = place;
      }
    }
  }
  return last_places;
}

/// Returns the position from which the scope may be reordered. The packer could not know what this
/// system's libraries define, so no member may move ahead of a system library that overrides a
/// later member's symbol. Nor may one move ahead of the C or C++ library, where most searches end.
std::size_t first_movable_place(const Scope& scope) {
  const std::map<std::string_view, std::size_t> last_places = shared_with_system(scope);
  const auto filter = os::SymbolFilter::of_keys(last_places);
  for (std::size_t place = scope.size() - 1; place > 0; --place) {
    if (scope[place].file) {
      continue;
    }
    const auto is_won = [&](const os::ElfSymbol& symbol) {
      const auto last = last_places.find(symbol.name);
      return last != last_places.end() && last->second > place;
    };
    const std::string_view name = scope[place].library->soname();
    const std::vector<os::ElfSymbol> symbols = scope[place].library->definitions(filter);
    if (name.starts_with("libc.so") || name.starts_with("libstdc++") ||
        std::any_of(symbols.begin(), symbols.end(), is_won)) {
      return place + 1;
    }
  }
  return 1;
}

}  // namespace

std::vector<std::string> apply_search_order(const LoadContext& context, Scope& scope) {
  const std::vector<std::size_t>& order = context.variant.files[*scope.front().file].search_order;
  // The packer's order is only known to be right for the packed files, with the packed imports.
  const auto is_as_packed = [](const Member& member) {
    return member.file ? !member.imported_by_system : !member.is_new;
  };
  if (order.empty() || context.file_store.overridden() || !os::starts_libraries_depth_first() ||
      !std::all_of(scope.begin(), scope.end(), is_as_packed)) {
    return {};
  }
  std::vector<std::string> start_order;
  for (auto member = scope.rbegin(); member != scope.rend(); ++member) {
    if (member->is_new) {
      // Listing a SONAME is faster than listing a path, because the loader compares each import
      // with every loaded name, and the paths all have a long common prefix.
      const std::string soname(member->library->soname());
      start_order.push_back(is_private_name(soname) && !context.copies[*member->file].other
                                ? soname
                                : member->listed);
    }
  }
  std::vector<std::size_t> ranks(context.variant.files.size(), order.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    ranks[order[rank]] = rank;
  }
  // System libraries go last, so that dlsym(RTLD_NEXT) still finds those that followed its caller.
  const auto rank = [&](const Member& member) {
    return member.file ? ranks[*member.file] : order.size() + 1;
  };
  std::stable_sort(scope.begin() + static_cast<std::ptrdiff_t>(first_movable_place(scope)),
                   scope.end(),
                   [&](const Member& a, const Member& b) { return rank(a) < rank(b); });
  return start_order;
}

}  // namespace nb
