#pragma once

#include "quality/check.h"
#include "quality/tiers.h"
#include "state/page.h"

/// What people do with checks. Looking needs only that the table is visible, and the rest
/// TABLE_WRITE_PROPERTIES. A check runs with the rights of whoever added it, which must include TABLE_READ_DATA.
namespace carbon::quality {

struct ShownVerdict {
  std::string check;
  json::Nullable<json::BigId> snapshot_id;
  Outcome outcome = Outcome::could_not_run;
  json::Nullable<std::int64_t> count;
  json::Nullable<std::string> settled_by;
  std::string message;
  json::Nullable<std::string> cause;
  json::Time time;

  static json::About about() {
    return {.name = "Verdict",
            .notes = {{"count", "Rows that break the rule; for row_count all rows, and for freshness seconds"},
                      {"settled_by", "`statistics`, `facts`, or an engine's name"},
                      {"cause", "Why it could not run; only for those who may read what it reads"}}};
  }
};

struct ShownCheck {
  struct Parent {
    catalog::TableName name;
    std::string id;
    std::vector<json::Text> columns;

    static json::About about() { return {.flat = "name"}; }
  };

  std::string name;
  CheckKind kind = CheckKind::not_null;
  std::vector<json::Text> columns;
  std::vector<std::int32_t> field_ids;
  json::Nullable<std::string> min;
  json::Nullable<std::string> max;
  std::vector<std::string> values;
  json::Nullable<Parent> references;
  json::Nullable<std::int64_t> max_age_seconds;
  json::Text predicate;
  json::Nullable<catalog::Tier> tier;
  OnFailure on_failure = OnFailure::warn;
  std::string owner;
  json::OneOf<"passed failed could_not_run pending"> state;
  json::Nullable<ShownVerdict> verdict;

  static json::About about() {
    return {.name = "Check",
            .notes = {{"columns", "Null for one that has been dropped"},
                      {"references", "Null too if the caller cannot see it"},
                      {"state", "For the table as it is now"}}};
  }
};

struct Quality {
  json::Nullable<json::BigId> snapshot_id;
  bool running = false;
  json::Nullable<Standing> tier;
  std::vector<ShownCheck> checks;

  static json::About about() { return {.name = "Quality"}; }
};

Result<ShownCheck> add_check(const catalog::Context& context, ObjectId table, const NewCheck& request);
/// Its verdicts stay in the ledger only.
Result<void> remove_check(const catalog::Context& context, ObjectId table, const std::string& name);
/// For the checks that a materialized view's definition has: removes those with the names `old`, and adds these, which
/// are the caller's. It authorizes nothing.
Result<void> replace_checks(catalog::Change& change, const catalog::Table& table, std::span<const std::string> old,
                            std::span<const NewCheck> requests);
/// Queues a run of all the table's checks.
Result<void> request_checks(const catalog::Context& context, ObjectId table);

/// The table's tier, and its checks with their latest verdicts.
Result<Quality> quality_of(const catalog::Context& context, ObjectId table);
Result<catalog::Page<ShownVerdict>> list_verdicts(const catalog::Context& context, ObjectId table,
                                                  const catalog::PageRequest& request);

}  // namespace carbon::quality
