// nbpack sign: adds an Ed25519 signature of each manifest, which the runtime checks against its
// trusted keys. For the OS's code signing of libraries, see repair/sign_files.cpp.
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <iostream>
#include <regex>

#include "archive/bundle_reader.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "source/find_manifest.hpp"
#include "source/signature.hpp"
#include "util/whole_file.hpp"
#include "write/bundles.hpp"

namespace nb::pack {
namespace {

using PrivateKey = std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)>;

/// OpenSSL asks on the terminal for the pass phrase of an encrypted key.
PrivateKey read_private_key(const Path& file) {
  const std::string pem = read_whole_file(file);
  const std::unique_ptr<BIO, int (*)(BIO*)> text(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  PrivateKey key(PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  if (!key || EVP_PKEY_id(key.get()) != EVP_PKEY_ED25519) {
    throw Error(NB_INVALID_ARGUMENT,
                shown(file) + ": is not an Ed25519 private key in PEM, or is locked" +
                    detail("fix", "make one: openssl genpkey -algorithm ed25519 -out private.pem"));
  }
  return key;
}

std::string signature_of(const std::string& message, const PrivateKey& key) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  std::string signature(signature_bytes, '\0');
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(message.data()), message.size()) != 1) {
    throw Error(NB_INTERNAL, "OpenSSL could not sign");
  }
  return signature;
}

/// Signs each bundle with `key`, and returns the archive entries that must be written.
std::vector<Entry> signature_entries(const BundleReader& archive, const PrivateKey& key,
                                     std::string& report) {
  std::vector<Entry> entries;
  for (const Location& location : archive.locations()) {
    const std::string signature = signature_of(archive.read(location).text, key);
    const std::string earlier = read_signatures(archive.source(), location);
    std::string signatures = earlier;
    if (!add_signatures(signatures, signature)) {
      throw archive.about(location, {NB_INVALID_ARGUMENT, "it has the limit of 64 signatures"});
    }
    // Ed25519 is deterministic, so signing again with one key changes nothing.
    if (signatures != earlier) {
      entries.push_back(text_entry(location.signatures(), signatures));
    }
    report += location.bundle + " (" + location.platform +
              "): " + counted(signatures.size() / signature_bytes, "signature") + '\n';
  }
  return entries;
}

/// Refuses an archive that jarsigner or NuGet has signed, because adding an entry would break that
/// signature.
void require_no_archive_signature(const Source& archive) {
  const std::regex signature_entry(R"(meta-inf/[^/]{1,255}\.sf|\.signature\.p7s)");
  for (const std::string& entry : *archive.entries()) {
    if (std::regex_match(lower_case(entry), signature_entry)) {
      throw Error(NB_INVALID_ARGUMENT,
                  "cannot sign " + archive.description() +
                      ": that would break its own signature, " + printable(entry) +
                      detail("fix", "run nbpack sign first, and then jarsigner or nuget sign"));
    }
  }
}

}  // namespace

void sign(const KeyArguments& arguments) {
  // libcrypto is normally linked statically, and then cannot load the providers that the system's
  // openssl.cnf names.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  const PrivateKey key = read_private_key(arguments.key);
  Outputs outputs;
  outputs.lock(arguments.bundle);
  std::string report;
  {  // Close the archive before the commit: Windows cannot replace an open file.
    const BundleReader archive(arguments.bundle);
    if (const auto entries = signature_entries(archive, key, report); !entries.empty()) {
      require_no_archive_signature(archive.source());
      stage_signature_entries(outputs, arguments.bundle, entries);
    }
  }
  outputs.commit();
  std::cout << report;
}

}  // namespace nb::pack
