#include "iceberg/encryption_key_json.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/json_reader.h"

namespace carbon::iceberg {
namespace {

/// Padding is optional, but must be right if it is there.
bool is_base64(std::string_view text) {
  const std::string_view digits = without_trailing(text, '=');
  const std::size_t padding = text.size() - digits.size();
  if (digits.size() % 4 == 1 || padding > 2 || (padding > 0 && text.size() % 4 != 0)) return false;
  return std::ranges::all_of(digits, [](char c) { return is_ascii_alnum(c) || c == '+' || c == '/'; });
}

}  // namespace

Result<EncryptionKey> parse_encryption_key(const json::Value& value) {
  JsonReader in(value, "an encryption key");
  EncryptionKey key{
      .id = in.required<std::string>("key-id"),
      .encrypted_metadata = in.required<std::string>("encrypted-key-metadata"),
      .encrypted_by_id = in.optional<std::string>("encrypted-by-id"),
      .properties = in.value_or<Properties>("properties"),
      .unknown = in.rest(),
  };
  if (!is_base64(key.encrypted_metadata)) {
    in.fail(bad_request("The encrypted-key-metadata of key {} must be base64", key.id));
  }
  return in.finish(std::move(key));
}

void write(JsonWriter& out, const EncryptionKey& key) {
  out.begin_object();
  out.field("key-id", key.id);
  out.field("encrypted-key-metadata", key.encrypted_metadata);
  out.field("encrypted-by-id", key.encrypted_by_id);
  if (!key.properties.empty()) out.field("properties", key.properties);
  out.end_object(key.unknown);
}

}  // namespace carbon::iceberg
