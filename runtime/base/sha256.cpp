#include "base/sha256.hpp"

// The EVP calls that replace these would link 2.7 MB of providers into the core.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <string>

namespace nb {

Sha256::Sha256() : state_(std::make_unique<SHA256_CTX>()) { SHA256_Init(state_.get()); }
Sha256::Sha256(Sha256&& other) noexcept = default;
Sha256& Sha256::operator=(Sha256&& other) noexcept = default;
Sha256::~Sha256() = default;

void Sha256::add(std::span<const std::byte> bytes) {
  SHA256_Update(state_.get(), bytes.data(), bytes.size());
}

void Sha256::add_field(std::string_view text) {
  const std::string length = std::to_string(text.size()) + ':';
  add(std::as_bytes(std::span(length)));
  add(std::as_bytes(std::span(text)));
}

Digest Sha256::finish() {
  Digest digest{};
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), state_.get());
  return digest;
}

Digest sha256(std::span<const std::byte> bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

}  // namespace nb
