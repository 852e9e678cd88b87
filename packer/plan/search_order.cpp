#include "plan/search_order.hpp"

#include <algorithm>
#include <set>

namespace nb::pack {
namespace {

/// Both by place in the scope.
struct Demands {
  /// How many lookups end at each library.
  std::vector<std::size_t> hits;
  /// Each library, and all that must come before it.
  std::vector<std::set<std::size_t>> runs;
};

Demands demands_of(const SymbolLookups& lookups, const std::vector<std::size_t>& files,
                   const SearchScope& scope) {
  const std::size_t size = scope.files().size();
  Demands demands{std::vector<std::size_t>(size), std::vector<std::set<std::size_t>>(size)};
  for (const std::size_t file : files) {
    for (const SymbolLookup& lookup : lookups.of(file)) {
      const std::optional<std::size_t> winner = scope.first_of(lookup.definers);
      for (const std::size_t definer : lookup.definers) {
        if (scope.contains(definer)) {
          demands.runs[scope.place_of(definer)].insert(scope.place_of(*winner));
        }
      }
      if (winner) {
        demands.hits[scope.place_of(*winner)] += lookup.at_load;
      }
    }
  }
  // A winner is always the earlier one, so its own run is complete by then.
  for (std::size_t place = 0; place < size; ++place) {
    std::set<std::size_t> run{place};
    for (const std::size_t earlier : demands.runs[place]) {
      run.insert(demands.runs[earlier].begin(), demands.runs[earlier].end());
    }
    demands.runs[place] = std::move(run);
  }
  return demands;
}

}  // namespace

std::size_t search_steps(const SymbolLookups& lookups, const std::vector<std::size_t>& files,
                         const SearchScope& scope) {
  std::size_t steps = 0;
  for (const std::size_t file : files) {
    for (const SymbolLookup& lookup : lookups.of(file)) {
      if (const auto winner = scope.first_of(lookup.definers)) {
        steps += lookup.at_load * scope.place_of(*winner);
      }
    }
  }
  return steps;
}

std::vector<std::size_t> quick_search_order(const SymbolLookups& lookups,
                                            const std::vector<std::size_t>& files,
                                            const SearchScope& scope) {
  Demands demands = demands_of(lookups, files, scope);
  std::vector<std::size_t> order;
  std::vector<bool> placed(scope.files().size());
  // The root stays first. Then comes, each time, the run with the most hits for each of its places.
  for (std::size_t best = 0; order.size() < placed.size();) {
    for (const std::size_t place : demands.runs[best]) {
      if (!placed[place]) {
        placed[place] = true;
        order.push_back(scope.files()[place]);
      }
    }
    std::size_t best_hits = 0;
    std::size_t best_length = 0;
    for (std::size_t last = 0; last < demands.runs.size(); ++last) {
      std::erase_if(demands.runs[last], [&](std::size_t place) { return placed[place]; });
      std::size_t hits = 0;
      for (const std::size_t place : demands.runs[last]) {
        hits += demands.hits[place];
      }
      const std::size_t length = demands.runs[last].size();
      if (length > 0 && (best_length == 0 || hits * best_length > best_hits * length)) {
        best = last;
        best_hits = hits;
        best_length = length;
      }
    }
  }
  return order;
}

}  // namespace nb::pack
