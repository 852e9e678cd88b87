#include <iostream>

#include "plugin.hpp"
#include "words.hpp"

void run(const char* words_file) {
  const std::vector<std::string> words = read_words(words_file);
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    std::cout << *word << ' ';
  }
  std::cout << "(read " << reads_so_far() << ")\n";
}
