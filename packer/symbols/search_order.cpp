// The loader tries each library of a scope in turn for each symbol. Moving the libraries that
// define the most used symbols to the front makes a large bundle load faster.
#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "binary/path_strings.hpp"
#include "symbols/groups.hpp"

namespace nb::pack {
namespace {

/// A custom search order costs the runtime some checks, so it must save at least this many steps,
/// or about 2 ms. In one step, the loader tries one library for one symbol.
constexpr std::size_t steps_worth_saving = 250'000;
/// Only this many of the most used libraries move forward, with those that must precede them. That
/// gains nearly everything, in linear time.
constexpr std::size_t max_moves = 64;

/// For each position in a scope, the earlier positions that must stay ahead of it.
using Predecessors = std::vector<std::set<std::size_t>>;

bool calls_dlsym(const Binary& binary) {
  return std::ranges::any_of(binary.elf->undefined, [](const ElfSymbol& symbol) {
    return symbol.name == "dlsym" || symbol.name == "dlvsym";
  });
}

void keep_winner_ahead(const std::vector<std::size_t>& definers, const SearchScope& scope,
                       Predecessors& ahead) {
  const std::optional<std::size_t> winner = scope.first_of(definers);
  for (const std::size_t definer : definers) {
    if (scope.contains(definer) && definer != winner) {
      ahead[scope.place_of(definer)].insert(scope.place_of(*winner));
    }
  }
}

/// RTLD_NEXT skips the libraries before its caller. So a library stays ahead of each later caller
/// of dlsym that has the name of one of its symbols among its strings.
void keep_skipped_libraries_ahead(const Plan& plan, const SearchScope& scope, Predecessors& ahead) {
  std::unordered_map<std::string_view, std::size_t> last_definer;
  for (std::size_t place = 0; place < scope.files().size(); ++place) {
    const Origin& origin = plan.origins[scope.files()[place]];
    // A linker may store a name as the tail of a longer string.
    const auto check_tails = [&](std::string_view text) {
      for (; !text.empty(); text.remove_prefix(1)) {
        if (const auto definer = last_definer.find(text); definer != last_definer.end()) {
          ahead[place].insert(definer->second);
        }
      }
    };
    if (calls_dlsym(*origin.binary)) {
      for_each_string(origin.bytes, *origin.binary, std::string(1, '\0'), check_tails);
    }
    for (const ElfSymbol& symbol : origin.binary->elf->defined) {
      last_definer[symbol.name] = place;
    }
  }
}

/// Adds the ordering constraints for dlsym, which can ask for any symbol, and which with RTLD_NEXT
/// searches only the libraries after its caller. So no library may move ahead of a caller of dlsym,
/// and callers keep their order relative to libraries that define a symbol in common.
void keep_what_dlsym_finds(const Plan& plan, const SymbolLookups& lookups, const SearchScope& scope,
                           Predecessors& ahead) {
  const std::vector<std::size_t>& files = scope.files();
  const auto is_caller = [&](std::size_t file) { return calls_dlsym(*plan.origins[file].binary); };
  if (std::ranges::none_of(files, is_caller)) {
    return;
  }
  keep_skipped_libraries_ahead(plan, scope, ahead);
  std::set<std::size_t> sharers;
  for (SymbolLookup shared : lookups.shared_definitions) {
    std::erase_if(shared.definers, [&](std::size_t file) { return !scope.contains(file); });
    keep_winner_ahead(shared.definers, scope, ahead);
    if (!shared.only_inline && shared.definers.size() > 1) {
      sharers.insert(shared.definers.begin(), shared.definers.end());
    }
  }
  for (std::size_t place = 1, last_caller = 0, last_fixed = 0; place < files.size(); ++place) {
    ahead[place].insert(last_caller);
    last_caller = is_caller(files[place]) ? place : last_caller;
    if (last_caller == place || sharers.contains(files[place])) {
      ahead[place].insert(std::exchange(last_fixed, place));
    }
  }
}

/// Returns a "run": `place` and the unplaced positions that must precede it, in their old order.
std::set<std::size_t> run_up_to(std::size_t place, const Predecessors& ahead,
                                const std::vector<bool>& placed) {
  std::set<std::size_t> run;
  for (std::vector<std::size_t> waiting{place}; !waiting.empty();) {
    const std::size_t next = waiting.back();
    waiting.pop_back();
    if (!placed[next] && run.insert(next).second) {
      waiting.insert(waiting.end(), ahead[next].begin(), ahead[next].end());
    }
  }
  return run;
}

/// Returns, for each position in a scope, the number of lookups that end there while it loads.
std::vector<std::size_t> hits_in(const SymbolLookups& lookups, const SearchScope& scope) {
  std::vector<std::size_t> hits(scope.files().size());
  for (const std::size_t file : scope.files()) {
    for (const SymbolLookup& lookup : lookups.by_library[file]) {
      if (const auto winner = scope.first_of(lookup.definers)) {
        hits[scope.place_of(*winner)] += lookup.at_load;
      }
    }
  }
  return hits;
}

/// Counts how often the loader tries a library in vain, if it searches the positions in this order.
std::size_t steps_in(const std::vector<std::size_t>& order, const std::vector<std::size_t>& hits) {
  std::size_t steps = 0;
  for (std::size_t before = 0; before < order.size(); ++before) {
    steps += before * hits[order[before]];
  }
  return steps;
}

/// Reorders the positions in `usual`, so that those with many hits come early.
std::vector<std::size_t> busiest_first(const std::vector<std::size_t>& usual,
                                       const std::vector<std::size_t>& hits,
                                       const Predecessors& ahead) {
  std::vector<std::size_t> busiest = usual;
  std::ranges::stable_sort(busiest, [&](auto a, auto b) { return hits[a] > hits[b]; });
  busiest.resize(std::min(usual.size(), max_moves));
  const auto hits_for_each = [&](const std::set<std::size_t>& run) {
    const auto add = [&](std::size_t sum, std::size_t place) { return sum + hits[place]; };
    return run.empty() ? 0
                       : std::accumulate(run.begin(), run.end(), std::size_t{0}, add) / run.size();
  };
  // Keep the root first. Then repeatedly append the run with the most hits per library.
  std::vector<std::size_t> order;
  std::vector<bool> placed(usual.size());
  for (std::set<std::size_t> best{0}; !best.empty();) {
    for (const std::size_t place : std::exchange(best, {})) {
      placed[place] = true;
      order.push_back(place);
    }
    for (const std::size_t place : busiest) {
      std::set<std::size_t> run = run_up_to(place, ahead, placed);
      if (hits_for_each(run) > hits_for_each(best)) {
        best = std::move(run);
      }
    }
  }
  std::ranges::copy_if(usual, std::back_inserter(order),
                       [&](auto place) { return !placed[place]; });
  return order;
}

}  // namespace

std::vector<std::size_t> quick_search_order(const Plan& plan, const SymbolLookups& lookups,
                                            const SearchScope& scope) {
  const std::vector<std::size_t> hits = hits_in(lookups, scope);
  std::vector<std::size_t> usual(hits.size());
  std::iota(usual.begin(), usual.end(), 0);
  if (steps_in(usual, hits) < steps_worth_saving) {
    return {};
  }
  Predecessors ahead(hits.size());
  for (const std::size_t file : scope.files()) {
    for (const SymbolLookup& lookup : lookups.by_library[file]) {
      keep_winner_ahead(lookup.definers, scope, ahead);
    }
  }
  keep_what_dlsym_finds(plan, lookups, scope, ahead);
  std::vector<std::size_t> order = busiest_first(usual, hits, ahead);
  if (steps_in(order, hits) + steps_worth_saving > steps_in(usual, hits)) {
    return {};
  }
  std::ranges::transform(order, order.begin(), [&](auto place) { return scope.files()[place]; });
  return order;
}

}  // namespace nb::pack
