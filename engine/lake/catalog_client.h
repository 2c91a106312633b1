#pragma once

#include <variant>

#include "access/derivation.h"
#include "access/restriction.h"
#include "engine/lake/name.h"
#include "engine/lake/table_files.h"
#include "iceberg/table_commit.h"
#include "iceberg/table_creation.h"
#include "iceberg/time_travel.h"
#include "iceberg/view_creation.h"
#include "tables/typed_names.h"

namespace carbon::engine::lake {

struct Screening;

/// A table at one version.
struct Table {
  Name name;
  std::shared_ptr<const iceberg::TableMetadata> metadata;
  std::shared_ptr<TableFiles> files;
  std::string version;                                  ///< equal for equal metadata
  bool is_staged = false;                               ///< its first commit creates it
  std::string ref = std::string(iceberg::main_branch);  ///< the branch or tag that the statement means; it is there

  ObjectId id;
  /// Set if policies restrict the caller. The key still opens every file, so no row may leave but through a Screen.
  std::shared_ptr<const Screening> screening;

  iceberg::TableVersion head() const { return version_of_ref(*metadata, ref).value(); }
  /// For whatever works on a table as a whole. `deed` is as in "may not `deed` the table".
  Result<void> check_unrestricted(std::string_view deed) const;
};

struct Screening {
  access::Restriction restriction;
  std::string policies;  ///< as in `the policy a`
  std::string hash_key;
  std::map<ObjectId, Table> mappings;
};

struct View {
  std::string sql;
  Name space;  ///< of the tables that it names without one
  std::vector<std::string> columns;
  /// What its query called those when the view was made. Without them they are taken by their places.
  std::vector<std::string> query_columns;
  std::string uuid;
  std::string comment;

  bool operator==(const View&) const = default;
};

/// In the summary of a view's version, as a JSON array.
inline constexpr const char* query_columns_key = "carbon.query-columns";

/// Without history, a table has only the snapshots that its refs name.
enum class History : bool { no, yes };
using Wanted = std::map<Name, History>;
/// The first stands for a name under which the caller sees nothing.
using Object = std::variant<std::monostate, Table, View>;
using Objects = std::map<Name, Object>;

/// A table can be named by its id too, and this tells that it is the same. Empty unless it is a table.
inline std::string_view uuid_of(const Object& object) {
  return std::holds_alternative<Table>(object) ? std::string_view(std::get<Table>(object).metadata->uuid) : "";
}

/// The tenant's catalog, as the session's caller.
class CatalogClient {
 public:
  explicit CatalogClient(const sql::SessionSetup& setup)
      : rest_(setup), parsed_(static_cast<std::size_t>(setup.memory_bytes / 32)) {}

  const std::string& bucket() const { return rest_.setup().bucket; }
  bool is_for_build() const { return rest_.setup().engine_url.empty(); }

  /// All as they were at one position of the ledger.
  Result<Objects> resolve(const Wanted& wanted);

  Result<catalog::Match> match(const catalog::MatchRequest& request) const;
  /// As a resolved table or a foreign table's load has it.
  Result<std::shared_ptr<const Screening>> screening_in(const json::Value& given);
  /// For the audit, before a plan runs.
  Result<void> report(const std::vector<access::ColumnsRead>& reads) const;
  /// Before their commit.
  Result<void> report(const std::vector<access::Derivation>& derivations) const;

  /// Fails with already_exists.
  Result<Table> create_table(const Name& space, const iceberg::CreateTable& request);
  /// All or none. Fails as Rest::change() does.
  Result<void> commit(const std::map<Name, iceberg::TableCommit>& commits) const;
  Result<void> create_view(const Name& space, const iceberg::CreateView& request) const;
  Result<void> replace_view(const Name& name, const View& old, const iceberg::CreateView& request) const;
  Result<void> rename(catalog::Kind kind, const Name& from, const Name& to) const;
  Result<void> drop(catalog::Kind kind, const Name& name) const;

  Result<void> find_namespace(const Name& space) const;
  Result<void> create_namespace(const Name& space) const;
  Result<void> drop_namespace(const Name& space) const;
  Result<std::vector<std::string>> names_in(const Name& space, catalog::Kind kind) const;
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
