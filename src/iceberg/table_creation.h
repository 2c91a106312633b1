#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/table_metadata.h"

namespace carbon::iceberg {

/// A CreateTableRequest, with the ids that the client chose.
struct CreateTable {
  std::string name;
  std::optional<std::string> location;  ///< without a trailing slash
  bool staged = false;
  Properties properties;
  Schema schema;
  PartitionSpec spec;
  SortOrder order;
};

/// Checks the form only. Fails with bad_request.
Result<CreateTable> parse_create_table(const json::Value& request);

/// The first metadata of a table. Fields are numbered afresh, the property `format-version` chooses the version, and
/// reserved properties are dropped. The request's own location is not used. Fails with bad_request.
Result<TableMetadata> new_table_metadata(const CreateTable& request, std::string uuid, std::string location,
                                         std::int64_t now_ms);

}  // namespace carbon::iceberg
