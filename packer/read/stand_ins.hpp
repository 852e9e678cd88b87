// Not every host can make links, so an archive's links are unpacked as copies that stand in for
// them. These functions see both kinds. Like the file system, they are the same for the whole
// process.
#pragma once

#include <system_error>

#include "read/paths.hpp"

namespace nb::pack {

/// `link` points at `next`, and the chain ends at `end`. No path may lead through a link.
void add_stand_in(const Path& link, const Path& next, const Path& end);

bool is_link(const Path& path);

/// As std::filesystem::read_symlink.
Path link_target(const Path& path, std::error_code& error);

/// As std::filesystem::canonical.
Path behind_links(const Path& path);
Path behind_links(const Path& path, std::error_code& error);

}  // namespace nb::pack
