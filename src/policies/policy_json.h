#pragma once

#include "access/restriction.h"
#include "auth/object_name.h"
#include "auth/view.h"
#include "policies/policy_columns.h"
#include "tables/columns.h"

namespace carbon::policies {

struct PolicyUpdate {
  struct Mask {
    json::Nullable<std::string> column;
    json::Nullable<std::int32_t> field_id;
    access::Mask action = access::Mask::null;

    static json::About about() {
      return {.notes = {{"column", "Left out in a tag's policy"}, {"field_id", "In place of `column`"}}};
    }
  };

  std::optional<std::string> name;
  std::optional<json::Raw<json::Object, std::string, bool>> row_filter;
  std::optional<std::vector<Mask>> masks;
  std::optional<std::vector<std::string>> except_roles;
  std::optional<std::int64_t> max_staleness_seconds;

  static json::About about() {
    return {.name = "PolicyUpdate",
            .ranges = {{"max_staleness_seconds", 0, 366LL * 24 * 3600}},
            .notes = {
                {"row_filter", "An Iceberg expression, or SQL text; true for none"},
                {"max_staleness_seconds", "How long readers may be given a projection after its table has moved on"}}};
  }
};

struct NewPolicy {
  catalog::ObjectName on;
  std::string tag;
  PolicyUpdate rules;

  static json::About about() {
    return {
        .name = "NewPolicy",
        .flat = "rules",
        .defaults = "tag",
        .notes = {{"tag", "With a namespace or the tenant as `on`: it follows the columns there that have this tag"}}};
  }
};

struct ShownRestriction {
  struct Mask {
    json::Nullable<std::string> column;
    json::Nullable<std::int32_t> field_id;
    access::Mask action = access::Mask::null;

    static json::About about() { return {.name = "Mask", .notes = {{"column", "Null once it has been dropped"}}}; }
  };

  json::Raw<json::Object, bool, std::nullptr_t> row_filter;
  json::Text row_filter_text;
  std::vector<Mask> masks;
};

struct ShownPolicy {
  access::PolicyId id;
  json::Text name;
  catalog::ObjectName on;
  json::Nullable<std::string> object_id;
  bool in_trash = false;
  json::Text inherited_from;
  json::Text derived_from;
  json::Text tag;
  std::vector<std::string> except_roles;
  std::vector<std::string> except_writers;
  std::int64_t max_staleness_seconds = 0;
  ShownRestriction restriction;
  json::Nullable<std::string> misfit;

  static json::About about() {
    return {.name = "Policy",
            .flat = "restriction",
            .notes = {{"in_trash", "Its table has been dropped, and another may have the name"},
                      {"inherited_from",
                       "The id of the table that had this table's name before, if the policy came from there"},
                      {"derived_from", "The id of the table whose data brought the policy here"},
                      {"except_writers",
                       "Principals who copied only what they could see, and are exempt until its rules are edited"},
                      {"misfit", "Why it cannot be applied, so that its readers are refused"}}};
  }
};

/// Sets what the request has. `columns` are those of its table, and null for a tag's policy.
Result<void> read_policy(access::Policy& policy, const PolicyUpdate& request, const catalog::View& view,
                         const PolicyColumns* columns);

/// With its columns' names as they are now, and the reason if it no longer fits them.
Result<ShownPolicy> describe(const catalog::View& view, const access::Policy& policy);

Result<ShownRestriction> describe(const catalog::View& view, const access::Restriction& restriction,
                                  const access::NameOfField& name_of);

}  // namespace carbon::policies
