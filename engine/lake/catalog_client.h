#pragma once

#include <variant>

#include "engine/lake/name.h"
#include "engine/lake/table_files.h"
#include "iceberg/table_commit.h"
#include "iceberg/table_creation.h"

namespace carbon::engine::lake {

/// A table at one version.
struct Table {
  Name name;
  std::shared_ptr<const iceberg::TableMetadata> metadata;
  std::shared_ptr<TableFiles> files;
  bool is_staged = false;  ///< its first commit creates it
};

struct View {
  std::string sql;
  Name space;  ///< of the tables that it names without one
  std::vector<std::string> columns;
};

/// Without history, a table has only the snapshots that its refs name.
enum class History : bool { no, yes };
using Wanted = std::map<Name, History>;
/// The first stands for a name under which the caller sees nothing.
using Object = std::variant<std::monostate, Table, View>;
using Objects = std::map<Name, Object>;

/// The tenant's catalog, as the session's caller.
class CatalogClient {
 public:
  explicit CatalogClient(const sql::SessionSetup& setup)
      : rest_(setup), parsed_(static_cast<std::size_t>(setup.memory_bytes / 32)) {}

  /// All as they were at one position of the ledger.
  Result<Objects> resolve(const Wanted& wanted);

  /// Fails with already_exists.
  Result<Table> create_table(const Name& space, const iceberg::CreateTable& request);
  /// Fails as Rest::change() does.
  Result<void> commit(const Name& table, const iceberg::TableCommit& commit) const;
  Result<void> rename_table(const Name& from, const Name& to) const;
  Result<void> drop_table(const Name& table) const;

  Result<void> find_namespace(const Name& space) const;
  Result<void> create_namespace(const Name& space) const;
  Result<void> drop_namespace(const Name& space) const;
  /// Tables and views, in order.
  Result<std::vector<std::string>> names_in(const Name& space) const;
  /// All below it, each with dots between its levels.
  Result<std::vector<std::string>> namespaces(const Name& below = {}) const;

 private:
  struct Parsed {
    std::string version;
    iceberg::TableMetadata metadata;
  };

  Result<Table> table_in(const Name& name, const json::Value& loaded, std::shared_ptr<const Parsed> known);
  Result<void> change(std::string method, std::string_view path, std::string body = "") const;

  const Rest rest_;
  Storage storage_{rest_};
  LruCache<Parsed> parsed_;  ///< by name
};

}  // namespace carbon::engine::lake
