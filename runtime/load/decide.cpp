#include "load/decide.hpp"

#include <algorithm>

namespace nb {
namespace {

Binding binding_by_itself(const Choosing& choice, Objection overlooked) {
  if (choice.settled && !choice.uses_ours()) {
    return choice.binding;
  }
  if (choice.rival == Rival::none) {
    return Binding::ours;
  }
  if (choice.settled && (overlooked == Objection::none || choice.rival == Rival::from_a_bundle)) {
    return Binding::ours_beside_rival;
  }
  if (choice.rival == Rival::from_system) {
    return Binding::systems;
  }
  return choice.rival == Rival::same_content && choice.objection <= overlooked
             ? Binding::shared
             : Binding::ours_beside_rival;
}

}  // namespace

void decide(const Variant& variant, const std::vector<std::size_t>& files, Objection overlooked,
            Choices& choices) {
  for (const std::size_t file : files) {
    choices[file].binding = binding_by_itself(choices[file], overlooked);
  }
  // An equal copy is bound to the rivals of its dependencies, and so is of no use without them.
  const auto is_beside_rival = [&](const Need& need) {
    return choices[need.file].binding == Binding::ours_beside_rival;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const std::size_t file : files) {
      const std::vector<Need>& needs = variant.files[file].needs;
      if (choices[file].binding == Binding::shared && !choices[file].settled &&
          std::any_of(needs.begin(), needs.end(), is_beside_rival)) {
        choices[file].binding = Binding::ours_beside_rival;
        changed = true;
      }
    }
  }
}

}  // namespace nb
