#pragma once

#include "catalog/load.h"
#include "iceberg/table_commit.h"
#include "iceberg/view_commit.h"

/// Every snapshot that a commit adds is stamped with the caller and the operation. A commit that adds one, and that the
/// same caller has landed before, succeeds instead of being refused; where that cannot be told, it fails with
/// outcome_unknown. So every other failure means that the client may delete its files.
namespace carbon::catalog {

struct NamedCommit {
  TableName name;
  iceberg::TableCommit commit;
  std::string updates_text;  ///< as the client sent them, to recognise them if they come again
};

Result<Loaded> commit_table(const Context& context, const NamedCommit& commit);
/// All or nothing.
Result<void> commit_transaction(const Context& context, std::span<const NamedCommit> commits);

Result<Loaded> commit_view(const Context& context, const TableName& name, const iceberg::ViewCommit& commit);

}  // namespace carbon::catalog
