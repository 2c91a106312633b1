#include "sql/settle.h"

#include <algorithm>

#include "base/codec.h"

namespace carbon::sql {
namespace {

/// A chunk may still be on its way to storage when its statement ends.
constexpr std::int64_t late_chunk_ms = 120'000;

json::Array commits_in(const std::vector<ledger::Entry>& entries) {
  // Staging a table can make its namespace on the way, which is not what the statement was to do.
  const bool staged = std::ranges::contains(entries, "table.staged", &ledger::Entry::type);
  json::Array commits;
  for (const ledger::Entry& entry : entries) {
    if (entry.type == "table.staged" || entry.type == "table.reservation-renewed") continue;
    if (entry.type.ends_with(".location-reserved") || entry.type.ends_with(".commit-lapsed")) continue;
    if (staged && entry.type == "namespace.created") continue;
    commits.push_back(json::write(Commit{entry.seq, entry.type, entry.object_id, entry.snapshot_id}));
  }
  return commits;
}

State state_after(const Error& fault, const json::Array& commits) {
  if (!commits.empty()) return State::succeeded;
  return fault.kind == ErrorKind::canceled ? State::canceled : State::failed;
}

/// The ledger has now said whether its change was stored. This goes by the words, since they are what must be cut, and
/// all that is left of the catalog's answer once Spark has wrapped it.
Error without_doubt(const Error& fault) {
  const std::size_t doubt = fault.message.find(database::unknown_outcome);
  if (doubt == std::string::npos) return fault;
  return {ErrorKind::unavailable, fault.message.substr(0, doubt)};
}

}  // namespace

Result<void> settle(catalog::Catalog& catalog, const Options& options, TenantId tenant, OperationId id,
                    const Result<Finished>& outcome, const Readings& readings) {
  return catalog.states.change(tenant, [&](catalog::Draft& draft) -> Result<void> {
    CARBON_ASSIGN(const auto entries, ledger::find_by_statement(draft.transaction(), tenant, id));
    const json::Array commits = commits_in(entries);
    const std::int64_t now_ms = draft.now_ms();
    catalog::EngineOperations::close(draft, id);
    const std::string loaded = json::serialize(to_json(readings));
    if (outcome) {
      // A result that was streamed has no chunk, and nothing to keep unless some of it was put aside.
      const bool is_listed = !outcome->manifest.chunks.empty();
      const std::int64_t kept_ms = is_listed || outcome->chunks_aside > 0 ? options.result_seconds * 1000 : 0;
      draft.write(
          {"UPDATE statements SET state = 'SUCCEEDED', ended_ms = $3, commits = $4, result_expires_ms = $5,"
           " manifest = $6, small_result = $7, loaded = $8 WHERE tenant_id = $1 AND id = $2 AND ended_ms IS NULL",
           {tenant, id, now_ms, json::serialize(commits), now_ms + kept_ms,
            is_listed ? std::optional(json::serialize(to_json(outcome->manifest))) : std::nullopt,
            outcome->small_result.transform([](const std::string& bytes) { return database::Blob{bytes}; }), loaded}});
    } else {
      draft.write(
          {"UPDATE statements SET state = $7, ended_ms = $3, commits = $4, result_expires_ms = $5, fault = $6,"
           " result_bytes = 0, loaded = $8 WHERE tenant_id = $1 AND id = $2 AND ended_ms IS NULL",
           {tenant, id, now_ms, json::serialize(commits), now_ms + late_chunk_ms,
            json::serialize(to_json(without_doubt(outcome.error()))),
            state_names[state_after(outcome.error(), commits)], loaded}});
    }
    return {};
  });
}

Result<void> check_unfinished(catalog::Draft& draft, OperationId id) {
  const database::Statement select{"SELECT 1 FROM statements WHERE tenant_id = $1 AND id = $2 AND ended_ms IS NULL",
                                   {draft.tenant(), id}};
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select));
  if (rows.empty()) return canceled("The statement has ended");
  return {};
}

}  // namespace carbon::sql
