#pragma once

#include "access/restriction.h"
#include "iceberg/schema_index.h"
#include "sql/composer.h"

namespace carbon::policies {

/// All that a build's engine can see.
inline constexpr std::string_view build_namespace = "build";
inline constexpr std::string_view source_name = "source";
inline constexpr std::string_view target_name = "target";

/// Appends the source's permitted rows to the target, masked. The restriction must fit the schema.
Result<sql::Query> build_statement(const access::Restriction& restriction, const iceberg::Schema& schema,
                                   const sql::Dialect& dialect);

/// The expression `value`, which is of that type, with the mask on it. The mask must fit the type.
std::string masked_sql(const sql::Dialect& dialect, const std::string& value, const iceberg::Type& type,
                       access::Mask mask);

/// `values` are those of the struct's fields.
std::string struct_sql(const sql::Dialect& dialect, const iceberg::Type& type, std::span<const std::string> values);

}  // namespace carbon::policies
