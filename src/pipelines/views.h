#pragma once

#include "pipelines/method.h"
#include "sql/command.h"
#include "state/page.h"

/// What people do with materialized views.
namespace carbon::pipelines {

/// Fails with bad_request for another table.
Result<ViewPtr> find_view(const catalog::View& view, ObjectId table, std::optional<access::Privilege> needed);

/// Where a declared view goes.
struct Home {
  catalog::Path name;
  ViewPtr view;  ///< that has the name now, or null
};
/// Checks that the caller may define it there, and fills in the definition's surroundings from the command.
Result<Home> find_home(const sql::Command& command, const catalog::View& view, Declaration& declared);
void set_surroundings(const sql::Command& command, const catalog::Path& name, Definition& definition);

/// It needs TABLE_CREATE and TABLE_WRITE_DATA on the namespace; to replace one, TABLE_WRITE_DATA and
/// TABLE_WRITE_PROPERTIES on that. Its principal needs the same.
Result<Run> define_view(const sql::Command& command, Declaration declared);
/// It needs TABLE_WRITE_DATA on the view, and nothing on its sources.
Result<Run> request_refresh(const sql::Command& command, ObjectId table, bool is_full);

/// What those two would do.
Result<Choice> explain_definition(const sql::Command& command, Declaration declared);
Result<Choice> explain_refresh(const catalog::Context& context, ObjectId table, bool is_full);

/// It needs TABLE_WRITE_PROPERTIES.
Result<void> alter_view(const catalog::Context& context, ObjectId table, const Clauses& clauses,
                        std::optional<bool> is_paused);

}  // namespace carbon::pipelines
