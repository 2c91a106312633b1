#include "syncs/run.h"

#include "auth/authentication.h"
#include "auth/view.h"
#include "base/codec.h"
#include "sql/composer.h"
#include "sql/own_statements.h"
#include "tables/load.h"
#include "upkeep/policies.h"

namespace carbon::syncs {
namespace {

using namespace std::chrono_literals;

Failure written_by_another(const catalog::View& view, const catalog::Table& table) {
  return cannot_follow(
      fmt::format("{} has been changed by {}, and so may differ from its origin. Resuming the sync accepts that",
                  view.name_of(table).text(), table.facts.written_by));
}

/// A comment or another column does no harm.
Result<void> check_columns(const catalog::View& view, const catalog::Table& target, const Followed& table) {
  const catalog::Context& context = view.context();
  CARBON_ASSIGN(const auto stored, context.catalog().metadata.get(context.tenant().id, target, context.blocking()));
  CARBON_ASSIGN(const catalog::ParsedPtr metadata, catalog::parsed_table(context, stored));
  const auto before = std::ranges::find(metadata->schemas, table.checked_schema_id, &iceberg::Schema::id);
  const auto id_in = [](const iceberg::Schema& schema, const std::string& name) {
    const auto field = std::ranges::find(schema.fields, name, &iceberg::Field::name);
    return field != schema.fields.end() ? field->id : 0;
  };
  for (const std::string& column : table.columns) {
    if (before == metadata->schemas.end() || id_in(*before, column) != id_in(metadata->current_schema(), column))
      return cannot_follow(fmt::format("The column {} of {} has been dropped or renamed; copy the sync again", column,
                                       view.name_of(target).text()));
  }
  return {};
}

}  // namespace

void Commits::expect(OperationId statement, Sync next, Uuid version_before) {
  const std::scoped_lock lock(mutex_);
  Position before = next.position;
  expected_[statement] = {std::move(next), version_before, std::move(before)};
}

void Commits::forget(OperationId statement) {
  const std::scoped_lock lock(mutex_);
  expected_.erase(statement);
}

Result<void> Commits::record(catalog::Change& change, const catalog::TablePtr& before, const catalog::Table& after,
                             const ledger::Entry&) {
  const identity::Caller& caller = change.context().caller();
  if (!caller.engine) return {};
  std::unique_lock lock(mutex_);
  const auto found = expected_.find(caller.operation);
  if (found == expected_.end()) return {};
  Expected& expected = found->second;
  for (auto&& [was, table] : std::views::zip(expected.before.tables, expected.next.position.tables)) {
    if (was.target ? was.target != after.id : was.name != after.name) continue;
    if (before && before->facts.written_ms != was.written_ms) return written_by_another(change, *before);
    if (before && before->facts.schema_id != was.checked_schema_id)
      return unprocessable("Its table was altered meanwhile");
    table.target = after.id;
    table.checked_schema_id = after.facts.schema_id;
    table.written_ms = after.facts.written_ms;
    if (!before || before->facts.schema_id == was.schema_id) table.schema_id = after.facts.schema_id;
  }
  // The transaction's last table leaves the whole position.
  const Sync next = expected.next;
  const Uuid version_before = expected.version_before;
  lock.unlock();
  if (!before) upkeep::keep_short_history(change.draft(), after.id);
  const Result<void> stored = advance(change.draft(), next, version_before);
  return failed_with(stored, ErrorKind::canceled) ? unprocessable("{}", stored.error().message) : stored;
}

Result<catalog::Context> Run::as_owner() const {
  CARBON_ASSIGN(identity::Caller owner, catalog::authenticate_stored(runtime.catalog, sync.claims, "sync"));
  return catalog::Context::in_tenant(runtime.catalog, std::move(owner), sync.tenant.text(), {"sync.run"},
                                     Blocking::allowed);
}

Result<void> Run::check() {
  CARBON_TRY(lease.check());
  if (this_instant() < checked_ + 250ms) return {};
  checked_ = this_instant();
  const database::Statement select{"SELECT 1 FROM syncs WHERE tenant_id = $1 AND id = $2 AND version IN ($3, $4)",
                                   {sync.tenant, sync.id, sync.version, next_version_}};
  CARBON_ASSIGN(const database::Rows rows, runtime.catalog.database.read(select));
  if (rows.empty()) return canceled("The sync has been changed");
  return while_waiting ? while_waiting() : Result<void>();
}

Result<void> Run::store(Sync next) {
  next.version = Uuid::random();
  CARBON_TRY(runtime.catalog.states.change(sync.tenant, [&](catalog::Draft& draft) -> Result<void> {
    CARBON_TRY(lease.confirm(draft));
    return advance(draft, next, sync.version);
  }));
  sync = std::move(next);
  return {};
}

Result<void> Run::apply(std::span<const std::string> statements, std::vector<sql::Parameter> parameters,
                        connections::Substitute substitute, Sync next) {
  next.error.reset();
  if (statements.empty()) return store(std::move(next));
  CARBON_ASSIGN(const catalog::Context context, as_owner());
  const OperationId operation = context.caller().operation;
  sql::Query query{.text = concat("BEGIN ATOMIC\n", join(statements, ";\n"), ";\nEND"),
                   .parameters = std::move(parameters),
                   .purpose = sql::Purpose::sync};
  next.version = next_version_ = Uuid::random();
  runtime.commits.expect(operation, next, sync.version);
  runtime.scans.set_substitute(operation, std::make_shared<const connections::Substitute>(std::move(substitute)));
  const Result<sql::Statement> ended =
      run_to_end(runtime.statements, context, std::move(query), sql::embedded_engine(), guard());
  // Unless it is known to have ended, its commit may still come, and must then find its position.
  if (!ended) {
    const Result<void> shut = runtime.statements.cancel(context, operation.text());
    if (!failed_with(shut, ErrorKind::not_found)) CARBON_TRY(shut);
  }
  runtime.scans.set_substitute(operation, nullptr);
  runtime.commits.forget(operation);

  CARBON_ASSIGN(std::optional<Sync> stored,
                mapping().read_one(runtime.catalog.database.read({mapping().select_one, {sync.tenant, sync.id}})));
  if (stored && stored->version == next.version) {
    stored->tenant = sync.tenant;
    sync = *std::move(stored);
    return {};
  }
  CARBON_TRY(ended);
  if (ended->fault) return Failure(*ended->fault);
  return store(std::move(next));
}

std::string Run::source_sql(const std::string& table) const {
  return sql::Composer(sql::duckdb_dialect).dotted(sync.coordinate_of(table));
}

Result<std::string> Run::target_sql(const catalog::View& view, Followed& table) {
  const catalog::TablePtr target = view.state().table(table.target.value_or({}));
  if (!target || target->stage != catalog::Stage::live)
    return cannot_follow(concat("The copy of ", table.name, " has been dropped"));
  if (target->facts.written_ms != table.written_ms) return written_by_another(view, *target);
  CARBON_TRY(view.find_table(catalog::Kind::table, target->id, access::Privilege::table_write_data));
  if (target->facts.schema_id != table.checked_schema_id) CARBON_TRY(check_columns(view, *target, table));
  table.checked_schema_id = target->facts.schema_id;
  return sql::Composer(sql::duckdb_dialect).table(view.context().tenant(), target->id);
}

}  // namespace carbon::syncs
