#include "source/signature.hpp"

#include <cstdint>

#include "base/error.hpp"

// libcrypto's, by way of cmake/private/ed25519.c. Returns 1 for a good signature.
extern "C" int ed25519_verify(const void* message, std::size_t size, const void* signature,
                              const void* key);

namespace nb {
namespace {

/// Empty if the text holds anything but base64 and white space.
std::string from_base64(std::string_view text) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  text = text.substr(0, text.find_last_not_of("= \t\r\n") + 1);
  std::string bytes;
  std::uint32_t bits = 0;
  unsigned bit_count = 0;
  for (const char c : text) {
    if (const std::size_t digit = digits.find(c); digit != std::string_view::npos) {
      bits = (bits & 0xffU) << 6U | static_cast<std::uint32_t>(digit);
      bit_count += 6;
    } else if (std::string_view(" \t\r\n").find(c) == std::string_view::npos) {
      return {};
    }
    if (bit_count >= 8) {
      bit_count -= 8;
      bytes += static_cast<char>(bits >> bit_count);
    }
  }
  return bytes;
}

/// The key's 32 bytes. By RFC 8410, what comes before them in the DER is always the same.
std::string parse_public_key(std::string_view pem, const std::string& subject) {
  constexpr std::string_view begin = "-----BEGIN PUBLIC KEY-----";
  constexpr std::string_view prefix("\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00", 12);
  constexpr std::size_t key_bytes = 32;
  const std::size_t start = pem.find(begin);
  const std::size_t end = pem.find("-----END PUBLIC KEY-----", start);
  if (end != std::string_view::npos && end >= start + begin.size()) {
    const std::string der = from_base64(pem.substr(0, end).substr(start + begin.size()));
    if (der.starts_with(prefix) && der.size() == prefix.size() + key_bytes) {
      return der.substr(prefix.size());
    }
  }
  throw Error(NB_INVALID_ARGUMENT,
              subject + " is not the PEM text of an Ed25519 public key" +
                  detail("fix", "give what this prints: openssl pkey -in private.pem -pubout"));
}

bool verifies(std::string_view key, std::string_view signature, std::string_view message) {
  return signature.size() == signature_bytes &&
         ed25519_verify(message.data(), message.size(), signature.data(), key.data()) == 1;
}

/// The function is not public, so a later libcrypto may change it. This is test 2 of RFC 8032.
bool gives_known_answers() {
  const std::string key = from_base64("PUAXw+hDiVqStwqnTRt+vJyYLM8uxJaMwM1V8Sr0Zgw=");
  const std::string signature = from_base64(
      "kqAJqfDUyrhyDoILX2QlQKKye1QWUD+Ps3YiI+vbadoIWsHkPhWZbkWPNhPQ8R2MOHsurrQwKu6wDSkWErsMAA==");
  return verifies(key, signature, "r") && !verifies(key, signature, "s");
}

}  // namespace

void require_public_key(const std::string& pem, const std::string& subject) {
  parse_public_key(pem, subject);
}

bool is_signed_by(std::string_view manifest, std::string_view signatures,
                  const std::vector<std::string>& keys) {
  if (static const bool sound = gives_known_answers(); !sound) {
    throw Error(NB_INTERNAL, "this runtime was built with a libcrypto whose Ed25519 it cannot use");
  }
  bool found = false;
  for (const std::string& pem : keys) {  // all of them, so that a bad key never goes unnoticed
    const std::string key = parse_public_key(pem, "a trusted key");
    for (std::size_t at = 0; !found && at < signatures.size(); at += signature_bytes) {
      found = verifies(key, signatures.substr(at, signature_bytes), manifest);
    }
  }
  return found;
}

}  // namespace nb
