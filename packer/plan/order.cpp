#include "plan/order.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace nb::pack {
namespace {

/// Finds strongly connected components with Tarjan's algorithm, which yields dependencies first.
class ComponentFinder {
 public:
  explicit ComponentFinder(const Variant& variant)
      : files_(variant.files), number_(files_.size()), grouped_(files_.size()) {}

  std::vector<std::vector<std::size_t>> run() {
    std::vector<std::size_t> all(files_.size());
    std::iota(all.begin(), all.end(), 0);
    for (const std::size_t file : by_name(all)) {
      if (number_[file] == 0) {
        visit(file);
      }
    }
    return std::move(groups_);
  }

 private:
  /// Sorts by kind and then by name, so that data comes last and the input order does not matter.
  [[nodiscard]] std::vector<std::size_t> by_name(std::vector<std::size_t> files) const {
    std::sort(files.begin(), files.end(), [&](std::size_t a, std::size_t b) {
      return std::tie(files_[a].kind, files_[a].name) < std::tie(files_[b].kind, files_[b].name);
    });
    return files;
  }

  /// Returns the lowest visit number that `file` can reach among the files with no component yet.
  std::size_t visit(std::size_t file) {
    std::size_t lowest = number_[file] = ++count_;
    const auto depth = static_cast<std::ptrdiff_t>(stack_.size());
    stack_.push_back(file);
    std::vector<std::size_t> needs;
    for (const Need& need : files_[file].needs) {
      needs.push_back(need.file);
    }
    for (const std::size_t need : by_name(needs)) {
      if (!grouped_[need]) {
        lowest = std::min(lowest, number_[need] == 0 ? visit(need) : number_[need]);
      }
    }
    if (lowest == number_[file]) {
      groups_.push_back(by_name({stack_.begin() + depth, stack_.end()}));
      stack_.erase(stack_.begin() + depth, stack_.end());
      for (const std::size_t member : groups_.back()) {
        grouped_[member] = true;
      }
    }
    return lowest;
  }

  const std::vector<File>& files_;
  std::vector<std::size_t> number_;
  std::vector<bool> grouped_;
  std::size_t count_ = 0;
  std::vector<std::size_t> stack_;
  std::vector<std::vector<std::size_t>> groups_;
};

template <typename Item, typename Key = std::identity>
void sort_as_set(std::vector<Item>& items, Key key = {}) {
  std::ranges::sort(items, {}, key);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

std::vector<std::vector<std::size_t>> dependency_components(const Variant& variant) {
  return ComponentFinder(variant).run();
}

void put_in_load_order(Plan& plan) {
  Variant& variant = plan.variant;
  std::vector<std::size_t> new_index(plan.size());
  std::vector<File> files;
  std::vector<Origin> origins;
  for (std::vector<std::size_t>& component : dependency_components(variant)) {
    std::stable_sort(component.begin(), component.end(), [&](std::size_t a, std::size_t b) {
      return plan.origins[a].priority_in_cycle > plan.origins[b].priority_in_cycle;
    });
    for (const std::size_t file : component) {
      new_index[file] = files.size();
      files.push_back(std::move(variant.files[file]));
      origins.push_back(std::move(plan.origins[file]));
    }
  }
  variant.files = std::move(files);
  plan.origins = std::move(origins);
  for (File& file : variant.files) {
    for (Need& need : file.needs) {
      need.file = new_index[need.file];
    }
    sort_as_set(file.needs, &Need::import);
    sort_as_set(file.system, &SystemNeed::name);
  }
  for (std::size_t& entry : variant.entries) {
    entry = new_index[entry];
  }
  sort_as_set(variant.entries);
}

void choose_entries(Variant& variant) {
  std::set<std::size_t> wanted(variant.entries.begin(), variant.entries.end());
  const auto is_loaded_anyway = [&](std::size_t file) {
    return wanted.contains(file) || variant.files[file].kind != FileKind::library;
  };
  // Importers come last among the components, so this visits a library after all of its importers.
  const std::vector<std::vector<std::size_t>> components = dependency_components(variant);
  for (auto component = components.rbegin(); component != components.rend(); ++component) {
    if (std::ranges::none_of(*component, is_loaded_anyway)) {
      variant.entries.push_back(component->front());
    }
    for (const std::size_t file : *component) {
      for (const Need& need : variant.files[file].needs) {
        wanted.insert(need.file);
      }
    }
  }
}

}  // namespace nb::pack
