#include "policies/policy_json.h"

#include <algorithm>

#include "access/condition_text.h"
#include "access/fit.h"
#include "access/protection.h"
#include "admin/subjects.h"
#include "auth/object_name.h"
#include "auth/restrictions.h"
#include "base/text.h"
#include "base/words.h"
#include "connections/schema.h"
#include "mirror/store.h"
#include "policies/filters.h"

namespace carbon::policies {
namespace {

using access::Condition;
using access::Policy;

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
  for (const auto& [field, mask] : policy.masks) restriction.masks[field] = {mask, policy.carried.has_value()};
  return restriction;
}

/// The reason why a tag's policy cannot be applied to some Iceberg table, for the first such.
Result<std::optional<std::string>> misfit_of_tag(const catalog::View& view, const Policy& policy) {
  for (const auto& [object, field] : view.state().columns_under(policy)) {
    const catalog::TablePtr table = view.state().table(object);
    if (!table || table->stage != catalog::Stage::live) continue;
    CARBON_ASSIGN(const PolicyColumns columns, PolicyColumns::of(view, object));
    access::Restriction there = as_restriction(access::for_column(policy, field));
    for (access::Restriction::Masked& masked : std::views::values(there.masks)) masked.lapses = true;
    // A column that was computed from a tagged one can have another type, and then has a stricter mask too.
    const auto has_own_mask = [&](const access::PolicyPtr& own) { return own->carried && own->masks.contains(field); };
    if (std::ranges::any_of(view.state().policies_set_on(object), has_own_mask)) there.masks.clear();
    if (const Result<void> fits = columns.check_fit(view, there); !fits)
      return concat("In ", view.name_of(*table).text(), ": ", fits.error().message);
  }
  return std::nullopt;
}

/// A list must not wait for a foreign database.
Result<std::optional<std::string>> misfit_in_mirror(const catalog::View& view, const Policy& policy) {
  const catalog::ForeignOutlines outlines_of = mirror::outlines_in(view.context().catalog().database);
  CARBON_ASSIGN(const auto seen, outlines_of(view.context().tenant().id, std::span(&policy.object, 1)));
  const Result<void> fits = connections::check_has_columns(seen.front().schema, policy);
  if (fits || seen.front().schema.fields.empty()) return std::nullopt;
  return fits.error().message + ", as far as the mirror has seen";
}

}  // namespace

Result<void> read_policy(Policy& policy, const PolicyUpdate& request, const catalog::View& view,
                         const PolicyColumns* columns) {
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
  if (request.row_filter || request.masks || request.except_roles) policy.carried.reset();
  if (columns == nullptr) return {};
  CARBON_TRY(connections::check_has_columns(columns->outline.schema, policy));
  CARBON_TRY(columns->check_fit(view, as_restriction(policy)));
  policy.foreign_columns.clear();
  for (const std::int32_t field : columns->foreign ? policy.fields() : std::set<std::int32_t>())
    policy.foreign_columns[field] = columns->index.find(field)->field->name;
  return {};
}

Result<ShownRestriction> describe(const catalog::View& view, const access::Restriction& restriction,
                                  const access::NameOfField& name_of) {
  ShownRestriction shown;
  for (const auto& [field, masked] : restriction.masks)
    shown.masks.emplace_back(name_of(field), field > 0 ? std::optional(field) : std::nullopt, masked.mask);
  if (restriction.filter.test == access::Test::always) return shown;
  CARBON_ASSIGN(const Condition filter, with_lookups_named(view, restriction.filter));
  shown.row_filter = to_json(filter, name_of);
  shown.row_filter_text = condition_text(filter, name_of);
  return shown;
}

Result<ShownPolicy> describe(const catalog::View& view, const Policy& policy) {
  ShownPolicy out{.id = policy.id,
                  .name = policy.name,
                  .on = object_name(view, policy.object),
                  .object_id = view.state().target(policy.object).id_text(),
                  .in_trash = is_dropped(view.state(), policy.object),
                  .inherited_from = policy.inherited_from.is_nil() ? "" : tenancy::table_id_text(policy.inherited_from),
                  .derived_from = policy.derived_from.is_nil() ? "" : tenancy::table_id_text(policy.derived_from),
                  .tag = policy.tag,
                  .max_staleness_seconds = policy.max_staleness_seconds};
  if (view.state().table(policy.object)) {
    CARBON_ASSIGN(const PolicyColumns columns, PolicyColumns::of(view, policy.object));
    CARBON_ASSIGN(out.restriction, describe(view, as_restriction(policy), [&](std::int32_t id) {
                    return policy.missing_columns.contains(id) ? policy.missing_columns.at(id)
                                                               : access::names_in(columns.index)(id);
                  }));
    const Result<void> fits = columns.check_fit(view, as_restriction(policy));
    if (!fits) out.misfit = fits.error().message;
  } else if (policy.tag.empty()) {
    CARBON_ASSIGN(out.restriction, describe(view, as_restriction(policy), access::names_from(policy.foreign_columns)));
    CARBON_ASSIGN(out.misfit, misfit_in_mirror(view, policy));
  } else {
    CARBON_ASSIGN(out.restriction, describe(view, as_restriction(policy), [&](std::int32_t) { return policy.tag; }));
    CARBON_ASSIGN(out.misfit, misfit_of_tag(view, policy));
  }
  if (const Result<void> complete = catalog::check_complete(view.state(), policy); !complete)
    out.misfit = complete.error().message;

  for (const SubjectId id : policy.except_roles) {
    if (const catalog::SubjectPtr role = view.state().subject(id)) out.except_roles.emplace_back(role->name);
  }
  for (const SubjectId id : policy.carried.value_or({}).writers) {
    if (const catalog::SubjectPtr writer = view.state().subject(id)) out.except_writers.emplace_back(writer->name);
  }
  return out;
}

}  // namespace carbon::policies
