#pragma once

#include "iceberg/table_commit.h"
#include "iceberg/view_commit.h"
#include "tables/load.h"

/// Every snapshot that a commit adds is stamped with the caller and the operation. A commit that the same caller has
/// landed before succeeds instead of being refused, as landed.h tells; where that cannot be told, it fails with
/// outcome_unknown. So every other failure means that the client may delete its files.
namespace carbon::catalog {

struct NamedCommit {
  TableName name;
  iceberg::TableCommit commit;
  /// json::canonical() of what the client sent, to recognise it if it comes again.
  std::string updates_text;
  std::string requirements_text;
  const json::Value* request = nullptr;  ///< what `commit` was read from
};

/// Writes the caller and the operation into a snapshot's summary, over whatever the client put there.
void stamp(Properties& summary, const identity::Caller& caller);

Result<Loaded> commit_table(const Context& context, const NamedCommit& commit);
/// All or nothing.
Result<void> commit_transaction(const Context& context, std::span<const NamedCommit> commits);

/// For Carbon's own commits, which give way to writers: whenever another lands first, `decide` is asked again.
using Decide = std::function<Result<std::vector<iceberg::TableUpdate>>(const iceberg::TableMetadata&)>;
Result<Loaded> commit_decided(const Context& context, const TableName& name, const Decide& decide);

Result<Loaded> commit_view(const Context& context, const TableName& name, const json::Value& request);

}  // namespace carbon::catalog
