// Loads the calc library, with its dependency, from calc.nbundle in the working directory.
#include <nativebundle/nativebundle.hpp>

#include <iostream>

int main() {
  try {
    auto bundle = nativebundle::Bundle::open("calc.nbundle");
    auto library = bundle.load("calc");
    int sum = library.symbol<int(int, int)>("add")(2, 3);

    std::cout << "2 + 3 = " << sum << '\n';
    std::cout << "directory: " << bundle.directory().string() << '\n';
    for (const auto& file : std::filesystem::directory_iterator(bundle.directory())) {
      std::cout << "  " << file.path().filename().string() << '\n';
    }
  } catch (const nativebundle::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
