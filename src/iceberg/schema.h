#pragma once

#include <cstdint>
#include <vector>

#include "iceberg/type.h"
#include "iceberg/unknown_fields.h"

namespace carbon::iceberg {

/// Ids above this are reserved for metadata columns such as `_file`.
inline constexpr std::int32_t max_field_id = 2'147'483'447;

struct Schema {
  std::int32_t id = 0;
  std::vector<Field> fields;
  std::vector<std::int32_t> identifier_field_ids;  ///< ascending, each once
  UnknownFields unknown;

  bool operator==(const Schema&) const = default;
};

}  // namespace carbon::iceberg
