#pragma once

#include "database/mapping.h"
#include "jobs/job.h"

namespace carbon::jobs {

/// Queueing, finding and cancelling jobs. None of it authorizes anything.

const database::Mapping<Job>& mapping();

/// Queues the job, by default for now. If its kind and key have a pending one, that takes the new time, though no later
/// than its deadline, and the new input if there is any. If they have a running one, that runs again afterwards. The
/// statement gives the row.
database::Statement enqueue(Job job, std::int64_t now_ms);

/// The same for each row of `select`, which has `job_key`, `object_id`, `due_ms` and `deadline_ms`. In it `$1` is the
/// tenant, `$2` the time, and `more` start at `$5`.
database::Statement enqueue_each(TenantId tenant, std::string_view kind, database::Literal select,
                                 const database::Row& more, std::int64_t now_ms);

/// Ends it as canceled, unless it has ended. A replica that runs it loses its lease.
database::Statement cancel(const Job& job, const std::string& reason, std::int64_t now_ms);
/// Queues a job like the one that has ended, as if that had set itself the time.
database::Statement restart(const Job& job, std::int64_t due_ms, std::int64_t now_ms);

/// Ends the unfinished job of that kind and key, and leaves no trace of it.
database::Statement withdraw(TenantId tenant, std::string_view kind, std::string_view key);

Result<std::optional<Job>> find(database::Database& database, TenantId tenant, Uuid id);
Result<std::optional<Job>> find_unfinished(database::Database& database, TenantId tenant, std::string_view kind,
                                           std::string_view key);
Result<std::optional<Job>> find_unfinished(database::Transaction& transaction, TenantId tenant, std::string_view kind,
                                           std::string_view key);

/// The newest first, from before that time and id; with an `object`, only the jobs on that.
Result<std::vector<Job>> read_history(database::Database& database, TenantId tenant, std::optional<ObjectId> object,
                                      std::int64_t before_ms, Uuid before_id);

struct Count {
  std::string kind;
  State state;
  std::int64_t jobs;
};

/// Of all tenants' jobs that are running, or due.
Result<std::vector<Count>> count_active(database::Database& database, std::int64_t now_ms);

/// For an erasure: deletes the errors' words of the object's jobs, since they can quote a row.
database::Statement forget_errors(TenantId tenant, ObjectId object);

}  // namespace carbon::jobs
