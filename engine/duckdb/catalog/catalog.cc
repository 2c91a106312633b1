#include "engine/duckdb/catalog/catalog.h"

#include "engine/duckdb/catalog/schema_entry.h"
// After it:
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/planner/operator/logical_create_table.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/storage/database_size.hpp>
#include <duckdb/storage/storage_extension.hpp>
#include <duckdb/transaction/transaction.hpp>
#include <duckdb/transaction/transaction_manager.hpp>

#include "engine/duckdb/catalog/table_entry.h"
#include "engine/duckdb/write/plans.h"
#include "engine/session.h"

namespace carbon::engine::duck {
namespace {

using duckdb::ClientContext;
using duckdb::PhysicalOperator;
using Planner = duckdb::PhysicalPlanGenerator;

class TenantCatalog final : public duckdb::Catalog {
 public:
  using Catalog::Catalog;
  using Catalog::Initialize;
  using Catalog::PlanDelete;
  using Catalog::PlanUpdate;

  duckdb::optional_ptr<duckdb::SchemaCatalogEntry> LookupSchema(duckdb::CatalogTransaction transaction,
                                                                const duckdb::EntryLookupInfo& wanted,
                                                                duckdb::OnEntryNotFound) override {
    return schema_entry_of(Statement::of(transaction.GetContext()), *this, wanted.GetEntryIdentifier());
  }

  PhysicalOperator& PlanCreateTableAs(ClientContext& context, Planner& planner, duckdb::LogicalCreateTable& create,
                                      PhysicalOperator& input) override {
    return plan_insert(
        {context, planner, stage_table(Statement::of(context), create.schema, create.info->Base()), input});
  }
  PhysicalOperator& PlanInsert(ClientContext& context, Planner& planner, duckdb::LogicalInsert& insert,
                               duckdb::optional_ptr<PhysicalOperator> input) override {
    return plan_insert({context, planner, target_of(insert.table), *input});
  }
  PhysicalOperator& PlanDelete(ClientContext& context, Planner& planner, duckdb::LogicalDelete& removal,
                               PhysicalOperator& input) override {
    return plan_delete({context, planner, target_of(removal.table), input}, removal);
  }
  PhysicalOperator& PlanUpdate(ClientContext& context, Planner& planner, duckdb::LogicalUpdate& update,
                               PhysicalOperator& input) override {
    return plan_update({context, planner, target_of(update.table), input}, update);
  }

  void Initialize(bool) override {}
  std::string GetCatalogType() override { return "carbon"; }
  bool SupportsTimeTravel() const override { return true; }
  duckdb::ErrorData SupportsCreateTable(duckdb::BoundCreateTableInfo&) override { return {}; }
  void ScanSchemas(ClientContext&, std::function<void(duckdb::SchemaCatalogEntry&)>) override {}
  duckdb::DatabaseSize GetDatabaseSize(ClientContext&) override { return {}; }
  bool InMemory() override { return false; }
  std::string GetDBPath() override { return ""; }
  duckdb::optional_ptr<duckdb::CatalogEntry> CreateSchema(duckdb::CatalogTransaction,
                                                          duckdb::CreateSchemaInfo&) override {
    not_in_catalog();
  }

 private:
  void DropSchema(ClientContext&, duckdb::DropInfo&) override { not_in_catalog(); }
};

/// The session commits a write once DuckDB has run it, so these transactions hold nothing.
class NoTransactions final : public duckdb::TransactionManager {
 public:
  using TransactionManager::TransactionManager;

  duckdb::Transaction& StartTransaction(ClientContext& context) override { return current_.emplace(*this, context); }
  duckdb::ErrorData CommitTransaction(ClientContext&, duckdb::Transaction&) override { return {}; }
  void RollbackTransaction(duckdb::Transaction&) override {}
  void Checkpoint(ClientContext&, bool) override {}

 private:
  std::optional<duckdb::Transaction> current_;
};

}  // namespace

Result<void> attach_catalog(Connection& connection) {
  const auto storage = duckdb::make_shared_ptr<duckdb::StorageExtension>();
  storage->attach = [](auto, ClientContext&, duckdb::AttachedDatabase& database, const std::string&,
                       duckdb::AttachInfo&, duckdb::AttachOptions&) -> duckdb::unique_ptr<duckdb::Catalog> {
    return duckdb::make_uniq<TenantCatalog>(database);
  };
  storage->create_transaction_manager = [](auto, duckdb::AttachedDatabase& database,
                                           duckdb::Catalog&) -> duckdb::unique_ptr<duckdb::TransactionManager> {
    return duckdb::make_uniq<NoTransactions>(database);
  };
  duckdb::StorageExtension::Register(connection.database().config, "carbon", storage);
  return connection.run(fmt::format("ATTACH '' AS {} (TYPE carbon)", catalog_name));
}

}  // namespace carbon::engine::duck
