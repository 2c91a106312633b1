#include "auth/engine_operations.h"

#include <algorithm>

#include "base/codec.h"
#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "iceberg/snapshot.h"
#include "identity/tokens.h"

namespace carbon::catalog {
namespace {

constexpr std::string_view token_start = "engine.";

}  // namespace

EngineToken EngineToken::generate(TenantId tenant) {
  return parse(concat(token_start, tenant.hex(), ".", to_hex(crypto::random_bytes(32)))).value();
}

std::optional<EngineToken> EngineToken::parse(std::string_view text) {
  if (!text.starts_with(token_start)) return std::nullopt;
  const std::optional<TenantId> tenant = TenantId::parse(split(text, '.')[1]);
  if (!tenant) return std::nullopt;
  return EngineToken{std::string(text), *tenant, Uuid::parse(to_hex(crypto::sha256(text).substr(0, 16))).value()};
}

void EngineOperations::open(Draft& draft, const EngineOperation& operation) {
  draft.write(
      {"INSERT INTO engine_operations (tenant_id, session_id, operation_id, engine, claims) VALUES ($1, $2, $3, $4, "
       "$5)",
       {draft.tenant(), operation.engine.session, operation.id, operation.engine.name,
        json::serialize(identity::to_json(operation.claims))}});
}

void EngineOperations::close(Draft& draft, OperationId operation) {
  draft.write(
      {"DELETE FROM engine_operations WHERE tenant_id = $1 AND operation_id = $2", {draft.tenant(), operation}});
  draft.write({"DELETE FROM engine_loads WHERE tenant_id = $1 AND operation_id = $2", {draft.tenant(), operation}});
}

Result<void> EngineOperations::check_open(Draft& draft, const identity::Caller& caller) {
  if (!caller.engine) return {};
  const database::Statement select{
      "SELECT 1 FROM engine_operations WHERE tenant_id = $1 AND session_id = $2 AND operation_id = $3",
      {draft.tenant(), caller.engine->session, caller.operation}};
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select));
  if (rows.empty()) return forbidden("The statement {} has ended, and can change nothing", caller.operation.text());
  return {};
}

void EngineOperations::set_loading(Draft& draft, OperationId operation, const std::string& text) {
  draft.write({"UPDATE engine_operations SET loading = $3 WHERE tenant_id = $1 AND operation_id = $2",
               {draft.tenant(), operation, text}});
}

Result<std::optional<std::string>> EngineOperations::loading_of(Draft& draft, OperationId operation) {
  const database::Statement select{"SELECT loading FROM engine_operations WHERE tenant_id = $1 AND operation_id = $2",
                                   {draft.tenant(), operation}};
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select));
  return rows.empty() ? std::nullopt : rows[0][0].optional_text();
}

void EngineOperations::set_refreshing(Draft& draft, OperationId operation, const std::string& text) {
  draft.write({"UPDATE engine_operations SET refreshing = $3 WHERE tenant_id = $1 AND operation_id = $2",
               {draft.tenant(), operation, text}});
}

Result<std::optional<std::string>> EngineOperations::refreshing_of(Draft& draft, OperationId operation) {
  const database::Statement select{
      "SELECT refreshing FROM engine_operations WHERE tenant_id = $1 AND operation_id = $2",
      {draft.tenant(), operation}};
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select));
  return rows.empty() ? std::nullopt : rows[0][0].optional_text();
}

Result<EngineOperation> EngineOperations::find(const EngineToken& token, Blocking blocking) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = local_.find(token.session); found != local_.end()) return found->second.operation;
  }
  if (blocking == Blocking::never) return would_block("the engine's statement has to be looked up");
  const database::Statement select{
      "SELECT engine, operation_id, claims FROM engine_operations WHERE tenant_id = $1 AND session_id = $2",
      {token.tenant, token.session}};
  CARBON_ASSIGN(const database::Rows rows, database_.read(select));
  if (rows.empty()) return unauthenticated("The engine's session is running no statement");
  const database::Row& row = rows.front();
  CARBON_ASSIGN(const json::Value claims, json::parse_stored(row[2].text()));
  return EngineOperation{
      {row[0].text(), token.tenant, token.session}, row[1].id<OperationId>(), identity::claims_in(claims.as_object())};
}

bool EngineOperations::is_embedded(const identity::Engine& engine) const {
  const auto known = std::ranges::find(engines_, engine.name, &KnownEngine::name);
  return known != engines_.end() && known->is_embedded;
}

bool EngineOperations::roams(const identity::Engine& engine) const {
  return database_.is_shared() && !is_embedded(engine);
}

void EngineOperations::remember(const EngineOperation& operation) {
  const std::scoped_lock lock(mutex_);
  local_[operation.engine.session] = {operation};
}

Result<void> EngineOperations::note_table(const identity::Caller& caller, const LoadedTable& table, Blocking blocking) {
  const identity::Engine& engine = *caller.engine;
  if (roams(engine)) {
    if (blocking == Blocking::never) return would_block("the load has to be stored");
    CARBON_TRY(database_.write_returning(
        {"INSERT INTO engine_loads (tenant_id, operation_id, table_id, snapshot_id, restriction)"
         " SELECT tenant_id, operation_id, CAST($3 AS TEXT), CAST($4 AS BIGINT), CAST($5 AS TEXT) FROM "
         "engine_operations"
         " WHERE tenant_id = $1 AND operation_id = $2 ON CONFLICT (tenant_id, operation_id, table_id, snapshot_id)"
         " DO UPDATE SET restriction = CASE WHEN engine_loads.restriction = $5 THEN $5 ELSE '' END RETURNING table_id",
         {engine.tenant, caller.operation, table.id, table.snapshot_id.value_or(iceberg::no_snapshot_id),
          table.restriction}}));
  }
  const std::scoped_lock lock(mutex_);
  const auto found = local_.find(engine.session);
  if (found == local_.end()) return {};
  if (!std::ranges::contains(found->second.tables, table)) found->second.tables.push_back(table);
  found->second.delays.erase(table.id);
  return {};
}

void EngineOperations::note_delay(const identity::Engine& engine, ObjectId table, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = local_.find(engine.session); found != local_.end()) found->second.delays[table] = reason;
}

std::optional<std::string> EngineOperations::delay_of(const identity::Engine& engine) {
  const std::scoped_lock lock(mutex_);
  const auto found = local_.find(engine.session);
  if (found == local_.end() || found->second.delays.empty()) return std::nullopt;
  return found->second.delays.begin()->second;
}

std::vector<LoadedTable> EngineOperations::loaded_here(const identity::Caller& caller) {
  const std::scoped_lock lock(mutex_);
  const auto found = local_.find(caller.engine->session);
  return found != local_.end() && found->second.operation.id == caller.operation ? found->second.tables
                                                                                 : std::vector<LoadedTable>();
}

Result<void> EngineOperations::note_derivations(const identity::Caller& caller,
                                                const std::vector<access::Derivation>& derivations) {
  if (!roams(*caller.engine)) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = local_.find(caller.engine->session); found != local_.end())
      found->second.derivations.append_range(derivations);
    return {};
  }

  std::string lines;
  for (const access::Derivation& each : derivations) lines += json::serialize(json::write(each)) + '\n';
  return database_.write(
      {{"UPDATE engine_operations SET derivations = derivations || $3 WHERE tenant_id = $1 AND operation_id = $2",
        {caller.engine->tenant, caller.operation, lines}}});
}

Result<std::vector<access::Derivation>> EngineOperations::derivations_of(Draft& draft, const identity::Caller& caller) {
  std::vector<access::Derivation> derivations;
  if (!roams(*caller.engine)) {
    const std::scoped_lock lock(mutex_);
    const auto found = local_.find(caller.engine->session);
    return found != local_.end() ? found->second.derivations : derivations;
  }
  const database::Statement select{
      "SELECT derivations FROM engine_operations WHERE tenant_id = $1 AND operation_id = $2",
      {draft.tenant(), caller.operation}};
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select));
  for (const std::string_view line : split(rows.at(0)[0].text(), '\n')) {
    if (!line.empty()) derivations.push_back(json::read_stored<access::Derivation>(json::parse_stored(line).value()));
  }
  return derivations;
}

Result<std::vector<LoadedTable>> EngineOperations::loaded_by(Draft& draft, const identity::Caller& caller) {
  if (!roams(*caller.engine)) return loaded_here(caller);
  std::vector<LoadedTable> tables;
  const database::Statement select{
      "SELECT table_id, nullif(snapshot_id, -1), restriction FROM engine_loads WHERE tenant_id = $1 AND operation_id = "
      "$2",
      {draft.tenant(), caller.operation}};
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select));
  for (const database::Row& row : rows) {
    tables.push_back(
        {.id = row[0].id<ObjectId>(), .snapshot_id = row[1].optional_integer(), .restriction = row[2].text()});
  }
  return tables;
}

Result<std::vector<ObjectId>> EngineOperations::loaded_elsewhere(const EngineOperation& operation) {
  std::vector<ObjectId> tables;
  if (!roams(operation.engine)) return tables;
  const database::Statement select{"SELECT table_id FROM engine_loads WHERE tenant_id = $1 AND operation_id = $2",
                                   {operation.engine.tenant, operation.id}};
  CARBON_ASSIGN(const database::Rows rows, database_.read(select));
  for (const database::Row& row : rows) tables.push_back(row[0].id<ObjectId>());
  return tables;
}

std::vector<LoadedTable> EngineOperations::forget(const identity::Engine& engine) {
  const std::scoped_lock lock(mutex_);
  auto node = local_.extract(engine.session);
  return node ? std::move(node.mapped().tables) : std::vector<LoadedTable>();
}

}  // namespace carbon::catalog
