#include "pipelines/schedules.h"
#include "pipelines/shown.h"
#include "warehouse/system_table.h"

namespace carbon::warehouse {
namespace {

json::Value time_cell(const std::optional<json::Time>& time) { return time ? json::Value(time->ms) : json::Value(); }

Result<SystemTable::Batches> materialized_views(const catalog::Context& context, const SystemTable::Hints& hints) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  catalog::Page<pipelines::ShownView> page({});
  if (const auto id = hints.only_value("table_id").and_then(tenancy::parse_table_id)) {
    if (view.decide(view.state().target(*id)).held.has(access::Privilege::table_read_properties) &&
        pipelines::view_of(view.state(), *id)) {
      CARBON_ASSIGN(page.items.emplace_back(), pipelines::show_view(view, *id));
    }
  } else {
    CARBON_ASSIGN(page, pipelines::list_views(view, {}));
  }
  return batches_of<pipelines::ShownView>(std::move(page.items), [&](const pipelines::ShownView& each,
                                                                     SystemTable::Rows& rows) {
    rows.push_back(
        {context.tenant().name, catalog::path_text(each.name.space), each.name.leaf, each.state,
         json::nullable(each.target_lag_seconds), each.lag_seconds, pipelines::mode_names[each.refresh_mode],
         pipelines::method_names[each.method], each.run_as, each.current_at.ms, each.ledger_seq,
         cell(each.last_run ? each.last_run->reason : ""),
         json::nullable(each.last_run.and_then([](const auto& run) { return std::optional<std::string>(run.error); })),
         each.table_id.text(), each.query});
    return Result<void>();
  });
}

Result<SystemTable::Batches> schedules(const catalog::Context& context, const SystemTable::Hints&) {
  CARBON_ASSIGN(std::vector<pipelines::ShownSchedule> all, context.view().and_then(pipelines::list_schedules));
  return batches_of<pipelines::ShownSchedule>(std::move(all), [](const pipelines::ShownSchedule& each,
                                                                 SystemTable::Rows& rows) {
    rows.push_back({each.name, each.state, each.definition.cron, each.definition.time_zone, time_cell(each.next_run_at),
                    time_cell(each.last_run.transform([](const auto& run) { return run.started_at; })), each.run_as,
                    each.definition.statement});
    return Result<void>();
  });
}

}  // namespace

std::vector<SystemTable> pipeline_tables() {
  using enum connections::Type;
  return {{"materialized_views",
           {{"table_catalog"},
            {"table_schema"},
            {"table_name"},
            {"state"},
            {"target_lag_seconds", int64},
            {"lag_seconds", int64},
            {"refresh_mode"},
            {"method"},
            {"run_as"},
            {"current_at", timestamp},
            {"ledger_seq", int64},
            {"last_reason"},
            {"last_error"},
            {"table_id"},
            {"view_definition"}},
           materialized_views},
          {"schedules",
           {{"schedule_name"},
            {"state"},
            {"cron"},
            {"time_zone"},
            {"next_run_at", timestamp},
            {"last_run_at", timestamp},
            {"run_as"},
            {"statement"}},
           schedules}};
}

}  // namespace carbon::warehouse
