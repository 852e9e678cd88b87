#include "os/host.hpp"

#include <cstdlib>

#include "scratch.hpp"

namespace nb::os {
namespace {

TEST_CASE("a variable that is set reaches the C runtime too and may be empty") {
  set_variable("NB_DECLARED", "modèle");
  CHECK((variable("nb_declared") == "modèle"));
  CHECK((std::wstring(_wgetenv(L"NB_DECLARED")) == L"modèle"));

  set_variable("NB_DECLARED", "");
  CHECK((variable("NB_DECLARED") == ""));
  CHECK_FALSE(environment("NB_DECLARED"));

  set_variable("NB_DECLARED", std::nullopt);
  CHECK_FALSE(variable("NB_DECLARED"));
  CHECK((_wgetenv(L"NB_DECLARED") == nullptr));
}

}  // namespace
}  // namespace nb::os
