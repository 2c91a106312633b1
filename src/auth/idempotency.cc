#include "auth/idempotency.h"

#include "base/text.h"

namespace carbon::catalog {
namespace {

using Outcome = std::optional<json::Object>;

/// The failures that are final, by the names under which they are stored.
constexpr auto refusals = std::to_array<std::pair<ErrorKind, std::string_view>>({
    {ErrorKind::bad_request, "bad_request"},
    {ErrorKind::illegal_argument, "illegal_argument"},
    {ErrorKind::forbidden, "forbidden"},
    {ErrorKind::not_found, "not_found"},
    {ErrorKind::no_such_namespace, "no_such_namespace"},
    {ErrorKind::no_such_table, "no_such_table"},
    {ErrorKind::no_such_view, "no_such_view"},
    {ErrorKind::already_exists, "already_exists"},
    {ErrorKind::not_empty, "not_empty"},
    {ErrorKind::commit_failed, "commit_failed"},
    {ErrorKind::too_large, "too_large"},
    {ErrorKind::unprocessable, "unprocessable"},
});

database::Statement select_key(const Context& context) {
  return {
      "SELECT request_digest, outcome FROM idempotency_keys WHERE tenant_id = $1 AND principal_id = $2 AND name = $3",
      {context.tenant().id, context.caller().id(), context.idempotency_key->name}};
}

Result<Outcome> replay(const Context& context, const database::Row& row) {
  if (row[0].text() != context.idempotency_key->request_digest) {
    return bad_request("The Idempotency-Key {} was used for another request", context.idempotency_key->name);
  }
  CARBON_ASSIGN(const json::Value stored, json::parse_stored(row[1].text()));
  const json::Object& outcome = stored.as_object();
  for (const auto& [kind, name] : refusals) {
    if (const json::Value* message = outcome.if_contains(name)) {
      return Failure(Error{kind, std::string(message->as_string())});
    }
  }
  return outcome;
}

}  // namespace

Result<void> store_outcome(const Context& context, Draft& draft, const json::Object& outcome) {
  CARBON_ASSIGN(const database::Rows used, draft.transaction().run(select_key(context)));
  if (!used.empty()) return already_exists("The Idempotency-Key has just been used");
  draft.write(
      {"INSERT INTO idempotency_keys (tenant_id, principal_id, name, request_digest, outcome, expires_ms)"
       " VALUES ($1, $2, $3, $4, $5, $6)",
       {context.tenant().id, context.caller().id(), context.idempotency_key->name,
        context.idempotency_key->request_digest, json::serialize(outcome),
        draft.now_ms() + (2 * idempotency_minutes * 60'000)}});
  return {};
}

Result<Outcome> run_once(const Context& context, const std::function<Result<void>()>& attempt) {
  Catalog& catalog = context.catalog();
  const auto cannot_tell = [](const Error& error) {
    return outcome_unknown("{}; so Carbon cannot tell whether this request has run before", error.message);
  };
  const NamedLocks::Hold turn(catalog.queues, {context.caller().id().hex() + context.idempotency_key->name});
  Result<database::Rows> used = catalog.database.read(select_key(context));
  if (!used) return cannot_tell(used.error());
  if (!used->empty()) {
    // Another replica may have stored the key after this request arrived, and the answer must show what it did.
    const Result<StatePtr> caught_up = catalog.states.latest(context.tenant().id);
    if (!caught_up) return cannot_tell(caught_up.error());
    return replay(context, used->front());
  }

  const Result<void> attempted = attempt();
  if (attempted) return std::nullopt;

  // Another replica may have run the same request meanwhile, which only the tenant's lock shows for certain.
  const Error& error = attempted.error();
  const Result<void> settled = catalog.states.change(context.tenant().id, [&](Draft& draft) -> Result<void> {
    CARBON_ASSIGN(used, draft.transaction().run(select_key(context)));
    const auto* const refusal = std::ranges::find_if(refusals, [&](const auto& r) { return r.first == error.kind; });
    if (!used->empty() || refusal == refusals.end()) return {};
    return store_outcome(context, draft, {{refusal->second, printable(error.message.substr(0, 4096))}});
  });
  if (!settled) return cannot_tell(settled.error());
  if (!used->empty()) return replay(context, used->front());
  return Failure(error);
}

}  // namespace carbon::catalog
