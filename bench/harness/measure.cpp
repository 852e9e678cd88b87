// Runs the cases of a group in turn, round after round, and prints a line of samples for each run.
// Every run must print ANSWER, and must have loaded the libraries that the file LIBRARIES names
// from its case's FOLDER. SCRATCH is emptied after each.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <span>

#include "run.hpp"

namespace {

namespace fs = std::filesystem;

constexpr const char* usage =
    "usage: measure GROUP ROUNDS ANSWER LIBRARIES SCRATCH (-- CASE FOLDER COMMAND...)...";

/// What the path of a file in memory starts with. It can stand for a case's folder.
constexpr std::string_view in_memory = "/memfd:";

struct Case {
  std::string name;
  std::string folder;
  std::vector<std::string> command;
};

std::vector<Case> parse_cases(std::span<const std::string> words) {
  std::vector<Case> cases;
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find(start + 1, words.end(), "--");
    if (*start != "--" || end - start < 4) {
      throw std::runtime_error(usage);
    }
    const std::string folder =
        start[2] == in_memory ? start[2] : fs::canonical(start[2]).string() + '/';
    cases.push_back({start[1], folder, {start + 3, end}});
    start = end;
  }
  return cases;
}

std::vector<std::string> read_lines(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    lines.push_back(line);
  }
  if (lines.empty()) {
    throw std::runtime_error(path + " names no library");
  }
  return lines;
}

/// Some loaders rename what they unpack, so their files can only be counted. The system's copies
/// keep their names, perhaps with a longer version.
void check_copies(const bench::Run& run, const std::string& folder,
                  const std::vector<std::string>& libraries) {
  std::size_t own = 0;
  for (const std::string& path : run.mapped) {
    const std::string name = fs::path(path).filename();
    const auto is_copy = [&](const std::string& library) { return name.starts_with(library); };
    if (path.starts_with(folder)) {
      own += name.find("libnativebundle_core") != std::string::npos ? 0U : 1U;
    } else if (std::any_of(libraries.begin(), libraries.end(), is_copy)) {
      throw std::runtime_error("it loaded " + path + ", not its own copy");
    }
  }
  if (own < libraries.size()) {
    throw std::runtime_error("it loaded " + std::to_string(own) + " of " +
                             std::to_string(libraries.size()) + " libraries from " + folder);
  }
}

void clear_out(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    fs::remove_all(entry);
  }
}

void measure(std::span<const std::string> words) {
  if (words.size() < 6) {
    throw std::runtime_error(usage);
  }
  const std::string& group = words[0];
  const int rounds = std::stoi(words[1]);
  const std::string& answer = words[2];
  const std::vector<std::string> libraries = read_lines(words[3]);
  std::vector<Case> cases = parse_cases(words.subspan(5));

  std::mt19937 random(std::random_device{}());
  // Round 0 fills the page cache and the warm cases' caches. The report leaves it out.
  for (int round = 0; round <= rounds; ++round) {
    for (const Case& each : cases) {
      try {
        const bench::Run run = bench::run(each.command);
        if (run.answer != answer) {
          throw std::runtime_error("it answered \"" + run.answer + "\", not \"" + answer + '"');
        }
        check_copies(run, each.folder, libraries);
        std::cout << group << '\t' << each.name << '\t' << round << '\t' << run.first_call_ms
                  << '\t' << run.exit_ms << '\t' << run.cpu_ms << '\t' << run.peak_mb << '\n';
      } catch (const std::exception& error) {
        throw std::runtime_error(group + ", " + each.name + ": " + error.what());
      }
      clear_out(words[4]);
    }
    // So that no case always pays for what the same neighbour left the kernel to do.
    std::shuffle(cases.begin(), cases.end(), random);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    measure(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
