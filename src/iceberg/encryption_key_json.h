#pragma once

#include "base/json.h"
#include "iceberg/encryption_key.h"
#include "iceberg/json_writer.h"

namespace carbon::iceberg {

Result<EncryptionKey> parse_encryption_key(const json::Value& value);
void write(JsonWriter& out, const EncryptionKey& key);

}  // namespace carbon::iceberg
