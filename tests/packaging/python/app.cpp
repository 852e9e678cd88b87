// Runs its argument as Python. The interpreter and its library are inside this executable.
#include <nativebundle/nativebundle.hpp>

#include <iostream>

// What nativebundle_embed does in a CMake project.
asm(".pushsection .rodata\n"
    "python_start: .incbin \"python.nbundle\"\n"
    "python_end:\n"
    ".popsection");
extern "C" const char python_start[];  // NOLINT(*-avoid-c-arrays)
extern "C" const char python_end[];    // NOLINT(*-avoid-c-arrays)

int main(int /*argc*/, char** argv) {
  const auto bundle = nativebundle::Bundle::open_memory(python_start, python_end - python_start);
  std::cout << "directory " << bundle.directory().string() << std::endl;
  const auto python = bundle.load("python3.12");
  python.symbol<void()>("Py_Initialize")();
  const int status = python.symbol<int(const char*)>("PyRun_SimpleString")(argv[1]);
  python.symbol<void()>("Py_Finalize")();
  return status == 0 ? 0 : 1;
}
