#pragma once

#include "access/restriction.h"
#include "iceberg/schema_index.h"

/// Whether filters and masks can be applied to a schema. Each failure is a bad_request that gives the reason.
namespace carbon::access {

/// Operands that stand for something of a reader's are taken to fit.
Result<void> check_fit(const Condition& filter, const iceberg::SchemaIndex& schema);
Result<void> check_fit(std::int32_t field_id, Mask mask, const iceberg::SchemaIndex& schema);
Result<void> check_fit(const Restriction& restriction, const iceberg::SchemaIndex& schema);

/// Of a leaf that has a lookup, and fits `schema`.
Result<void> check_lookup_fit(const Condition& leaf, const iceberg::SchemaIndex& schema,
                              const iceberg::SchemaIndex& mapping);

/// The mask that shows nothing of the field.
inline Mask blank_for(const iceberg::Field& field) { return field.required ? Mask::fixed_value : Mask::null; }

/// The restriction for a version of the table that has the columns `then`, and not those of `now`, which it fits. A
/// column that has been dropped since is blank, as no policy could name it.
Result<Restriction> for_version(Restriction restriction, const iceberg::SchemaIndex& now,
                                const iceberg::SchemaIndex& then);

/// Its own, or that of a struct around it. `column` may be null.
std::optional<Mask> mask_over(const iceberg::SchemaIndex::Column* column, const Restriction& restriction);

NameOfField names_in(const iceberg::SchemaIndex& schema);

}  // namespace carbon::access
