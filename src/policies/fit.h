#pragma once

#include "access/restriction.h"
#include "iceberg/schema_index.h"

/// Whether filters and masks can be applied to a schema. Each failure is a bad_request that gives the reason.
namespace carbon::policies {

/// Operands that stand for something of a reader's are taken to fit.
Result<void> check_fit(const access::Condition& filter, const iceberg::SchemaIndex& schema);
Result<void> check_fit(std::int32_t field_id, access::Mask mask, const iceberg::SchemaIndex& schema);
Result<void> check_fit(const access::Restriction& restriction, const iceberg::SchemaIndex& schema);

/// Its own, or that of a struct around it. `column` may be null.
std::optional<access::Mask> mask_over(const iceberg::SchemaIndex::Column* column,
                                      const access::Restriction& restriction);

access::NameOfField names_in(const iceberg::SchemaIndex& schema);

}  // namespace carbon::policies
