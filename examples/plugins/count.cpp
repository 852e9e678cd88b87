#include <iostream>

#include "plugin.hpp"
#include "words.hpp"

void run(const char* words_file) {
  const std::size_t count = read_words(words_file).size();
  std::cout << count << " words (read " << reads_so_far() << ")\n";
}
