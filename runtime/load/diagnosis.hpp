#pragma once

#include <string>

#include "base/error.hpp"

namespace nb {

/// The full error for a library that the OS loader or the JVM refused with `complaint`.
/// `chain` leads to it from what was asked for.
Error explain_refusal(const std::string& name, const std::string& path, const std::string& chain,
                      const std::string& complaint);

}  // namespace nb
