#include "quality/subject.h"

#include "tables/load.h"

namespace carbon::quality {

Result<Subject> Subject::of(const catalog::Context& context, catalog::TablePtr table) {
  CARBON_ASSIGN(const auto stored, context.catalog().metadata.get(context.tenant().id, *table, context.blocking()));
  CARBON_ASSIGN(catalog::ParsedPtr metadata, catalog::parsed_table(context, stored));
  if (metadata->current_snapshot_id() != table->facts.snapshot_id ||
      metadata->current_schema_id != table->facts.schema_id) {
    return commit_failed("The table has moved on");
  }
  CARBON_ASSIGN(iceberg::SchemaIndex schema, iceberg::SchemaIndex::of(metadata->current_schema()));
  return Subject{std::move(table), std::move(metadata), std::move(schema)};
}

Result<std::vector<const Subject::Column*>> Subject::columns(std::span<const std::int32_t> ids) const {
  std::vector<const Column*> found;
  for (const std::int32_t id : ids) {
    found.push_back(schema.find(id));
    if (found.back() == nullptr) return unprocessable("The column with the field id {} has been dropped", id);
  }
  return found;
}

}  // namespace carbon::quality
