#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "iceberg/unknown_fields.h"

namespace carbon::iceberg {

/// A view's definition in one form. For a type other than `sql`, all but the type is in `unknown`.
struct ViewRepresentation {
  std::string type;
  std::string sql;
  std::string dialect;
  UnknownFields unknown;

  bool is_sql() const { return type == "sql"; }

  bool operator==(const ViewRepresentation&) const = default;
};

struct ViewVersion {
  std::int32_t id = 0;
  std::int64_t timestamp_ms = 0;
  std::int32_t schema_id = 0;
  Properties summary;
  std::vector<ViewRepresentation> representations;
  std::optional<std::string> default_catalog;
  std::vector<std::string> default_namespace;
  UnknownFields unknown;

  bool operator==(const ViewVersion&) const = default;
};

}  // namespace carbon::iceberg
