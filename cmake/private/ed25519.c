/* libcrypto's Ed25519 on its own. The public way to it, EVP, links 4 MB of providers, reads
   openssl.cnf, and leaves handlers with the C library that outlive an unloaded host. All that the
   arithmetic itself asks of EVP is SHA-512, which it gets here. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdint.h>
#include <stdlib.h>

/* No installed header declares this. signature.cpp tries it on a known answer before any use. */
#if OPENSSL_VERSION_PREREQ(3, 2)
int ossl_ed25519_verify(const uint8_t* message, size_t size, const uint8_t* signature,
                        const uint8_t* key, uint8_t has_domain, uint8_t is_prehashed,
                        uint8_t has_context, const uint8_t* context, size_t context_size,
                        OSSL_LIB_CTX* library, const char* properties);
#define PLAIN_ED25519 0, 0, 0, NULL, 0, NULL, NULL
#else
int ossl_ed25519_verify(const uint8_t* message, size_t size, const uint8_t* signature,
                        const uint8_t* key, OSSL_LIB_CTX* library, const char* properties);
#define PLAIN_ED25519 NULL, NULL
#endif

int ed25519_verify(const void* message, size_t size, const void* signature, const void* key) {
  return ossl_ed25519_verify(message, size, signature, key, PLAIN_ED25519);
}

struct evp_md_st {
  char unused;
};

struct evp_md_ctx_st {
  SHA512_CTX state;
};

EVP_MD* EVP_MD_fetch(OSSL_LIB_CTX* ctx, const char* algorithm, const char* properties) {
  static EVP_MD sha512;
  (void)ctx, (void)algorithm, (void)properties;
  return &sha512;
}

void EVP_MD_free(EVP_MD* md) { (void)md; }

EVP_MD_CTX* EVP_MD_CTX_new(void) { return malloc(sizeof(EVP_MD_CTX)); }

void EVP_MD_CTX_free(EVP_MD_CTX* ctx) { free(ctx); }

int EVP_DigestInit_ex(EVP_MD_CTX* ctx, const EVP_MD* type, ENGINE* impl) {
  (void)type, (void)impl;
  return SHA512_Init(&ctx->state);
}

int EVP_DigestUpdate(EVP_MD_CTX* ctx, const void* d, size_t cnt) {
  return SHA512_Update(&ctx->state, d, cnt);
}

int EVP_DigestFinal_ex(EVP_MD_CTX* ctx, unsigned char* md, unsigned int* s) {
  if (s != NULL) {
    *s = SHA512_DIGEST_LENGTH;
  }
  return SHA512_Final(md, &ctx->state);
}

int EVP_Digest(const void* data, size_t count, unsigned char* md, unsigned int* size,
               const EVP_MD* type, ENGINE* impl) {
  EVP_MD_CTX context;
  return EVP_DigestInit_ex(&context, type, impl) && EVP_DigestUpdate(&context, data, count) &&
         EVP_DigestFinal_ex(&context, md, size);
}
