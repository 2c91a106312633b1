#include "engine/duckdb/catalog/schema_entry.h"

#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/planner/parsed_data/bound_create_table_info.hpp>

#include "base/clock.h"
#include "base/ids.h"
#include "base/text.h"
#include "engine/duckdb/catalog/alter.h"
#include "engine/duckdb/catalog/definitions.h"
#include "engine/duckdb/catalog/table_entry.h"
#include "engine/duckdb/raise.h"
#include "iceberg/replacement.h"

namespace carbon::engine::duck {
namespace {

using duckdb::CatalogTransaction;
using Entry = duckdb::optional_ptr<duckdb::CatalogEntry>;

lake::Table create_in(Statement& statement, const duckdb::SchemaCatalogEntry& schema,
                      const iceberg::CreateTable& request) {
  Name space = name_in(schema, "");
  space.pop_back();
  lake::Transaction& transaction = statement.transaction;
  if (const Name name = name_in(schema, duckdb::Identifier(request.name)); transaction.creates(name))
    raise(already_exists("Table already exists: {}", join(name, ".")));
  // The catalog would make a missing namespace, and so a misspelt one.
  or_raise(transaction.catalog.find_namespace(space));
  lake::Table table = or_raise(transaction.catalog.create_table(space, request));
  if (table.is_staged) transaction.create(table);
  return table;
}

/// The table that the statement replaces, with its new columns and layout.
lake::Table replacement_for(Statement& statement, const iceberg::CreateTable& request) {
  lake::Table table = *statement.replaced;
  or_raise(table.check_unrestricted("replace"));
  or_raise(table.files->check_writable());
  statement.replacement = or_raise(commit_of_replacement(*table.metadata, request));
  table.metadata = or_raise(lake::applied_to(*table.metadata, statement.replacement.updates));
  return table;
}

class SchemaEntry final : public duckdb::SchemaCatalogEntry {
 public:
  SchemaEntry(Statement& statement, duckdb::Catalog& in, duckdb::CreateSchemaInfo& info)
      : SchemaCatalogEntry(in, info), statement_(statement) {}

  Entry LookupEntry(CatalogTransaction, const duckdb::EntryLookupInfo& wanted) override {
    if (wanted.GetCatalogType() != duckdb::CatalogType::TABLE_ENTRY) return nullptr;
    return find_table_entry(statement_, *this, wanted);
  }

  Entry CreateTable(CatalogTransaction, duckdb::BoundCreateTableInfo& info) override {
    iceberg::CreateTable request = creation_of(statement_.context, info.Base());
    request.staged = statement_.is_in_block;
    if (statement_.replaced == nullptr) {
      create_in(statement_, *this, request);
    } else {
      const lake::Table table = replacement_for(statement_, request);
      statement_.write = std::make_unique<Write>(
          std::make_shared<Source>(table, table.head(), table.head().schema->fields, statement_.files));
    }
    return nullptr;
  }

  void Alter(CatalogTransaction, duckdb::AlterInfo& info) override {
    const duckdb::EntryLookupInfo wanted(duckdb::CatalogType::TABLE_ENTRY, info.GetQualifiedName());
    const std::shared_ptr<Source>& target = target_of(*find_table_entry(statement_, *this, wanted));
    or_raise(target->table.check_unrestricted("alter"));
    alter_table(statement_, target, info.Cast<duckdb::AlterTableInfo>());
  }

  using SchemaCatalogEntry::Scan;
  void Scan(duckdb::ClientContext&, duckdb::CatalogType, const std::function<void(CatalogEntry&)>&) override {}
  void Scan(duckdb::CatalogType, const std::function<void(CatalogEntry&)>&) override {}
  void DropEntry(duckdb::ClientContext&, duckdb::DropInfo&) override { not_in_catalog(); }
  Entry CreateIndex(CatalogTransaction, duckdb::CreateIndexInfo&, duckdb::TableCatalogEntry&) override {
    not_in_catalog();
  }
  Entry CreateFunction(CatalogTransaction, duckdb::CreateFunctionInfo&) override { not_in_catalog(); }
  Entry CreateView(CatalogTransaction, duckdb::CreateViewInfo&) override { not_in_catalog(); }
  Entry CreateSequence(CatalogTransaction, duckdb::CreateSequenceInfo&) override { not_in_catalog(); }
  Entry CreateType(CatalogTransaction, duckdb::CreateTypeInfo&) override { not_in_catalog(); }

 private:
  Statement& statement_;
};

}  // namespace

void not_in_catalog() { throw duckdb::NotImplementedException("Carbon's catalog cannot do that"); }

duckdb::SchemaCatalogEntry& schema_entry_of(Statement& statement, duckdb::Catalog& catalog,
                                            const duckdb::Identifier& name) {
  for (const auto& entry : statement.entries) {
    if (entry->type == duckdb::CatalogType::SCHEMA_ENTRY && entry->name.GetIdentifierName() == name.GetIdentifierName())
      return entry->Cast<duckdb::SchemaCatalogEntry>();
  }
  duckdb::CreateSchemaInfo info;
  info.SetSchema(name);
  return statement.entries.emplace_back(std::make_unique<SchemaEntry>(statement, catalog, info))
      ->Cast<duckdb::SchemaCatalogEntry>();
}

std::shared_ptr<Source> stage_table(Statement& statement, const duckdb::SchemaCatalogEntry& schema,
                                    const duckdb::CreateTableInfo& table) {
  if (statement.write) return statement.write->target;  // DuckDB may plan twice
  iceberg::CreateTable request = creation_of(statement.context, table);
  request.staged = true;
  lake::Table staged{.name = name_in(schema, table.GetTableName())};
  if (statement.replaced != nullptr) {
    staged = replacement_for(statement, request);
  } else if (statement.only_explains) {
    staged.metadata = std::make_shared<const iceberg::TableMetadata>(
        or_raise(new_table_metadata(request, Uuid().text(), "nowhere", system_clock().now_ms())));
  } else {
    staged = create_in(statement, schema, request);
    if (!staged.files->check_writable())
      raise(forbidden("Creating {} with rows needs TABLE_WRITE_DATA on its namespace", join(staged.name, ".")));
  }
  const iceberg::TableVersion version = current_version(*staged.metadata);
  return std::make_shared<Source>(std::move(staged), version, version.schema->fields, statement.files);
}

}  // namespace carbon::engine::duck
