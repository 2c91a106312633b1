#include "documents/alerts.h"

#include "base/text.h"
#include "database/columns.h"
#include "documents/compose.h"
#include "documents/wiring.h"
#include "sql/engines.h"
#include "sql/script.h"

namespace carbon::documents {
namespace {

constexpr std::size_t max_tenant_alerts = 200;
constexpr std::size_t max_alert_bytes = 64 * kib;

bool is_kept_by(const catalog::View& view, const Alert& alert) {
  return view.context().caller().id() == alert.owner ||
         view.decide({}).held.has(access::Privilege::catalog_manage_access);
}

database::Statement select_alerts(const catalog::Context& context) {
  return {alert_rows().select(" ORDER BY name"), {context.tenant().id}};
}

ShownAlert shown_alert(const catalog::View& view, const Alert& alert) {
  std::string_view state = alert.is_holding ? "holding" : "clear";
  if (!alert.checked_ms || alert.error) state = alert.error ? "failing" : "pending";
  return {
      alert.name,
      alert.rule,
      alert.principal.name,
      state,
      alert.since_ms,
      alert.checked_ms,
      alert.error.transform([&](const std::string& words) { return pipelines::error_for(view, alert.owner, words); })};
}

}  // namespace

Result<sql::Query> AlertRule::query_in(const catalog::Tenant& tenant) const {
  if (statement.size() + condition.value_or("").size() > max_alert_bytes)
    return too_large("An alert has at most {} bytes of SQL", max_alert_bytes);
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(tenant));
  const std::vector<sql::Script::Piece> pieces = sql::split_script(statement, engine->dialect).all();
  if (condition && (trim(*condition).empty() || trim(*condition).ends_with(';')))
    return bad_request("A condition is one expression, as in revenue < 1000; leave it out to watch for any row");
  if (pieces.size() != 1 || !is_query(pieces.front().text, engine->dialect))
    return bad_request("An alert's statement is one query");
  sql::Query query{.text = fmt::format("SELECT 1 AS holds FROM ({}\n) AS watched WHERE ({}\n) LIMIT 1",
                                       pieces.front().text, condition.value_or("TRUE")),
                   .space = space,
                   .time_zone = time_zone};
  CARBON_TRY(query.validate());
  return as_read(std::move(query), tenant);
}

const database::Mapping<Alert>& alert_rows() {
  static const database::Mapping<Alert> rows("alerts", 1,
                                             {{"id", &Alert::id},
                                              {"name", &Alert::name},
                                              database::in_json("rule", &Alert::rule),
                                              database::in_json("principal", &Alert::principal),
                                              {"owner_id", &Alert::owner},
                                              {"is_holding", &Alert::is_holding},
                                              {"since_ms", &Alert::since_ms},
                                              {"checked_ms", &Alert::checked_ms},
                                              {"error", &Alert::error},
                                              {"due_ms", &Alert::due_ms}});
  return rows;
}

Result<ShownAlert> create_alert(const catalog::Context& context, const NewAlert& request) {
  if (!is_slug(request.name))
    return bad_request("An alert's name is 1 to 63 lower-case letters, digits, dashes and underscores");
  CARBON_TRY(request.rule.query_in(context.tenant()));
  return context.change<ShownAlert>([&](catalog::Change& change) -> Result<ShownAlert> {
    Alert alert{.name = request.name, .rule = request.rule, .owner = context.caller().id()};
    CARBON_ASSIGN(alert.principal, pipelines::Principal::of(change, std::nullopt));
    CARBON_ASSIGN(const std::vector<Alert> all,
                  alert_rows().read_all(change.draft().transaction().run(select_alerts(context))));
    if (std::ranges::contains(all, alert.name, &Alert::name))
      return already_exists("There is an alert {} already", alert.name);
    if (all.size() >= max_tenant_alerts) return too_large("A tenant has at most {} alerts", max_tenant_alerts);
    change.draft().write(alert_rows().store(context.tenant().id, alert));
    change.record({.type = "alert.created", .object_id = alert.name});
    return shown_alert(change, alert);
  });
}

Result<std::vector<ShownAlert>> list_alerts(const catalog::View& view) {
  const catalog::Context& context = view.context();
  CARBON_ASSIGN(const std::vector<Alert> all,
                alert_rows().read_all(context.catalog().database.read(select_alerts(context))));
  std::vector<ShownAlert> shown;
  for (const Alert& alert : all) {
    if (is_kept_by(view, alert)) shown.push_back(shown_alert(view, alert));
  }
  return shown;
}

Result<void> delete_alert(const catalog::Context& context, const std::string& name) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const std::vector<Alert> all,
                  alert_rows().read_all(change.draft().transaction().run(select_alerts(context))));
    const auto alert = std::ranges::find(all, name, &Alert::name);
    if (alert == all.end() || !is_kept_by(change, *alert)) return not_found("There is no alert {}", name);
    change.draft().write({alert_rows().erase_one, {context.tenant().id, alert->id}});
    change.record({.type = "alert.deleted", .object_id = name});
    return {};
  });
}

}  // namespace carbon::documents
