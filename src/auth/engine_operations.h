#pragma once

#include <map>
#include <mutex>
#include <span>

#include "access/derivation.h"
#include "base/blocking.h"
#include "state/draft.h"

namespace carbon::catalog {

/// An engine session's bearer token. By itself it opens nothing: it stands for whoever's statement the session runs.
struct EngineToken {
  static EngineToken generate(TenantId tenant);
  /// Nothing if it is another kind of token.
  static std::optional<EngineToken> parse(std::string_view text);

  std::string text;
  TenantId tenant;
  Uuid session;
};

/// All that the core knows of an engine.
struct KnownEngine {
  std::string name;
  bool is_embedded = false;  ///< it calls no replica but the one that started it
};

struct EngineOperation {
  identity::Engine engine;
  OperationId id;
  identity::Claims claims;
};

/// Or a view.
struct LoadedTable {
  ObjectId id;
  bool with_key = false;
  std::optional<std::int64_t> snapshot_id;
  std::string restriction;    ///< the restriction_key() under which it was loaded
  bool is_looked_up = false;  ///< by a policy's filter, and so not for the statement to read

  bool operator==(const LoadedTable&) const = default;
};

/// Which statement each engine session is running. The database decides; memory only spares this process's engines a
/// read. Safe to share between threads.
class EngineOperations {
 public:
  EngineOperations(database::Database& database, std::span<const KnownEngine> engines)
      : database_(database), engines_(engines) {}

  /// From the draft's commit on, the session's token stands for the operation's caller.
  static void open(Draft& draft, const EngineOperation& operation);
  /// From the draft's commit on, nothing more can be changed under the operation.
  static void close(Draft& draft, OperationId operation);
  /// Fails with forbidden if the caller is an engine whose operation has been closed.
  static Result<void> check_open(Draft& draft, const identity::Caller& caller);

  /// What a load's commit is to record. It lasts as long as the operation.
  static void set_loading(Draft& draft, OperationId operation, const std::string& text);
  static Result<std::optional<std::string>> loading_of(Draft& draft, OperationId operation);
  /// The same for a refresh's.
  static void set_refreshing(Draft& draft, OperationId operation, const std::string& text);
  static Result<std::optional<std::string>> refreshing_of(Draft& draft, OperationId operation);

  /// Fails with unauthenticated if the session runs nothing.
  Result<EngineOperation> find(const EngineToken& token, Blocking blocking);

  /// For an open operation of this process's, until forget(). That gives the tables which were noted, in order.
  void remember(const EngineOperation& operation);
  std::vector<LoadedTable> forget(const identity::Engine& engine);

  /// For a caller that is an engine. What it has loaded for its statement is known on every replica that it can reach.
  Result<void> note_table(const identity::Caller& caller, const LoadedTable& table, Blocking blocking);
  Result<std::vector<LoadedTable>> loaded_by(Draft& draft, const identity::Caller& caller);
  /// The same for an embedded engine, with no database.
  std::vector<LoadedTable> loaded_here(const identity::Caller& caller);
  /// What its statement is about to write has been made of, for the commit.
  Result<void> note_derivations(const identity::Caller& caller, const std::vector<access::Derivation>& derivations);
  Result<std::vector<access::Derivation>> derivations_of(Draft& draft, const identity::Caller& caller);

  /// Engines do not pass on the words of a 503. These keep why a table is not ready, until it has been loaded after
  /// all.
  void note_delay(const identity::Engine& engine, ObjectId table, const std::string& reason);
  std::optional<std::string> delay_of(const identity::Engine& engine);
  /// What forget() cannot give, because other replicas have served it.
  Result<std::vector<ObjectId>> loaded_elsewhere(const EngineOperation& operation);

  bool is_embedded(const identity::Engine& engine) const;

 private:
  /// Whether its calls can reach other replicas.
  bool roams(const identity::Engine& engine) const;

  struct Local {
    EngineOperation operation;
    std::vector<LoadedTable> tables;
    std::map<ObjectId, std::string> delays;
    std::vector<access::Derivation> derivations;
  };

  database::Database& database_;
  const std::span<const KnownEngine> engines_;
  std::mutex mutex_;
  std::map<Uuid, Local> local_;  ///< by session
};

}  // namespace carbon::catalog
