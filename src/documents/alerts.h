#pragma once

#include "auth/context.h"
#include "database/mapping.h"
#include "pipelines/principal.h"
#include "sql/protocol.h"

/// Queries that are run again and again, to raise an event when a condition starts or stops holding. Each is for its
/// owner, whose rights it runs with, and for the tenant's access managers.
namespace carbon::documents {

struct AlertRule {
  std::string statement;
  std::optional<std::string> condition;
  catalog::Path space;
  std::string time_zone = "UTC";
  std::int64_t interval_seconds = 60;

  /// It gives a row if the condition holds.
  Result<sql::Query> query_in(const catalog::Tenant& tenant) const;

  static json::About about() {
    return {.defaults = "namespace time_zone interval_seconds",
            .ranges = {{"interval_seconds", 1, 7LL * 24 * 3600}},
            .notes = {{"statement", "A query"},
                      {"condition",
                       "On its columns, as in revenue < 1000. It holds if any row passes, or with no "
                       "condition if there is any row"}}};
  }
};

struct Alert {
  Uuid id = Uuid::random();
  std::string name;
  AlertRule rule;
  pipelines::Principal principal;
  SubjectId owner;
  bool is_holding = false;
  std::optional<std::int64_t> since_ms;
  std::optional<std::int64_t> checked_ms;
  std::optional<std::string> error;  ///< of the last check, which has left `is_holding` as it was
  std::int64_t due_ms = 0;
};
const database::Mapping<Alert>& alert_rows();

struct NewAlert {
  std::string name;
  AlertRule rule;

  static json::About about() { return {.name = "NewAlert", .flat = "rule"}; }
};

struct ShownAlert {
  std::string name;
  AlertRule rule;
  std::string owner;
  json::OneOf<"pending clear holding failing"> state;
  json::Nullable<json::Time> since;
  json::Nullable<json::Time> checked_at;
  json::Nullable<std::string> error;

  static json::About about() {
    return {
        .name = "Alert", .flat = "rule", .notes = {{"since", "When its condition last started or stopped holding"}}};
  }
};

Result<ShownAlert> create_alert(const catalog::Context& context, const NewAlert& request);
Result<std::vector<ShownAlert>> list_alerts(const catalog::View& view);
Result<void> delete_alert(const catalog::Context& context, const std::string& name);

}  // namespace carbon::documents
