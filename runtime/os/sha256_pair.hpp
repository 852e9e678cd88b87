#pragma once

#include <span>

#include "base/sha256.hpp"

namespace nb::os {

/// Adds a run of bytes to each of two hashes. With x86's SHA instructions, runs of one length take
/// little longer together than one does alone, provided that both hashes have had whole blocks.
void add_to_both(Sha256& first, std::span<const std::byte> first_bytes, Sha256& second,
                 std::span<const std::byte> second_bytes);

}  // namespace nb::os
