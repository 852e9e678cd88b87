// Takes signature.cpp's place in the shims' core, where Ed25519 would add megabytes to every start.
#include "base/error.hpp"
#include "source/signature.hpp"

namespace nb {

bool is_signed_by(std::string_view /*manifest*/, std::string_view /*signatures*/,
                  const std::vector<std::string>& /*keys*/) {
  throw Error(NB_INVALID_ARGUMENT,
              "this core cannot check signatures" +
                  detail("fix", "link NativeBundle::runtime to use trusted_keys"));
}

}  // namespace nb
