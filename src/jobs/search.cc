#include "jobs/search.h"

#include <boost/algorithm/string/replace.hpp>

#include "base/text.h"

namespace carbon::jobs {
namespace {

constexpr std::size_t max_found_at_once = 500;
constexpr std::size_t pending_per_read = 200;

}  // namespace

void Search::add(std::string_view kind, const Finder& finder) {
  std::string found = finder.sql;
  if (found.contains("$1")) {
    finders_.push_back(&finder);
    boost::algorithm::replace_all(found, "$1", fmt::format("${}", finders_.size() + 1));
  }
  sql_ += fmt::format(
      " UNION ALL SELECT * FROM (SELECT DISTINCT '{0}' AS kind, tenant_id, job_key FROM ({1}) found WHERE NOT EXISTS"
      " (SELECT 1 FROM jobs WHERE jobs.tenant_id = found.tenant_id AND jobs.kind = '{0}' AND jobs.job_key = "
      "found.job_key"
      " AND jobs.ended_ms IS NULL) LIMIT {2}) due",
      kind, found, max_found_at_once);
}

Result<std::vector<Search::Lapse>> Search::run(database::Database& database, std::int64_t now_ms) const {
  database::Statement select{sql_.c_str(), {now_ms}};
  for (const Finder* finder : finders_)
    select.parameters.emplace_back(now_ms - (finder->age_ms ? finder->age_ms() : 0));
  CARBON_ASSIGN(database::Rows rows, database.read(select));
  // In one order on every replica, so that no two wait for each other's rows.
  std::ranges::sort(rows, {},
                    [](const database::Row& row) { return std::tie(row[0].text(), row[1].text(), row[2].text()); });
  std::vector<Lapse> lapses;
  std::vector<database::Statement> inserts;
  for (const database::Row& row : rows) {
    if (row[0].text().empty()) {
      const std::vector<std::string_view> parts = split(row[2].text(), ' ');
      lapses.push_back({row[1].id<TenantId>(), Uuid::parse(parts.at(0)).value(), Uuid::parse(parts.at(1)).value(),
                        parse_integer(parts.at(2)).value()});
    } else {
      inserts.push_back(
          {"INSERT INTO jobs (kind, tenant_id, job_key, id, object_id, created_ms, due_ms)"
           " VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT DO NOTHING",
           {row[0], row[1], row[2], Uuid::random(), ObjectId(), now_ms}});
    }
  }
  if (!inserts.empty()) CARBON_TRY(database.write(std::move(inserts)));
  return lapses;
}

Result<std::vector<Pending>> first_pending(database::Database& database, std::int64_t until_ms) {
  std::vector<Pending> pending;
  // Each read starts after the kind and tenant at which the last ended, and so skips the rest of their backlog.
  database::Statement select{
      "SELECT kind, tenant_id, job_key, id, due_ms FROM jobs WHERE state = 'pending' AND due_ms <= $1"
      " AND (kind, tenant_id) > ($3, $4) ORDER BY kind, tenant_id, due_ms, created_ms LIMIT $2",
      {until_ms, pending_per_read, std::string(), std::string()}};
  while (true) {
    CARBON_ASSIGN(const database::Rows rows, database.read(select));
    for (const database::Row& row : rows)
      pending.push_back({row[0].text(), row[1].id<TenantId>(), row[2].text(), row[3].id<Uuid>(), row[4].integer()});
    if (rows.size() < pending_per_read) return pending;
    select.parameters[2] = rows.back()[0];
    select.parameters[3] = rows.back()[1];
  }
}

}  // namespace carbon::jobs
