// A host that does what its arguments say, in order. The Java and .NET probes take the first four.
//   load=FILE     open a bundle, load its entries, and print its directory and variants
//   request=NAME  load one library of the last bundle
//   wait          print "ready", and read a line
//   crash         die of an unhandled exception
//   child-exits   fork; the child exits normally, and the parent goes on
//   parent-exits  fork; the parent exits normally, and the child goes on
#include <sys/wait.h>
#include <unistd.h>

#include <nativebundle/nativebundle.hpp>

#include <iostream>

namespace {

nativebundle::Bundle load(const std::filesystem::path& file) {
  nativebundle::Options options;
  options.name = file.stem();
  auto bundle = nativebundle::Bundle::open(file, options);
  bundle.load();
  std::cout << "directory " << bundle.directory().string() << "\nvariant " << bundle.variant()
            << '\n';
  for (const nativebundle::PassedOver& passed : bundle.report().passed_over) {
    std::cout << "passed-over " << passed.variant << ": " << passed.reason << '\n';
  }
  return bundle;
}

/// Returns whether this process goes on.
bool fork_and_go_on(bool in_parent) {
  const pid_t child = ::fork();
  if (child > 0 && in_parent) {
    ::waitpid(child, nullptr, 0);
  }
  return (child > 0) == in_parent;
}

void follow(const std::vector<std::string>& steps) {
  std::optional<nativebundle::Bundle> bundle;
  for (const std::string& step : steps) {
    const std::string argument = step.substr(step.find('=') + 1);
    if (step.starts_with("load=")) {
      bundle = load(argument);
    } else if (step.starts_with("request=")) {
      bundle.value().load(argument);
    } else if (step == "wait") {
      std::cout << "ready\n";
      std::cin.ignore(1024, '\n');
    } else if (step != "child-exits" && step != "parent-exits") {
      throw std::logic_error(step);
    } else if (!fork_and_go_on(step == "child-exits")) {
      return;
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::cout << std::unitbuf;
  try {
    follow({argv + 1, argv + argc});
  } catch (const nativebundle::Error& error) {
    std::cerr << "error " << nb_code_name(error.code()) << ": " << error.what() << '\n';
    return 1;
  }
}
