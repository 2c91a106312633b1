#pragma once

#include <optional>
#include <string>

#include "base/json.h"
#include "iceberg/unknown_fields.h"

namespace carbon::iceberg {

/// A key of an encrypted table, itself encrypted. Carbon stores it and cannot open it.
struct EncryptionKey {
  std::string id;
  std::string encrypted_metadata;  ///< in base64
  std::optional<std::string> encrypted_by_id;
  Properties properties;
  UnknownFields unknown;

  bool operator==(const EncryptionKey&) const = default;
};

}  // namespace carbon::iceberg
