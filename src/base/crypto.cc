#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <stdexcept>

namespace carbon::crypto {
namespace {

constexpr std::size_t key_bytes = 32;
constexpr std::size_t nonce_bytes = 12;
constexpr std::size_t tag_bytes = 16;

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

void check(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL failed");
}

const unsigned char* in(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* out(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

const EVP_MD* digest_of(Hasher::Algorithm algorithm) {
  switch (algorithm) {
    case Hasher::Algorithm::md5: return EVP_md5();
    case Hasher::Algorithm::sha1: return EVP_sha1();
    case Hasher::Algorithm::sha256: break;
  }
  return EVP_sha256();
}

/// Runs `text` through AES-256-GCM in place, and returns the cipher, which still has to be finished.
Cipher run_gcm(std::string_view key, std::string_view nonce, std::string& text, bool encrypt) {
  Cipher cipher(EVP_CIPHER_CTX_new(), &EVP_CIPHER_CTX_free);
  int written = 0;
  check(key.size() == key_bytes && cipher);
  check(EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, in(key), in(nonce), encrypt ? 1 : 0) == 1);
  check(EVP_CipherUpdate(cipher.get(), out(text), &written, in(text), static_cast<int>(text.size())) == 1);
  return cipher;
}

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  check(RAND_bytes(out(bytes), static_cast<int>(count)) == 1);
  return bytes;
}

std::string sha256(std::string_view data) {
  Hasher hasher(Hasher::Algorithm::sha256);
  hasher.update(data);
  return hasher.finish();
}

std::string hmac_sha256(std::string_view key, std::string_view data) {
  std::string mac(32, '\0');
  check(HMAC(EVP_sha256(), in(key), static_cast<int>(key.size()), in(data), data.size(), out(mac), nullptr) != nullptr);
  return mac;
}

bool equal_secrets(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string seal(std::string_view key, std::string_view plain) {
  const std::string nonce = random_bytes(nonce_bytes);
  std::string text(plain);
  std::string tag(tag_bytes, '\0');
  const Cipher cipher = run_gcm(key, nonce, text, true);
  int written = 0;
  check(EVP_CipherFinal_ex(cipher.get(), out(tag), &written) == 1);
  check(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, tag_bytes, tag.data()) == 1);
  return nonce + tag + text;
}

std::optional<std::string> unseal(std::string_view key, std::string_view sealed) {
  if (sealed.size() < nonce_bytes + tag_bytes) return std::nullopt;
  std::string tag(sealed.substr(nonce_bytes, tag_bytes));
  std::string text(sealed.substr(nonce_bytes + tag_bytes));
  const Cipher cipher = run_gcm(key, sealed.substr(0, nonce_bytes), text, false);
  int written = 0;
  check(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, tag_bytes, tag.data()) == 1);
  if (EVP_CipherFinal_ex(cipher.get(), out(tag), &written) != 1) return std::nullopt;
  return text;
}

Hasher::Hasher(Algorithm algorithm) : context_(EVP_MD_CTX_new(), &EVP_MD_CTX_free) {
  check(context_ && EVP_DigestInit_ex(context_.get(), digest_of(algorithm), nullptr) == 1);
}

void Hasher::update(std::string_view data) { check(EVP_DigestUpdate(context_.get(), data.data(), data.size()) == 1); }

std::string Hasher::finish() {
  std::string digest(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  check(EVP_DigestFinal_ex(context_.get(), out(digest), &size) == 1);
  digest.resize(size);
  return digest;
}

}  // namespace carbon::crypto
