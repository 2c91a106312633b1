#include "jobs/queue.h"

#include "base/text.h"

namespace carbon::jobs {
namespace {

using database::Statement;

constexpr std::string_view insert_job =
    "INSERT INTO jobs (tenant_id, created_ms, id, kind, job_key, object_id, due_ms, deadline_ms, requested_by, input)";

constexpr std::string_view or_join_unfinished =
    " ON CONFLICT (tenant_id, kind, job_key) WHERE ended_ms IS NULL DO UPDATE SET"
    " due_ms = CASE WHEN jobs.deadline_ms < excluded.due_ms THEN jobs.deadline_ms ELSE excluded.due_ms END,"
    " deadline_ms = CASE WHEN jobs.deadline_ms < excluded.deadline_ms THEN jobs.deadline_ms ELSE excluded.deadline_ms "
    "END,"
    " requested_by = CASE WHEN jobs.state = 'pending' THEN coalesce(jobs.requested_by, excluded.requested_by) ELSE "
    "jobs.requested_by END,"
    " input = CASE WHEN excluded.input = '{}' THEN jobs.input ELSE excluded.input END";

Statement select_unfinished(TenantId tenant, std::string_view kind, std::string_view key) {
  return {mapping().select("AND kind = $2 AND job_key = $3 AND ended_ms IS NULL"), {tenant, kind, key}};
}

}  // namespace

const database::Mapping<Job>& mapping() {
  static const database::Mapping<Job> jobs("jobs", 1,
                                           {{"id", &Job::id},
                                            {"tenant_id", &Job::tenant},
                                            {"kind", &Job::kind},
                                            {"job_key", &Job::key},
                                            {"object_id", &Job::object},
                                            {"requested_by", &Job::requested_by},
                                            {"input", &Job::input},
                                            {"state", &Job::state},
                                            {"created_ms", &Job::created_ms},
                                            {"due_ms", &Job::due_ms},
                                            {"deadline_ms", &Job::deadline_ms},
                                            {"started_ms", &Job::started_ms},
                                            {"ended_ms", &Job::ended_ms},
                                            {"failures", &Job::failures},
                                            {"error", &Job::error},
                                            {"progress", &Job::progress}});
  return jobs;
}

Statement enqueue(Job job, std::int64_t now_ms) {
  static const char* const sql =
      database::intern(concat(insert_job, " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)", or_join_unfinished,
                              " RETURNING ", mapping().column_list));
  const std::int64_t due_ms = job.due_ms.value_or(now_ms);
  return {sql,
          {job.tenant, now_ms, job.id, std::move(job.kind), std::move(job.key), job.object, due_ms,
           job.deadline_ms.value_or(due_ms), job.requested_by, json::serialize(job.input)}};
}

Statement enqueue_each(TenantId tenant, std::string_view kind, database::Literal select, const database::Row& more,
                       std::int64_t now_ms) {
  // The ids share a random start, and end in the row's number.
  Statement statement{
      database::intern(concat(insert_job,
                              " SELECT $1, $2, $3 || (10000000 + row_number() OVER ()), $4, job_key, object_id,"
                              " due_ms, deadline_ms, NULL, '{}' FROM (",
                              select.text, ") wanted WHERE true", or_join_unfinished)),
      {tenant, now_ms, Uuid::random().hex().substr(0, 24), kind}};
  statement.parameters.append_range(more);
  return statement;
}

Statement cancel(const Job& job, const std::string& reason, std::int64_t now_ms) {
  return {
      "UPDATE jobs SET state = 'canceled', ended_ms = $3, error = $4, lease_ms = NULL, due_ms = NULL"
      " WHERE tenant_id = $1 AND id = $2 AND ended_ms IS NULL",
      {job.tenant, job.id, now_ms, reason}};
}

Statement restart(const Job& job, std::int64_t due_ms, std::int64_t now_ms) {
  return {
      "INSERT INTO jobs (tenant_id, id, kind, job_key, object_id, created_ms, due_ms)"
      " VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
      {job.tenant, Uuid::random(), job.kind, job.key, job.object, now_ms, due_ms}};
}

Statement withdraw(TenantId tenant, std::string_view kind, std::string_view key) {
  return {"DELETE FROM jobs WHERE tenant_id = $1 AND kind = $2 AND job_key = $3 AND ended_ms IS NULL",
          {tenant, kind, key}};
}

Result<std::optional<Job>> find(database::Database& database, TenantId tenant, Uuid id) {
  return mapping().read_one(database.read({mapping().select_one, {tenant, id}}));
}

Result<std::optional<Job>> find_unfinished(database::Database& database, TenantId tenant, std::string_view kind,
                                           std::string_view key) {
  return mapping().read_one(database.read(select_unfinished(tenant, kind, key)));
}

Result<std::optional<Job>> find_unfinished(database::Transaction& transaction, TenantId tenant, std::string_view kind,
                                           std::string_view key) {
  return mapping().read_one(transaction.run(select_unfinished(tenant, kind, key)));
}

Result<std::vector<Job>> read_history(database::Database& database, TenantId tenant, std::optional<ObjectId> object,
                                      std::int64_t before_ms, Uuid before_id) {
  Statement select{mapping().select("AND (created_ms, id) < ($2, $3) ORDER BY created_ms DESC, id DESC LIMIT 1000"),
                   {tenant, before_ms, before_id}};
  if (object) {
    select.sql = mapping().select(
        "AND (created_ms, id) < ($2, $3) AND object_id = $4 ORDER BY created_ms DESC, id DESC LIMIT 1000");
    select.parameters.emplace_back(*object);
  }
  return mapping().read_all(database.read(select));
}

Result<std::vector<Count>> count_active(database::Database& database, std::int64_t now_ms) {
  const Statement select{
      "SELECT kind, state, count(*) FROM jobs WHERE ended_ms IS NULL"
      " AND (state = 'running' OR due_ms <= $1) GROUP BY kind, state",
      {now_ms}};
  CARBON_ASSIGN(const database::Rows rows, database.read(select));
  std::vector<Count> counts;
  for (const database::Row& row : rows)
    counts.push_back({row[0].text(), database::from_column<State>(row[1]), row[2].integer()});
  return counts;
}

Statement forget_errors(TenantId tenant, ObjectId object) {
  return {
      "UPDATE jobs SET error = 'Its error has been erased' WHERE tenant_id = $1 AND object_id = $2 AND error IS NOT "
      "NULL",
      {tenant, object}};
}

}  // namespace carbon::jobs
