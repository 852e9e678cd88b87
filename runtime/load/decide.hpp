// Which copy of each library a load uses. This is pure, and comes before anything is loaded.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "format/manifest.hpp"
#include "os/library.hpp"

namespace nb {

/// A library from elsewhere that already answers to the name by which a bundled one is imported.
enum class Rival { none, same_content, from_system, from_a_bundle };

/// Why a rival with the same content would not behave as the bundled copy does. The later ones
/// weigh more: they are never overlooked.
enum class Objection {
  none,
  jni,         ///< Each class loader needs a JNI library of its own.
  overridden,  ///< It is, or ours would be, bound to a definition that only one bundle has.
  other_data,  ///< One of the two has files beside it that the other lacks.
  changed_data,
  other_dependency,
};

enum class Binding {
  ours,
  ours_beside_rival,  ///< Our importers are made to bind to it all the same.
  shared,             ///< The rival, which is the same.
  systems,            ///< The rival, which is not.
};

/// What is known and decided about one file.
struct Choosing {
  std::string import;  ///< The name by which the loader is asked for it; empty if it is not.
  Rival rival = Rival::none;
  std::shared_ptr<const os::Library> loaded_rival;
  Objection objection = Objection::none;
  Binding binding = Binding::ours;
  /// It was loaded earlier, so the choice between ours and the rival has been made.
  bool settled = false;

  [[nodiscard]] bool uses_ours() const {
    return binding == Binding::ours || binding == Binding::ours_beside_rival;
  }
};

/// One for each of a variant's files.
using Choices = std::vector<Choosing>;

/// Gives each of `files` its binding. Objections up to `overlooked` do not stop a copy from being
/// shared.
void decide(const Variant& variant, const std::vector<std::size_t>& files, Objection overlooked,
            Choices& choices);

}  // namespace nb
