#pragma once

#include "cutover/session.h"

namespace carbon::cutover {

struct ShownIntent {
  TableName name;
  std::string table_id;
  bool creates = false;
  std::string principal;
  OperationId operation_id;
  json::Nullable<json::BigId> snapshot_id;
  json::Time sent_at;

  static json::About about() { return {.flat = "name"}; }
};

/// A commit or a create that is sent to the upstream. It is stored first, and stays until its fate is known.
struct Intent {
  Uuid id;  ///< shared by the tables of one transaction
  ObjectId table;
  Kind kind = Kind::table;
  bool creates = false;
  std::int64_t time_ms = 0;
  std::int64_t awaited_until_ms = 0;  ///< after that, no request waits for its answer
  TableName name;
  TableName source;
  std::string location;
  json::Object request;  ///< as it is sent; empty for a create

  /// What the ledger gets if it lands.
  std::string event;
  ledger::Entry entry;
  identity::Caller sender;  ///< without its channel, which `entry` has

  static Intent of(const Session& session, const catalog::NextVersion& next, Uuid id);
  /// It borrows from the intent.
  identity::Caller caller() const;
  bool is_awaited(std::int64_t now_ms) const { return awaited_until_ms > now_ms; }
  ShownIntent shown() const;
};

void store(catalog::Draft& draft, const Intent& intent);
void erase(catalog::Draft& draft, const Intent& intent);
/// Erases it, and records that it has not landed; or that someone has decided so.
void lapse(Change& change, const Intent& intent, std::string_view event = "commit-lapsed");
/// For the request that sent it: nothing has come of it, or no answer has come.
Result<void> forget(const Session& session, Uuid intent);
Result<void> stop_awaiting(const Session& session, Uuid intent);

/// Oldest first.
Result<std::vector<Intent>> intents_of(catalog::Draft& draft, ObjectId table);
Result<std::vector<Intent>> intents_of(const Session& session, ObjectId table);
Result<std::vector<Intent>> pending_creates(const Session& session);
/// Some of those that nobody awaits.
Result<std::vector<Intent>> unknown_intents(const Session& session);
Result<bool> has_intent(catalog::Draft& draft, const std::string& fingerprint_prefix);

}  // namespace carbon::cutover
