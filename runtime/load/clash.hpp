// What users are told when other code than theirs would run.
#pragma once

#include <cstddef>
#include <string>

#include "base/error.hpp"
#include "load/decide.hpp"
#include "load/site.hpp"
#include "os/library.hpp"

namespace nb {

/// Warns with the `result`, or throws NB_CLASH if the caller refuses the system's copies.
void warn_or_refuse(const Site& site, const std::string& clash, const std::string& result,
                    const std::string& fix);

/// Tells of a file whose rival is used in its place. `chain` leads to it from what was asked for.
void report_stand_in(const Site& site, std::size_t file, const Choosing& choice,
                     const std::string& chain);

/// The error for a file that can neither use its rival nor run beside it, for the reason `why`.
Error refusal_of_rival(const Site& site, std::size_t file, const Choosing& choice,
                       const std::string& chain, const std::string& why);

/// Reports it if the OS, asked for a bundled file, has `loaded` a different one.
void check_not_redirected(const Site& site, std::size_t file, const os::Library& loaded);

}  // namespace nb
