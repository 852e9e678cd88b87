#include <nativebundle/nativebundle.hpp>

#include <iostream>

#include "calc_bytes.h"

int main() {
  const auto bundle = nativebundle::Bundle::open_memory(calc_bytes, calc_bytes_size);
  std::cout << bundle.load("calc").symbol<int(int, int)>("add")(2, 3) << '\n';
}
