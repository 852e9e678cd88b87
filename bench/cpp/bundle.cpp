// bundle FUNCTION BUNDLE LIBRARY: loads from a bundle.
#include <nativebundle/nativebundle.hpp>

#include "program.hpp"

int main(int /*argc*/, char** argv) {
  const auto bundle = nativebundle::Bundle::open(argv[2]);
  bench::answer(bundle.load(argv[3]).symbol<int()>(argv[1]));
}
