// Takes the place of elf/ on Windows and macOS.
#include "load/linker.hpp"

namespace nb {

std::unique_ptr<Linker> Linker::make(const Site& site) { return std::make_unique<Linker>(site); }

}  // namespace nb
