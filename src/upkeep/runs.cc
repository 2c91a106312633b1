#include "upkeep/runs.h"

namespace carbon::upkeep {

Result<jobs::Job> request_run(const catalog::Context& context, ObjectId table) {
  return context.change<jobs::Job>([&](catalog::Change& change) -> Result<jobs::Job> {
    CARBON_TRY(change.find_table(catalog::Kind::table, table, access::Privilege::table_write_data));
    if (context.platform().setup().settings.paused) {
      return unavailable("The catalog is paused, and deletes no file until `carbon resume`");
    }
    catalog::Draft& draft = change.draft();
    CARBON_ASSIGN(const auto unfinished,
                  jobs::find_unfinished(draft.transaction(), draft.tenant(), run_kind, table.hex()));
    jobs::Job run = unfinished.value_or({.tenant = draft.tenant(),
                                         .kind = run_kind,
                                         .key = table.hex(),
                                         .object = table,
                                         .created_ms = draft.now_ms()});
    if (run.state == jobs::State::pending) {
      run.requested_by = run.requested_by.value_or(context.caller().name);
      run.due_ms = 0;  // before those that policies have called for
      draft.write(jobs::enqueue(run, draft.now_ms()));
    }
    change.record(*change.state().table(table), "upkeep.requested", {{"run", run.id.text()}});
    return run;
  });
}

}  // namespace carbon::upkeep
