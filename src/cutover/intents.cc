#include "cutover/intents.h"

#include "base/codec.h"
#include "identity/tokens.h"

#define SELECT_INTENTS \
  "SELECT id, table_id, creates, fingerprint, time_ms, awaited_until_ms, json FROM intents WHERE tenant_id = $1"

namespace carbon::cutover {
namespace {

Result<std::vector<Intent>> intents_in(TenantId tenant, const Result<database::Rows>& rows) {
  CARBON_TRY(rows);
  std::vector<Intent> intents;
  for (const database::Row& row : *rows) {
    CARBON_ASSIGN(const json::Value stored, json::parse_stored(row[6].text()));
    const auto text = [&](std::string_view key) { return std::string(stored.at(key).as_string()); };
    const json::Value& snapshot = stored.at("snapshot_id");
    Intent intent{.id = row[0].id<Uuid>(),
                  .table = row[1].id<ObjectId>(),
                  .kind = catalog::kind_names.parse(text("kind")).value(),
                  .creates = row[2].boolean(),
                  .time_ms = row[4].integer(),
                  .awaited_until_ms = row[5].integer(),
                  .name = json::read_stored<TableName>(stored.at("name")),
                  .source = json::read_stored<TableName>(stored.at("source")),
                  .location = text("location"),
                  .request = stored.at("request").as_object(),
                  .event = text("event"),
                  .entry = {.detail = stored.at("detail").as_object(), .channel = text("channel")},
                  .sender = {.claims = identity::claims_in(stored.at("claims").as_object()),
                             .name = text("principal"),
                             .operation = OperationId::parse(text("operation")).value()}};
    if (!snapshot.is_null()) intent.entry.snapshot_id = snapshot.as_int64();
    if (!row[3].text().empty()) intent.entry.fingerprint = row[3].text();
    if (const json::Value* engine = stored.as_object().if_contains("engine")) {
      intent.sender.engine = std::make_shared<const identity::Engine>(std::string(engine->as_string()), tenant,
                                                                      Uuid::parse(text("session")).value());
    }
    intents.push_back(std::move(intent));
  }
  return intents;
}

database::Statement select_intents(TenantId tenant, ObjectId table) {
  return {SELECT_INTENTS " AND table_id = $2 ORDER BY time_ms, id", {tenant, table}};
}

Result<std::vector<Intent>> read_intents(const Session& session, const database::Statement& select) {
  return intents_in(session.tenant(), session.context.catalog().database.read(select));
}

}  // namespace

Intent Intent::of(const Session& session, const catalog::NextVersion& next, Uuid id) {
  const std::int64_t now_ms = session.now_ms();
  Intent intent{.id = id,
                .table = next.row.id,
                .kind = next.row.kind,
                .creates = next.is_new(),
                .time_ms = now_ms,
                .awaited_until_ms = now_ms + session.longest_call_ms(),
                .location = next.row.location,
                .event = std::string(next.event),
                .entry = next.entry,
                .sender = session.context.caller()};
  intent.entry.channel = intent.sender.channel;
  return intent;
}

identity::Caller Intent::caller() const {
  identity::Caller whole = sender;
  whole.channel = entry.channel;
  return whole;
}

ShownIntent Intent::shown() const {
  return {name, tenancy::table_id_text(table), creates, sender.name, sender.operation, entry.snapshot_id, time_ms};
}

void store(catalog::Draft& draft, const Intent& intent) {
  const identity::Caller& sender = intent.sender;
  json::Object stored{{"kind", catalog::kind_names[intent.kind]},
                      {"name", intent.name.to_json()},
                      {"source", intent.source.to_json()},
                      {"location", intent.location},
                      {"request", intent.request},
                      {"event", intent.event},
                      {"detail", intent.entry.detail},
                      {"snapshot_id", json::nullable(intent.entry.snapshot_id)},
                      {"channel", intent.entry.channel},
                      {"claims", identity::to_json(sender.claims)},
                      {"principal", sender.name},
                      {"operation", sender.operation.text()}};
  if (sender.engine) stored.insert({{"engine", sender.engine->name}, {"session", sender.engine->session.hex()}});
  draft.write(
      {"INSERT INTO intents (tenant_id, table_id, id, creates, fingerprint, time_ms, awaited_until_ms, json)"
       " VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
       {draft.tenant(), intent.table, intent.id, intent.creates, intent.entry.fingerprint.value_or(""), intent.time_ms,
        intent.awaited_until_ms, json::serialize(stored)}});
}

void erase(catalog::Draft& draft, const Intent& intent) {
  draft.write({"DELETE FROM intents WHERE tenant_id = $1 AND table_id = $2 AND id = $3",
               {draft.tenant(), intent.table, intent.id}});
}

void lapse(Change& change, const Intent& intent, std::string_view event) {
  erase(change.draft(), intent);
  change.record({.type = fmt::format("{}.{}", catalog::kind_names[intent.kind], event),
                 .object_id = tenancy::table_id_text(intent.table),
                 .detail = json::write_object(intent.shown())});
}

Result<void> forget(const Session& session, Uuid intent) {
  return session.context.catalog().database.write(
      {{"DELETE FROM intents WHERE tenant_id = $1 AND id = $2", {session.tenant(), intent}}});
}

Result<void> stop_awaiting(const Session& session, Uuid intent) {
  return session.context.catalog().database.write(
      {{"UPDATE intents SET awaited_until_ms = 0 WHERE tenant_id = $1 AND id = $2", {session.tenant(), intent}}});
}

Result<std::vector<Intent>> intents_of(catalog::Draft& draft, ObjectId table) {
  return intents_in(draft.tenant(), draft.transaction().run(select_intents(draft.tenant(), table)));
}

Result<std::vector<Intent>> intents_of(const Session& session, ObjectId table) {
  return read_intents(session, select_intents(session.tenant(), table));
}

Result<std::vector<Intent>> pending_creates(const Session& session) {
  return read_intents(session, {SELECT_INTENTS " AND creates = 1 ORDER BY time_ms, id", {session.tenant()}});
}

Result<std::vector<Intent>> unknown_intents(const Session& session) {
  return read_intents(session, {SELECT_INTENTS " AND awaited_until_ms <= $2 ORDER BY time_ms, id LIMIT 1000",
                                {session.tenant(), session.now_ms()}});
}

Result<bool> has_intent(catalog::Draft& draft, const std::string& fingerprint_prefix) {
  const database::Statement select{"SELECT 1 FROM intents WHERE tenant_id = $1 AND fingerprint LIKE $2 LIMIT 1",
                                   {draft.tenant(), fingerprint_prefix + '%'}};
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select));
  return !rows.empty();
}

}  // namespace carbon::cutover
