#include "engine/duckdb/catalog/table_entry.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_update.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>
#include <duckdb/storage/table_storage_info.hpp>

#include "base/text.h"
#include "engine/duckdb/policy/screen.h"
#include "engine/duckdb/policy/writes.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/changes.h"
#include "engine/duckdb/scan/columns.h"
#include "engine/duckdb/scan/scan.h"
#include "engine/duckdb/types.h"
#include "engine/duckdb/write/defaults.h"
#include "engine/duckdb/write/plans.h"

namespace carbon::engine::duck {
namespace {

class TableEntry final : public duckdb::TableCatalogEntry {
 public:
  TableEntry(duckdb::SchemaCatalogEntry& in, duckdb::CreateTableInfo& info, std::shared_ptr<Source> of)
      : TableCatalogEntry(in.ParentCatalog(), in, info), source(std::move(of)), columns_(std::move(info.columns)) {}

  const duckdb::ColumnList& GetColumns() const override { return columns_; }
  duckdb::virtual_column_map_t GetVirtualColumns() const override { return hidden_columns(*source); }
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override { return row_identity(format_version()); }

  using TableCatalogEntry::GetScanFunction;
  duckdb::TableFunction GetScanFunction(duckdb::ClientContext& context,
                                        duckdb::unique_ptr<duckdb::FunctionData>& bound) override {
    return bind_scan(context, source, bound);
  }

  duckdb::LogicalType GetExpectedTypeForInsert(const duckdb::ColumnDefinition& column) const override {
    return type_with_defaults(catalog.GetDatabase(), source->fields.at(column.Oid()).type);
  }

  /// In spite of its name, it makes a column's value of the one that a write gives.
  duckdb::unique_ptr<duckdb::Expression> GetDefaultExpressionForColumn(duckdb::ClientContext& context,
                                                                       const duckdb::LogicalType& given,
                                                                       const duckdb::LogicalType& wanted,
                                                                       duckdb::ColumnBinding binding,
                                                                       const duckdb::Expression&) const override {
    // Two columns may have equal types but other defaults. DuckDB passes the column's own type.
    duckdb::unique_ptr<duckdb::Expression> value = duckdb::make_uniq<duckdb::BoundColumnRefExpression>(given, binding);
    for (const duckdb::ColumnDefinition& column : columns_.Logical()) {
      if (&column.Type() != &wanted) continue;
      value = duckdb::BoundCastExpression::AddCastToType(context, std::move(value), GetExpectedTypeForInsert(column));
    }
    return duckdb::BoundCastExpression::AddCastToType(context, std::move(value), wanted);
  }

  /// An update writes the whole row anew.
  void BindUpdateConstraints(duckdb::Binder&, duckdb::LogicalGet& get, duckdb::LogicalProjection& projection,
                             duckdb::LogicalUpdate& update, duckdb::ClientContext&) override {
    update.update_is_del_and_insert = true;
    if (source->screen) keep_masked_values(*source, get, projection, update);
    duckdb::LogicalUpdate::BindAllColumns(*this, get, projection, update);
  }

  duckdb::unique_ptr<duckdb::BaseStatistics> GetStatistics(duckdb::ClientContext&, duckdb::column_t) override {
    return nullptr;
  }
  duckdb::TableStorageInfo GetStorageInfo(duckdb::ClientContext&) override { return {}; }

  const std::shared_ptr<Source> source;

 private:
  int format_version() const { return source->table.metadata->format_version; }

  const duckdb::ColumnList columns_;
};

duckdb::TableCatalogEntry* entry_of(Statement& statement, duckdb::SchemaCatalogEntry& schema,
                                    const duckdb::Identifier& name, const std::shared_ptr<Source>& source) {
  if (source->entry != nullptr) return source->entry;
  if (source->fields.empty()) raise(bad_request("The table {} has no columns", join(source->table.name, ".")));
  check_names_differ(source->fields);
  duckdb::CreateTableInfo info(schema, name);
  for (const iceberg::Field& field : source->fields) {
    if (field.required)
      info.constraints.push_back(
          duckdb::make_uniq<duckdb::NotNullConstraint>(duckdb::LogicalIndex(info.columns.LogicalColumnCount())));
    duckdb::ColumnDefinition column(duckdb::Identifier(field.name), duckdb_type(field.type));
    // It is the value of some rows, which DESCRIBE and EXPLAIN would show.
    const bool is_masked = source->screen && source->table.screening->restriction.masks_within(field);
    const bool has_default =
        field.write_default && (!is_masked || (!statement.shows_plan && statement.target == source->table.name));
    if (has_default && is_masked && statement.has_describe)
      raise(forbidden("The default of {} is masked, so a write to its table cannot have a DESCRIBE", field.name));
    if (has_default)
      column.SetDefaultValue(duckdb::ConstantExpression::FromValue(duckdb_default(field.type, field.write_default)));
    info.columns.AddColumn(std::move(column));
  }
  auto entry = std::make_unique<TableEntry>(schema, info, source);
  source->entry = entry.get();
  statement.entries.push_back(std::move(entry));
  return source->entry;
}

/// For `added since ID` or `removed since ID`.
std::shared_ptr<Source> changes_of(Statement& statement, const lake::Table& table, const std::string& words) {
  const iceberg::Snapshot* since = table.metadata->find_snapshot(parse_integer(split(words, ' ').back()).value());
  if (since == nullptr) raise(bad_request("The table has no snapshot for what was {}", words));
  const auto source = std::make_shared<Source>(table, table.head(), table.head().schema->fields, statement.files);
  read_only_changes(statement.context, *source, since, words.starts_with("added") ? Changed::added : Changed::removed);
  return source;
}

Result<iceberg::TableVersion> version_for(duckdb::ClientContext& context, const iceberg::TableMetadata& table,
                                          const duckdb::BoundAtClause& at) {
  const duckdb::Value& value = at.GetValue();
  if (value.IsNull()) return bad_request("AT cannot be null");
  if (at.Unit() == "timestamp") {
    const auto micros = value.CastAs(context, duckdb::LogicalType::TIMESTAMP_TZ).GetValueUnsafe<std::int64_t>();
    return iceberg::version_at(table, static_cast<std::int64_t>(iceberg::floor_divide(micros, 1000)));
  }
  const std::string text = value.ToString();
  const bool is_ref = value.type() == duckdb::LogicalType::VARCHAR && table.refs.contains(text);
  const std::optional<std::int64_t> id = is_ref ? std::nullopt : parse_integer(text);
  return id ? iceberg::version_with_id(table, *id) : iceberg::version_of_ref(table, text);
}

}  // namespace

Name name_in(const duckdb::SchemaCatalogEntry& schema, const duckdb::Identifier& table) {
  Name name = split(schema.name.GetIdentifierName(), '.') | std::ranges::to<Name>();
  name.push_back(table.GetIdentifierName());
  return name;
}

duckdb::TableCatalogEntry* find_table_entry(Statement& statement, duckdb::SchemaCatalogEntry& schema,
                                            const duckdb::EntryLookupInfo& wanted) {
  const duckdb::Identifier& leaf = wanted.GetEntryIdentifier();
  if (statement.rewritten) return entry_of(statement, schema, leaf, statement.rewritten);
  const Name name = name_in(schema, leaf);
  const auto found = statement.objects.find(name);
  if (found == statement.objects.end()) return nullptr;
  if (std::holds_alternative<lake::View>(found->second))
    raise(bad_request("{} is a view, and not a table", join(name, ".")));
  const auto* table = std::get_if<lake::Table>(&found->second);
  // For a null entry DuckDB would try the name as a file's.
  if (table == nullptr)
    throw duckdb::CatalogException(wanted.GetErrorContext(), "Table with name %s does not exist!", join(name, "."));
  const auto at = wanted.GetAtClause();
  if (at && statement.reads_changes)
    return entry_of(statement, schema, leaf, changes_of(statement, *table, at->GetValue().ToString()));
  const Result<iceberg::TableVersion> version =
      at ? version_for(statement.context, *table->metadata, *at) : statement.version_of(*table);
  if (!version) raise(bad_request("{} cannot be read at that version: {}", join(name, "."), version.error().message));
  return entry_of(statement, schema, leaf, statement.source_of(*table, *version));
}

const std::shared_ptr<Source>& target_of(const duckdb::TableCatalogEntry& entry) {
  const std::shared_ptr<Source>& source = static_cast<const TableEntry&>(entry).source;
  const auto ref = source->table.metadata->refs.find(source->table.ref);
  if (ref != source->table.metadata->refs.end() && ref->second.is_tag)
    raise(bad_request("{} is a tag, and only a branch can be written", ref->first));
  if (source->version != source->table.head())
    raise(bad_request("Only the current version of {} can be written", join(source->table.name, ".")));
  return source;
}

}  // namespace carbon::engine::duck
