#include "policies/policy_json.h"

#include <algorithm>

#include "access/condition_text.h"
#include "admin/subjects.h"
#include "auth/object_name.h"
#include "auth/restrictions.h"
#include "base/text.h"
#include "base/words.h"
#include "policies/fit.h"

namespace carbon::policies {
namespace {

using access::Condition;
using access::Policy;

constexpr std::size_t max_filter_bytes = 64 * kib;
constexpr std::size_t max_filter_values = 500;

/// In a tag's policy, the tag stands for each column that has it.
Result<std::int32_t> field_named(const std::string& name, const Policy& policy, const catalog::Columns* columns) {
  if (columns != nullptr) return columns->named(name).transform([](const auto* column) { return column->field->id; });
  if (folded(name) == folded(policy.tag)) return 0;
  return bad_request("A policy on a tag knows no column \"{}\": write the tag, {}, for each column that has it", name,
                     policy.tag);
}

Result<Condition> read_filter(const json::Value& given, const Policy& policy, const catalog::View& view,
                              const catalog::Columns* columns) {
  if (json::serialize(given).size() > max_filter_bytes)
    return too_large("A row filter can have at most {} bytes", max_filter_bytes);
  CARBON_ASSIGN(const Condition typed,
                given.is_string() ? access::parse_condition_text(given.get_string()) : access::parse_condition(given));
  std::size_t values = 0;
  return typed.map([&](Condition leaf) -> Result<Condition> {
    if (leaf.test == access::Test::member_of) {
      // Behind NOT, a slip would open the table to all.
      CARBON_TRY(find_subject(view, {identity::SubjectType::group, leaf.column}));
      return leaf;
    }
    values += std::max(leaf.operands.size(), 1UZ);
    if (values > max_filter_values) return bad_request("A row filter can have at most {} values", max_filter_values);
    if (!leaf.column.empty() || columns == nullptr) {
      CARBON_ASSIGN(leaf.field_id, field_named(std::exchange(leaf.column, ""), policy, columns));
    }
    return leaf;
  });
}

Result<void> read_masks(std::span<const PolicyUpdate::Mask> given, Policy& policy, const catalog::Columns* columns) {
  policy.masks.clear();
  for (const auto& [column, field_id, mask] : given) {
    std::int32_t field = field_id.value_or(0);
    if (!column && field == 0 && columns != nullptr) return bad_request(R"(Missing field "column" in a mask)");
    if (column || columns == nullptr) {
      CARBON_ASSIGN(field, field_named(column.value_or(policy.tag), policy, columns));
    }
    access::Mask& kept = policy.masks.try_emplace(field, mask).first->second;
    kept = stricter(kept, mask);
  }
  return {};
}

access::Restriction as_restriction(const Policy& policy) {
  access::Restriction restriction{policy.filter};
  for (const auto& [field, mask] : policy.masks) restriction.masks[field] = {mask, false};
  return restriction;
}

/// The reason why a tag's policy cannot be applied to some table, for the first such.
Result<std::optional<std::string>> misfit_of_tag(const catalog::View& view, const Policy& policy) {
  for (const auto& [object, field] : view.state().columns_under(policy)) {
    const catalog::TablePtr table = view.state().table(object);
    if (!table)
      return catalog::path_text(view.state().coordinate_of(object)) +
             " is a foreign table, which no policy can be applied to";
    if (table->stage != catalog::Stage::live) continue;
    CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(view.context(), *table));
    access::Restriction there{policy.filter
                                  .map([&](Condition leaf) {
                                    leaf.field_id =
                                        field;  // NOLINT(modernize-type-traits): it takes the binding for a trait
                                    return leaf;
                                  })
                                  .value()};
    for (const auto& mask : policy.masks) there.masks[field] = {mask.second};
    if (const Result<void> fits = check_fit(there, columns.index); !fits)
      return concat("In ", view.name_of(*table).text(), ": ", fits.error().message);
  }
  return std::nullopt;
}

}  // namespace

Result<void> read_policy(Policy& policy, const PolicyUpdate& request, const catalog::View& view,
                         const catalog::Columns* columns) {
  policy.name = request.name.value_or(policy.name);
  if (!policy.name.empty()) CARBON_TRY(catalog::check_name("policy", policy.name, view.context().limits(), "/"));
  if (Uuid::parse(policy.name) || policy.name == "preview")
    return bad_request("A policy cannot be named {}", policy.name);
  if (request.row_filter) {
    CARBON_ASSIGN(policy.filter, read_filter(request.row_filter->value, policy, view, columns));
  }
  if (request.masks) CARBON_TRY(read_masks(*request.masks, policy, columns));
  if (request.except_roles) policy.except_roles.clear();
  for (const std::string& name : request.except_roles.value_or({})) {
    CARBON_ASSIGN(const catalog::SubjectPtr role, find_subject(view, {identity::SubjectType::role, name}));
    if (!std::ranges::contains(policy.except_roles, role->id)) policy.except_roles.push_back(role->id);
  }
  policy.max_staleness_seconds = request.max_staleness_seconds.value_or(policy.max_staleness_seconds);
  if (policy.filter.test == access::Test::always && policy.masks.empty())
    return bad_request("A policy needs a row filter that hides something, or a mask");
  for (const std::int32_t field : policy.fields()) {
    if (const auto missing = policy.missing_columns.find(field); missing != policy.missing_columns.end())
      return bad_request("The policy still waits for the column {}: give its filter and its masks anew",
                         missing->second);
  }
  policy.missing_columns.clear();
  return columns != nullptr ? check_fit(as_restriction(policy), columns->index) : Result<void>();
}

ShownRestriction describe(const access::Restriction& restriction, const access::NameOfField& name_of) {
  ShownRestriction shown;
  for (const auto& [field, masked] : restriction.masks)
    shown.masks.emplace_back(name_of(field), field > 0 ? std::optional(field) : std::nullopt, masked.mask);
  if (restriction.filter.test == access::Test::always) return shown;
  shown.row_filter = to_json(restriction.filter, name_of);
  shown.row_filter_text = condition_text(restriction.filter, name_of);
  return shown;
}

Result<ShownPolicy> describe(const catalog::View& view, const Policy& policy) {
  ShownPolicy out{.id = policy.id,
                  .name = policy.name,
                  .on = object_name(view, policy.object),
                  .object_id = view.state().target(policy.object).id_text(),
                  .in_trash = is_dropped(view.state(), policy.object),
                  .inherited_from = policy.inherited_from.is_nil() ? "" : tenancy::table_id_text(policy.inherited_from),
                  .tag = policy.tag,
                  .max_staleness_seconds = policy.max_staleness_seconds};
  if (const catalog::TablePtr table = view.state().table(policy.object)) {
    CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(view.context(), *table));
    out.restriction = describe(as_restriction(policy), [&](std::int32_t id) {
      return policy.missing_columns.contains(id) ? policy.missing_columns.at(id) : names_in(columns.index)(id);
    });
    const Result<void> fits = check_fit(as_restriction(policy), columns.index);
    if (!fits) out.misfit = fits.error().message;
  } else {
    out.restriction = describe(as_restriction(policy), [&](std::int32_t) { return policy.tag; });
    CARBON_ASSIGN(out.misfit, misfit_of_tag(view, policy));
  }
  if (const Result<void> complete = catalog::check_complete(view.state(), policy); !complete)
    out.misfit = complete.error().message;

  for (const SubjectId id : policy.except_roles) {
    if (const catalog::SubjectPtr role = view.state().subject(id)) out.except_roles.emplace_back(role->name);
  }
  return out;
}

}  // namespace carbon::policies
