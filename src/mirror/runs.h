#pragma once

#include "auth/context.h"
#include "auth/object_name.h"
#include "mirror/fence.h"

/// A connection's latest refresh, and its schedule.
namespace carbon::mirror {

/// A refresh is a job of this kind, whose key and object are the connection.
inline constexpr const char* refresh_kind = "mirror";

/// A Run as it is stored and shown.
struct ShownRun {
  OperationId id;
  catalog::ObjectName on;
  bool details = true;
  std::string requested_by;
  json::OneOf<"running succeeded failed"> state;
  json::OneOf<"names details"> phase;
  std::int64_t done = 0;
  std::int64_t total = 0;
  std::int64_t tables = 0;
  std::int64_t added = 0;
  std::int64_t changed = 0;
  std::int64_t gone = 0;
  std::int64_t unseen = 0;
  json::Text error;
  json::Time started_at;
  json::Nullable<json::Time> ended_at;

  static json::About about() {
    return {.name = "Refresh",
            .renamed = {{"added", "new"}},
            .notes = {{"unseen", "Those that the connection's user could not read"}}};
  }
};

struct Run {
  OperationId id;  ///< its job's
  ObjectId connection;
  catalog::Path coordinate;  ///< of the connection, a schema or a table
  bool with_details = true;
  std::string requested_by;
  std::int64_t started_ms = 0;
  std::string phase = "names";
  std::int64_t done = 0;  ///< of the phase's `total`
  std::int64_t total = 0;
  std::int64_t tables = 0;  ///< that the origin has
  // Of tables and schemas:
  std::int64_t added = 0;
  std::int64_t changed = 0;
  std::int64_t gone = 0;
  std::int64_t unseen = 0;
  std::optional<std::int64_t> ended_ms;
  std::string error;

  ShownRun shown() const;
};

/// Queues the job for it. Fails with already_exists while the connection has another.
Result<void> begin_run(catalog::Draft& draft, const Run& run, jobs::Job job);
/// Stores how far it is, or that it has ended. Fails with canceled if the lease is lost.
Result<void> report(catalog::Draft& draft, const jobs::Lease& lease, const Run& run);

struct Schedule {
  static constexpr std::int64_t max_seconds = 366LL * 24 * 3600;

  std::optional<std::int64_t> names_seconds;
  std::optional<std::int64_t> details_seconds;

  static json::About about() {
    return {.name = "Schedule",
            .description = "0 for never",
            .ranges = {{"names_seconds", 0, max_seconds}, {"details_seconds", 0, max_seconds}}};
  }
};

struct Status {
  json::Raw<ShownRun, std::nullptr_t> refresh;
  Schedule schedule;
};

Result<Status> read_status(const catalog::Context& context, ObjectId connection);
/// Needs CONNECTION_MANAGE. What is absent stays.
Result<void> set_schedule(const catalog::Context& context, const std::string& connection, const Schedule& request);

/// Moves the connection's next times on. Gives whether the refresh that was due is with details, or nothing if none
/// was.
Result<std::optional<bool>> advance_schedule(catalog::Draft& draft, ObjectId connection);

}  // namespace carbon::mirror
