#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/result.h"
#include "iceberg/numbered_list.h"
#include "iceberg/partition_spec_json.h"
#include "iceberg/schema_index.h"
#include "iceberg/schema_json.h"
#include "iceberg/sort_order_json.h"
#include "iceberg/table_metadata.h"
#include "iceberg/table_update.h"

namespace carbon::iceberg {

/// Applies one commit's updates of schemas, partition specs and sort orders. It holds those lists of the table until
/// `finish`. After a failure the table is of no further use.
class LayoutEditor {
 public:
  explicit LayoutEditor(TableMetadata& table);

  Result<void> apply(const AddSchema& update);
  Result<void> apply(const SetCurrentSchema& update);
  Result<void> apply(const RemoveSchemas& update);
  Result<void> apply(const AddSpec& update);
  Result<void> apply(const SetDefaultSpec& update);
  Result<void> apply(const RemovePartitionSpecs& update);
  Result<void> apply(const AddSortOrder& update);
  Result<void> apply(const SetDefaultSortOrder& update);

  /// Whether there is a schema, a spec and an order.
  bool is_complete() const;
  void finish() &&;

 private:
  Result<const SchemaIndex*> current_schema();
  void remember_field_ids(const PartitionSpec& spec);
  Result<void> assign_field_ids(PartitionSpec& spec);

  TableMetadata& table_;
  NumberedList<Schema> schemas_;
  NumberedList<PartitionSpec> specs_;
  NumberedList<SortOrder> orders_;
  std::map<std::int32_t, SchemaIndex> indexes_;  ///< by schema id, so that no schema is indexed twice
  std::map<std::pair<std::int32_t, std::string>, std::int32_t> partition_field_ids_;  ///< by source and transform
};

}  // namespace carbon::iceberg
