#pragma once

#include <span>

#include "access/policy.h"
#include "iceberg/type.h"
#include "sql/composer.h"

namespace carbon::sql {

/// The expression `value`, which is of that type, with the mask on it. The mask must fit the type. `hash_key` is for
/// Mask::keyed.
std::string masked_sql(Composer& composer, const std::string& value, const iceberg::Type& type, access::Mask mask,
                       std::string_view hash_key);
/// `values` are those of the struct's fields.
std::string struct_sql(const Dialect& dialect, const iceberg::Type& type, std::span<const std::string> values);

}  // namespace carbon::sql
