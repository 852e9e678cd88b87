// Loads the calc library, with its dependency, from the bundle that the command line names.
#include <nativebundle/nativebundle.hpp>

#include <iostream>

int main(int argc, char** argv) {
  try {
    auto bundle = nativebundle::Bundle::open(argc > 1 ? argv[1] : "calc.nbundle");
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
