#pragma once

#include "access/restriction.h"
#include "connections/origin.h"
#include "iceberg/schema.h"

namespace carbon::connections {

/// A foreign column has no id of its own, so labels and policies hang on one that is made from its name.
std::int32_t field_id_of(std::string_view column);

/// Each column with the Iceberg type that holds its values.
iceberg::Schema schema_of(const Shape& shape);

/// Fails with bad_request, and the name, if the schema lacks a foreign column of the policy's.
Result<void> check_has_columns(const iceberg::Schema& schema, const access::Policy& policy);

/// As access::check_fit(), but that no mask lapses: a column that is gone may only have been renamed.
Result<void> check_fit(access::Restriction restriction, const Shape& shape);

}  // namespace carbon::connections
