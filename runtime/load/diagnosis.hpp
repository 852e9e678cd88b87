#pragma once

#include <string>

#include "base/error.hpp"

namespace nb {

/// The full error for a library that the OS loader or the JVM refused with `complaint`.
/// `chain` leads to it from what was asked for.
Error explain_refusal(const std::string& name, const std::string& path, const std::string& chain,
                      const std::string& complaint);

/// A line for such an error, if the library was built for a later macOS than `running`. dyld tries
/// to load it all the same, and fails only on a symbol or a format that it does not know.
std::string too_new_for(const std::string& running, const std::string& min_os);

}  // namespace nb
