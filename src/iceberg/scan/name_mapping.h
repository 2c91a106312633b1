#pragma once

#include <span>

#include "base/json.h"
#include "iceberg/type.h"

namespace carbon::iceberg {

inline constexpr std::string_view name_mapping_key = "schema.name-mapping.default";

/// Gives an id to a column of a file that was written without any.
struct MappedField {
  std::optional<std::int32_t> id;
  std::vector<std::string> names;
  std::vector<MappedField> fields;
};

/// Nothing if the table has none. Fails with bad_request.
Result<std::optional<std::vector<MappedField>>> name_mapping_in(const Properties& properties);

/// The mapping's text for a new schema. Each field is known by its earlier names and by its present one. A name stays
/// with the field that had it first, or the values of a dropped column would show in the next one of its name.
std::string mapping_for(std::vector<MappedField> mapping, std::span<const Field> fields);

/// Null if there is none.
const MappedField* find_mapped(std::span<const MappedField> fields, std::string_view name);

}  // namespace carbon::iceberg
