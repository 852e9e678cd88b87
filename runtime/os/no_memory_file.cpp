// Implements memory_file.hpp for Windows and macOS, which load libraries only from a file system.
// create() always throws, and the other functions exist only so that their callers link.
#include "os/memory_file.hpp"

// NOLINTBEGIN(readability-convert-member-functions-to-static): the class is Linux's
namespace nb::os {

MemoryFile MemoryFile::create(std::string_view /*name*/, int /*lowest*/) {
  throw FileError("only Linux can load from memory");
}

MemoryFile MemoryFile::create_replacement(std::string_view name) const { return create(name); }

int MemoryFile::first_high_descriptor() { return 0; }

File MemoryFile::writer() const { return {Handle(), path()}; }

void MemoryFile::seal() const {}

bool MemoryFile::answers_to(std::string_view /*import*/) const { return false; }

void MemoryLinkPath::open(const std::string& /*directory*/) { directory_ = Handle(); }

}  // namespace nb::os
// NOLINTEND(readability-convert-member-functions-to-static)
