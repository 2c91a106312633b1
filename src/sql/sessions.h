#pragma once

#include <list>
#include <mutex>

#include "auth/context.h"
#include "sql/engines.h"
#include "sql/statement.h"
#include "sql/worker.h"

namespace carbon::sql {

/// The Iceberg API that an engine is given for a build.
inline constexpr std::string_view builds_path = "/api/engine/builds";

/// Where engines reach this server, each without a final slash.
struct Addresses {
  std::string embedded;
  std::string remote;
};

/// One caller's process for one engine in one tenant.
struct Session {
  const Engine* engine;
  std::string key;
  catalog::EngineToken token;
  std::unique_ptr<Worker> worker;
  std::set<ObjectId> cached_tables;  ///< whose files DuckDB may read again without asking storage
  Instant last_used;
  std::int64_t idle_bytes = 0;
  SessionSetup embedded_setup;  ///< for an embedded engine that is to work beside it, with its token
};

/// Keeps sessions warm between statements. Safe to share between threads; every call may block.
class Sessions {
 public:
  explicit Sessions(const Options& options) : options_(options) {}
  ~Sessions();

  /// One that only this caller has used, and that holds nothing which they may no longer read; or a new one. It is
  /// theirs until it is given back, and ends if it is not.
  Result<Session> take(const catalog::Context& context, const Engine& engine, const Addresses& addresses);
  /// One that reaches the door for builds instead of the catalog, and has only ever read this table.
  Result<Session> take_for_build(const catalog::Context& context, const Engine& engine, const Addresses& addresses,
                                 ObjectId source);
  /// If its engine then has too many, or they hold too much memory, those that were used longest ago end.
  void give_back(Session session);
  void end_idle();

 private:
  Result<Session> find_or_start(const catalog::Context& context, const Engine& engine, SessionSetup setup,
                                std::string_view whose, const std::function<bool(const Session&)>& is_fit);

  const Options& options_;
  std::mutex mutex_;
  std::list<Session> idle_;  ///< most recently used first
};

}  // namespace carbon::sql
