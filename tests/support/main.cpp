#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "os/host.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;  // CTest's SKIP_RETURN_CODE
  if (nb::os::environment("NB_TEST_NEEDS_ROOT") && ::geteuid() != 0) {
    std::puts("Skipped: this test acts as two users, which needs root.");
    return skipped;
  }
  ::umask(022);
  for (const char* name :
       {"NATIVEBUNDLE_TMPDIR", "NATIVEBUNDLE_CACHE", "NATIVEBUNDLE_VARIANT",
        "NATIVEBUNDLE_OVERRIDE", "NATIVEBUNDLE_LOG", "NATIVEBUNDLE_MEMORY", "LD_LIBRARY_PATH"}) {
    ::unsetenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread yet
  }
  return doctest::Context(argc, argv).run();
}
