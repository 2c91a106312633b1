#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/catalog/catalog_entry.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/planner/bound_statement.hpp>

#include "engine/duckdb/file_system.h"
#include "engine/duckdb/scan/source.h"
#include "engine/duckdb/spelling.h"
#include "engine/duckdb/write/write.h"
#include "engine/lake/transaction.h"

namespace carbon::engine::duck {

/// One run of one statement: what it has resolved, read and written. DuckDB's calls find it through their context. All
/// its own members are changed on the session's thread only.
class Statement {
 public:
  /// Until it is destroyed, which must be after its queries have ended.
  Statement(duckdb::ClientContext& in, lake::Transaction& of, OpenableFiles& openable);
  Statement(const Statement&) = delete;
  ~Statement();

  /// Null while the session starts.
  static Statement* current(duckdb::ClientContext& context);
  static Statement& of(duckdb::ClientContext& context);

  /// The one that a name without an AT stands for.
  Result<iceberg::TableVersion> version_of(const lake::Table& table) const;
  /// The same one each time for the same version.
  std::shared_ptr<Source> source_of(const lake::Table& table, const iceberg::TableVersion& version);
  /// The same one each time for the same source and filter. Its place among them stands for it in a serialized plan.
  std::shared_ptr<Selection> select(const std::shared_ptr<Source>& source, iceberg::Expression filter);
  /// Tells the transaction what its scans have read of branches, but for those of `except`.
  void note_reads(const Source* except);
  std::shared_ptr<Selection> selection(std::size_t place) const { return selections_.at(place); }

  duckdb::ClientContext& context;
  lake::Transaction& transaction;
  OpenableFiles& files;

  lake::Objects objects;
  std::string command;                   ///< `delete`, `update` or `merge`, if it is one of those
  std::set<std::string> shadowed_words;  ///< see Contents
  Comments comments;
  bool prunes = true;
  bool tracks_reads = false;  ///< so that no scan may be dropped for what statistics say
  bool is_in_block = false;
  /// Of a CREATE OR REPLACE TABLE whose name is taken: that table, and then what makes it the new one.
  const lake::Table* replaced = nullptr;
  iceberg::TableCommit replacement;
  Name target;
  bool shows_plan = false;
  bool has_describe = false;
  bool reads_changes = false;  ///< see sql::Purpose::catch_up
  bool is_traced = false;      ///< its plans are the caller's own, and so are audited and give lineage
  std::optional<access::Derivation> derivation;  ///< of its write
  std::vector<access::Origin> pivoted;           ///< whose values name columns
  /// Of the plan that runs, whose threads read it: the fields that must have no leftovers. Without a trace, all.
  std::optional<std::set<std::pair<ObjectId, std::int32_t>>> exposed;
  std::set<ObjectId> described;           ///< tables whose metadata tables it reads
  bool only_explains = false;             ///< so that planning must change nothing
  const sql::Refresh* refresh = nullptr;  ///< whose sources are read at its snapshots
  /// Binds what the table function `carbon_plan()` stands for.
  std::function<duckdb::BoundStatement(duckdb::Binder&)> own_plan;
  /// While it is set, every name stands for it.
  std::shared_ptr<Source> rewritten;
  std::unique_ptr<Write> write;
  std::vector<std::unique_ptr<duckdb::CatalogEntry>> entries;  ///< that DuckDB has been given

 private:
  std::vector<std::shared_ptr<Source>> sources_;
  std::vector<std::shared_ptr<Selection>> selections_;
};

}  // namespace carbon::engine::duck
