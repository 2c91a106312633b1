#pragma once

#include "auth/context.h"
#include "state/page.h"

/// What people ask about tables and about the audit.
namespace carbon::catalog {

struct TableInfo {
  TablePtr table;
  TableName name;
};

struct TableFilter {
  Stage stage = Stage::live;  ///< or trashed
  Path space;                 ///< this namespace and all below it
  std::optional<std::string> name;
};

/// The tables and views that the caller can see, in order of id.
Result<Page<TableInfo>> find_tables(const Context& context, const TableFilter& filter, const PageRequest& request);
/// A table or view that is live or in the trash, for one who sees it or manages access to it.
Result<TableInfo> describe_table(const Context& context, ObjectId id);

/// Counts an engine's report of a scan or a commit.
Result<void> report_usage(const Context& context, const TableName& name, Report report);

/// Needs AUDIT_READ. Fails with gone if there is no entry `query.after`, or if it is not of `after_operation`.
Result<std::vector<ledger::Entry>> read_ledger(const Context& context, const ledger::Query& query,
                                               std::optional<OperationId> after_operation);
/// Needs AUDIT_READ.
Result<json::Array> read_access_events(const Context& context, std::int64_t after, std::size_t limit,
                                       bool newest_first);

}  // namespace carbon::catalog
