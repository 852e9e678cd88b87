// Implements set_variable() so that it is safe while other threads read the environment.
//
// getenv walks the array `environ` with no lock, while setenv reallocates that array and unsetenv
// shifts its entries. So we call neither. We fill an array of our own with atomic stores, switch
// `environ` to it in one more, and never free an array or a string. The C library accepts an array
// that is not its own, and copies it at its next setenv.
#include <unistd.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "os/host.hpp"

#if defined(__APPLE__)
#include <crt_externs.h>
#endif

namespace nb::os {
namespace {

struct PublishedVariables {
  std::set<std::string> strings;
  /// The arrays that `environ` has pointed to, keyed by their variables' names in order. Reusing an
  /// array for the same names bounds memory use, and a thread that is still reading it finds each
  /// variable in the same slot.
  std::map<std::string, std::vector<char*>> arrays;
};

char*** environ_address() {
#if defined(__APPLE__)
  return ::_NSGetEnviron();
#else
  return &::environ;
#endif
}

std::string_view name_in_entry(std::string_view entry) { return entry.substr(0, entry.find('=')); }

/// Copies `array`, with the variable `name` set to `entry`, or removed if `entry` is null.
std::vector<char*> with_entry(char** array, const std::string& name, char* entry) {
  std::vector<char*> entries;
  for (; array != nullptr && *array != nullptr; ++array) {
    if (name_in_entry(*array) != name) {
      entries.push_back(*array);
    } else if (entry != nullptr) {
      entries.push_back(std::exchange(entry, nullptr));
    }
  }
  if (entry != nullptr) {
    entries.push_back(entry);
  }
  return entries;
}

}  // namespace

void set_variable(const std::string& name, const std::optional<std::string>& value) {
  if (variable(name) == value) {
    return;
  }
  static auto* const published = new PublishedVariables;
  char* const entry =
      value ? const_cast<char*>(published->strings.insert(name + '=' + *value).first->c_str())
            : nullptr;
  char** current = __atomic_load_n(environ_address(), __ATOMIC_ACQUIRE);
  char** next = nullptr;
  do {  // This repeats if another copy of the runtime has switched the array meanwhile.
    const std::vector<char*> entries = with_entry(current, name, entry);
    std::string names;
    for (const char* each : entries) {
      names.append(name_in_entry(each)).push_back('=');
    }
    next = published->arrays.try_emplace(names, entries.size() + 1).first->second.data();
    for (std::size_t slot = 0; slot < entries.size(); ++slot) {
      __atomic_store_n(next + slot, entries[slot], __ATOMIC_RELEASE);
    }
  } while (!__atomic_compare_exchange_n(environ_address(), &current, next, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE));
}

}  // namespace nb::os
