// Works out a library's lookup scope: the libraries that one dlopen of it would load, in the order
// in which the loader would search them for a symbol. A group's stub lists this scope.
#pragma once

#include "load/elf/elf_library.hpp"

namespace nb {

/// A library in a lookup scope.
struct Member {
  std::shared_ptr<const ElfLibrary> library;
  std::optional<std::size_t> file;  ///< Its index in the variant. Nothing for a system library.
  /// How a stub lists it: by a path, or by a name that the loader resolves to it. Empty for a
  /// system library that only its importer's run path can find.
  std::string listed;
  /// It is not loaded yet, so its symbols will be bound in this scope.
  bool is_new = false;
  bool imported_by_bundle = false;  ///< It is a system library that a bundled one imports.
  bool imported_by_system = false;  ///< A system library imports it.
  /// The names by which new members import it.
  std::vector<std::string> imported_as;
  /// The members that it imports directly.
  std::vector<const ElfLibrary*> imports;

  [[nodiscard]] bool is_new_and_bundled() const { return is_new && file; }
};

/// The root comes first.
using Scope = std::vector<Member>;

/// A library that defines this many of another's symbols is assumed to contain a copy of it. Fewer
/// may be hooks: functions that are meant to be overridden, like LAPACK's error handler xerbla_.
inline constexpr std::size_t too_many_for_hooks = 10;

/// The scope of `root`, in three parts:
///
/// - The root and its imports, breadth first, as the loader orders them.
/// - What only the manifest lists as needed. These provide the symbols that an under-linked library
///   uses without importing their library.
/// - What only system libraries import. It comes last, since it may be another version of a bundled
///   library.
///
/// `for_own_dlopen` means that a bundled library's dlopen asks for `root`, which must then see no
/// more than it would when installed. So the manifest adds nothing for members that are loaded.
Scope scope_of(const LoadContext& context, std::size_t root, bool for_own_dlopen = false);

/// Updates a scope for the files that are shared: the loaded copy is listed instead of our file.
void use_shared_copies(const LoadContext& context, Scope& scope);

}  // namespace nb
