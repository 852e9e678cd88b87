// floor FUNCTION FOLDER LIBRARY...: loads files that are already on disk.
#include "program.hpp"

int main(int argc, char** argv) {
  bench::answer(bench::load_all(argv[2], {argv + 3, argv + argc}, argv[1]));
}
