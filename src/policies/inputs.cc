#include "policies/inputs.h"

#include "access/fit.h"
#include "iceberg/table_metadata_json.h"
#include "policies/layout.h"
#include "tables/load.h"

namespace carbon::policies {
namespace {

Result<catalog::ParsedPtr> metadata_of(const catalog::Context& context, const catalog::Table& table) {
  CARBON_ASSIGN(const auto stored, context.catalog().metadata.get(context.tenant().id, table, Blocking::allowed));
  if (stored->version != table.version) return commit_failed("The table has moved on");
  return catalog::parsed_table(context, stored);
}

}  // namespace

Result<Inputs> Inputs::of(const catalog::Context& context, const catalog::State& state, const catalog::Table& table,
                          const access::Restriction& restriction) {
  CARBON_ASSIGN(const catalog::ParsedPtr source, metadata_of(context, table));
  CARBON_ASSIGN(iceberg::SchemaIndex schema, iceberg::SchemaIndex::of(source->current_schema()));
  Inputs inputs{source, std::move(schema)};
  CARBON_TRY(check_fit(restriction, inputs.schema));
  CARBON_TRY(restriction.filter.map([&](access::Condition leaf) -> Result<access::Condition> {
    if (!leaf.lookup) return leaf;
    CARBON_ASSIGN(const catalog::TablePtr mapping, catalog::mapping_table(state, restriction, leaf.lookup->table));
    CARBON_ASSIGN(const catalog::ParsedPtr metadata, metadata_of(context, *mapping));
    CARBON_ASSIGN(const iceberg::SchemaIndex columns, iceberg::SchemaIndex::of(metadata->current_schema()));
    CARBON_TRY(check_lookup_fit(leaf, inputs.schema, columns));
    inputs.mapping_schemas[mapping->id] = metadata->current_schema();
    inputs.pinned_mappings[mapping->id_text()] = iceberg::serialize(pinned(*metadata, columns));
    return leaf;
  }));
  return inputs;
}

}  // namespace carbon::policies
