// What a group's stub lists, and in which order.
#pragma once

#include <cstddef>

#include "load/elf/survey.hpp"
#include "os/linux/stub.hpp"

namespace nb {

os::Stub stub_for(const Variant& variant, const Scope& scope);

/// Start-up code may open a plug-in, whose imports must find the group's members by then.
void add_names_for_plugins(const Variant& variant, const Scope& scope, os::Stub& stub);

/// The root, the system's libraries, which nearly all use, the packer's order, and the rest. libc
/// is in the global scope anyway, and stays where RTLD_NEXT finds it.
Scope in_quick_order(Scope scope, const Variant& variant, const Shortcut& shortcut);

/// A run path from the directory to where the loader finds a scope's bundled members by name, and
/// to the entries' folders.
std::string run_path_for(const Variant& variant, const Scope& scope);

}  // namespace nb
