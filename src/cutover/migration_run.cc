#include "cutover/migration_run.h"

#include "auth/authentication.h"
#include "cutover/settings.h"

namespace carbon::cutover {
namespace {

constexpr auto report_interval = std::chrono::milliseconds(500);

}  // namespace

Result<void> MigrationRun::request(std::string_view action, const Work& work) const {
  CARBON_TRY(lease_.check());
  CARBON_ASSIGN(identity::Caller caller,
                catalog::authenticate_stored(catalog_, lease_.job.input.at("claims").as_string(), "api"));
  CARBON_ASSIGN(const Context context,
                Context::in_tenant(catalog_, std::move(caller), tenant, {action}, Blocking::allowed));
  return front_.open_as_manager(context).and_then(work);
}

Result<catalog::Upstream> MigrationRun::upstream() const {
  catalog::Upstream found;
  CARBON_TRY(request("cutover.list", [&](const Session& session) {
    return session.latest().transform([&](const View& view) { found = view.tenant()->upstream.value_or(found); });
  }));
  return found;
}

Result<void> MigrationRun::change_upstream(const json::Object& fields) const {
  return request("upstream.set", [&](const Session& session) -> Result<void> {
    CARBON_TRY(set_upstream(front_, session.context, {fields}));
    return {};
  });
}

Result<std::vector<MigrationRun::Listed>> MigrationRun::chosen_tables() const {
  std::vector<Listed> chosen;
  std::set<std::string> missing(std::from_range, asked.tables);
  const std::set<std::string> named = missing;
  CARBON_TRY(request("cutover.list", [&](const Session& session) -> Result<void> {
    CARBON_ASSIGN(const View view, session.latest());
    view.state().scan_all_tables({}, [&](const TablePtr& table) {
      if (table->stage != catalog::Stage::live) return true;
      const TableName name = view.name_of(*table);
      if (named.empty() || named.contains(dotted(name)) || named.contains(table->id_text()))
        chosen.push_back({table->id, name, table->is_fronted()});
      missing.erase(dotted(name));
      missing.erase(table->id_text());
      return true;
    });
    return {};
  }));
  if (!missing.empty()) return not_found("The tenant {} has no table or view {}", tenant, *missing.begin());
  return chosen;
}

Result<void> MigrationRun::doing(const std::string& text) {
  doing_ = text;
  if (this_instant() < reported_ + report_interval) return lease_.check();
  reported_ = this_instant();
  return report().and_then([&] { return lease_.check(); });
}

void MigrationRun::problem(const std::string& name, const std::string& text) {
  if (seen_problems_.emplace(name, text).second) problems_.push_back(json::Object{{"name", name}, {"problem", text}});
}

Result<bool> MigrationRun::note(const std::string& name, const Result<void>& outcome) {
  if (outcome) return true;
  CARBON_TRY(lease_.check());
  if (failed_with(outcome, ErrorKind::unavailable) || failed_with(outcome, ErrorKind::unauthenticated))
    return Failure(outcome.error());
  problem(name, outcome.error().message);
  return false;
}

Result<void> MigrationRun::report() const {
  return lease_.report({{"doing", doing_},
                        {"counts", json::Object(counts_.begin(), counts_.end())},
                        {"problems", problems_},
                        {"moved", moved}});
}

}  // namespace carbon::cutover
