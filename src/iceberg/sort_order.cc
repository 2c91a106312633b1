
#include "iceberg/sort_order.h"

namespace carbon::iceberg {

Result<void> check_writable(const SortOrder& order, const SchemaIndex& schema) {
  for (const SortField& field : order.fields) {
    const SchemaIndex::Column* source = schema.find(field.source_id);
    if (source == nullptr) return bad_request("Cannot find source column {} of a sort field", field.source_id);
    if (!field.transform.accepts(source->field->type)) {
      return bad_request("Cannot sort by {} of {}, which has the type {}", name_of(field.transform),
                         source->full_name(), name_of(source->field->type));
    }
  }
  return {};
}

}  // namespace carbon::iceberg
