#include "source/signature.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>

#include "base/error.hpp"

namespace nb {
namespace {

using PublicKey = std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)>;

/// The host may use OpenSSL too, and must not find our errors in its thread's queue.
struct OwnErrors {
  OwnErrors() { ERR_set_mark(); }
  OwnErrors(const OwnErrors&) = delete;
  OwnErrors& operator=(const OwnErrors&) = delete;
  ~OwnErrors() { ERR_pop_to_mark(); }
};

PublicKey parse_public_key(const std::string& pem, const std::string& subject) {
  const std::unique_ptr<BIO, int (*)(BIO*)> text(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  const auto never_prompt = [](char*, int, int, void*) { return -1; };
  PublicKey key(PEM_read_bio_PUBKEY(text.get(), nullptr, never_prompt, nullptr), EVP_PKEY_free);
  if (!key || EVP_PKEY_id(key.get()) != EVP_PKEY_ED25519) {
    throw Error(NB_INVALID_ARGUMENT,
                subject + " is not the PEM text of an Ed25519 public key" +
                    detail("fix", "give what this prints: openssl pkey -in private.pem -pubout"));
  }
  return key;
}

bool verifies(EVP_PKEY* key, std::string_view signature, std::string_view message) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  return context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key) == 1 &&
         EVP_DigestVerify(context.get(), reinterpret_cast<const unsigned char*>(signature.data()),
                          signature.size(), reinterpret_cast<const unsigned char*>(message.data()),
                          message.size()) == 1;
}

}  // namespace

void require_public_key(const std::string& pem, const std::string& subject) {
  const OwnErrors own_errors;
  parse_public_key(pem, subject);
}

bool is_signed_by(std::string_view manifest, std::string_view signatures,
                  const std::vector<std::string>& keys) {
  const OwnErrors own_errors;
  bool found = false;
  for (const std::string& pem : keys) {  // all of them, so that a bad key never goes unnoticed
    const PublicKey key = parse_public_key(pem, "a trusted key");
    for (std::size_t at = 0; !found && at < signatures.size(); at += signature_bytes) {
      found = verifies(key.get(), signatures.substr(at, signature_bytes), manifest);
    }
  }
  return found;
}

}  // namespace nb
