#include "words.hpp"

#include <fstream>
#include <iterator>

namespace {
int reads = 0;
}

std::vector<std::string> read_words(const char* file) {
  ++reads;
  std::ifstream text(file);
  return {std::istream_iterator<std::string>(text), {}};
}

int reads_so_far() { return reads; }
