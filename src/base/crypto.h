#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

/// Byte strings in, byte strings out. A failure inside OpenSSL means that the process is broken, and throws.
namespace carbon::crypto {

std::string random_bytes(std::size_t count);
std::string sha256(std::string_view data);
std::string hmac_sha256(std::string_view key, std::string_view data);

/// Compares in a time that does not depend on where the two differ.
bool equal_secrets(std::string_view a, std::string_view b);

/// Encrypts with AES-256-GCM under a 32-byte key and a fresh nonce.
std::string seal(std::string_view key, std::string_view plain);
/// Nothing if the key is another one or the bytes were altered.
std::optional<std::string> unseal(std::string_view key, std::string_view sealed);

/// A digest of data that arrives in pieces.
class Hasher {
 public:
  enum class Algorithm : std::uint8_t { md5, sha1, sha256 };

  explicit Hasher(Algorithm algorithm);
  void update(std::string_view data);
  /// Call once.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace carbon::crypto
