#include "lineage/carrying.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "access/fit.h"
#include "access/protection.h"
#include "auth/authentication.h"
#include "auth/context.h"
#include "base/words.h"
#include "lineage/reach.h"

namespace carbon::lineage {
namespace {

using access::Binding;
using access::Mask;
using access::Policy;
using access::PolicyPtr;

/// As a policy of the table on which it falls.
Policy on_its_table(const Binding& binding) {
  Policy policy = binding.tagged_field != 0 ? for_column(*binding.policy, binding.tagged_field) : *binding.policy;
  policy.carried = {binding.policy->root(), binding.policy->carried.value_or({}).writers};
  return policy;
}

/// Whether the first restricts everyone whom the second does.
bool restricts_all_of(const Policy& there, const Policy& wanted) {
  return std::ranges::all_of(there.except_roles,
                             [&](SubjectId role) { return std::ranges::contains(wanted.except_roles, role); }) &&
         std::ranges::includes(wanted.carried->writers, there.carried->writers);
}

/// A mask that shows a part of a value would show another part of one that is computed from it, and a plain digest of
/// a part is soon guessed.
Mask for_computed(Mask mask, const iceberg::Field& field) {
  if (mask == Mask::first_4 || mask == Mask::last_4) return Mask::alphanum;
  return mask == Mask::alphanum || mask == Mask::keyed || mask == Mask::fixed_value ? mask : access::blank_for(field);
}

bool overlaps_any(const Reach& reach, const std::set<std::int32_t>& fields, std::int32_t field) {
  return std::ranges::any_of(fields, [&](std::int32_t each) { return reach.overlaps(field, each); });
}

class Carrier {
 public:
  Carrier(catalog::Change& change, const catalog::Table& target, const catalog::Columns& columns,
          std::set<std::string> came)
      : change_(change), state_(change.state()), target_(target), columns_(columns), came_before_(std::move(came)) {}

  Result<void> carry(const access::Derivation& derivation, const access::Derivation::Source& source, bool is_screened) {
    source_ = source.table.id;
    std::optional<catalog::Columns> columns;
    if (const catalog::TablePtr table = state_.table(source_)) {
      CARBON_ASSIGN(columns, catalog::Columns::in(change_, *table));
    }
    const Reach reach(derivation, source, columns ? &*columns : nullptr, columns_);
    std::vector<std::pair<Policy, bool>> policies;  // and whether it was applied to the writer
    std::set<std::int32_t> seen_masked;
    for (const Binding& binding : state_.policies_on(source_)) {
      const auto& [policy, was_applied] = policies.emplace_back(
          on_its_table(binding), is_screened && !is_exempt_from(state_, change_.actor(), *binding.policy));
      if (was_applied) seen_masked.insert_range(std::views::keys(policy.masks));
    }
    carry_tags(reach, seen_masked);
    for (auto& [policy, was_applied] : policies) {
      // What the writer saw masked has nothing left to hide, and a digest of a digest would join nothing.
      if (was_applied && !source.is_meant_for) policy.masks.clear();
      const bool filters = policy.filter.test != access::Test::always;
      const auto is_of_source = [&](const access::Origin& origin) { return origin.table == source.table; };
      if ((filters && std::ranges::any_of(derivation.names, is_of_source)) ||
          std::ranges::any_of(std::views::keys(policy.masks), std::bind_front(&Reach::names_columns, reach))) {
        return forbidden(
            "The columns of {} would be named after values that a policy hides; list the names, as in PIVOT … IN (…)",
            change_.name_of(target_).text());
      }
      if (was_applied) {
        policy.carried->writers.insert(change_.actor().self.subject);
        policy.carried->writers.insert(change_.actor().acting_for.value_or(change_.actor().self).subject);
      }
      const bool is_unknown =
          !policy.missing_columns.empty() || (source.is_opaque && (filters || !policy.masks.empty()));
      // A filter means nothing on masked values.
      const bool tests_masked = std::ranges::any_of(Policy{.filter = policy.filter}.fields(),
                                                    std::bind_front(overlaps_any, reach, seen_masked));
      if ((filters || is_unknown) && (source_ != target_.id || derivation.replaces))
        carry_filter(policy, reach, !is_unknown && !tests_masked);
      for (const auto& [field, mask] : policy.masks) {
        for (const Reach::Column& column : reach.of(field)) {
          if (source_ != target_.id || !reach.is_within(column.field->id, field)) carry_mask(policy, mask, column);
        }
      }
    }
    return {};
  }

  void record() {
    if (policies_.empty() && tags_.empty()) return;
    // In Carbon's own name, since the caller need not be one who may set policies.
    change_.draft().record(
        catalog::system_caller(),
        {.type = "table.protection-derived",
         .object_id = target_.id_text(),
         .detail = {
             {"policies", json::Array(policies_.begin(), policies_.end())}, {"tags", tags_}, {"shut", is_shut_}}});
  }

 private:
  /// Whether it had not come before this write.
  bool comes(const std::string& what) {
    if (came_before_.contains(what)) return false;
    change_.draft().write(
        {"INSERT INTO carried_protection (tenant_id, table_id, what) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
         {change_.draft().tenant(), target_.id, what}});
    return true;
  }

  /// To open a computed column is not to open it for the values themselves.
  static std::string route(std::string_view kind, access::PolicyId root, const Reach::Column& column) {
    return fmt::format("{} {} {} {}", kind, root.hex(), column.field->id, column.is_copy ? "copy" : "computed");
  }

  void carry_tags(const Reach& reach, const std::set<std::int32_t>& seen_masked) {
    const catalog::LabelsPtr labels = state_.labels(source_);
    for (const PolicyPtr& policy : labels->columns.empty() ? std::vector<PolicyPtr>() : state_.policies()) {
      for (const auto& [field, said] : labels->columns) {
        const auto tag = std::ranges::find(said.tags, folded(policy->tag), folded);
        if (tag == said.tags.end() || overlaps_any(reach, seen_masked, field)) continue;
        for (const Reach::Column& column : reach.of(field)) {
          if ((source_ == target_.id && reach.is_within(column.field->id, field)) ||
              !comes(route("tag", policy->id, column)))
            continue;
          add_tag(*column.field, *tag);
          // The policy may fall here and not on the source, and the column's type may be another.
          const Binding binding{policy, column.field->id};
          if (!policy->masks.empty() && std::ranges::contains(state_.policies_on(target_.id), binding))
            carry_mask(on_its_table(binding), policy->masks.begin()->second, column);
        }
      }
    }
  }

  void add_tag(const iceberg::Field& field, const std::string& tag) {
    catalog::Labels labels = *state_.labels(target_.id);
    std::vector<std::string>& tags = labels.columns[field.id].tags;
    if (std::ranges::contains(tags, folded(tag), folded)) return;
    tags.insert(std::ranges::upper_bound(tags, folded(tag), {}, folded), tag);
    change_.draft().put(target_.id, std::move(labels));
    tags_.emplace_back(
        json::Object{{"column", catalog::Columns::title_of(*columns_.index.find(field.id))}, {"tag", tag}});
  }

  /// Nothing if a policy of the target does it already, and otherwise as comes(). Only one of the same origin counts as
  /// having come, since whoever deletes another has not decided on this one.
  std::optional<bool> is_needed(const Policy& wanted, const std::string& what,
                                const std::function<bool(const Policy&)>& does_it) {
    bool is_done = false;
    for (const Binding& binding : state_.policies_on(target_.id)) {
      const Policy there = on_its_table(binding);
      if (!restricts_all_of(there, wanted) || !does_it(there)) continue;
      is_done = true;
      if (there.root() == wanted.root()) comes(what);
    }
    return is_done ? std::nullopt : std::optional(comes(what));
  }

  /// What has come from the same policy, and has not been edited.
  std::optional<Policy> earlier(const Policy& from, const std::function<bool(const Policy&)>& is_it) const {
    for (const PolicyPtr& own : state_.policies_set_on(target_.id)) {
      if (own->carried && own->root() == from.root() && is_it(*own)) return *own;
    }
    return std::nullopt;
  }

  void put(Policy policy, const Policy& from, const std::optional<Policy>& before) {
    policy.id = before ? before->id : access::PolicyId::random();
    policy.name = before ? before->name : "";
    policy.object = target_.id;
    policy.derived_from = source_;
    policy.except_roles = from.except_roles;
    policy.max_staleness_seconds = from.max_staleness_seconds;
    policy.edited_seq = state_.revision.seq + 1;
    policy.carried = from.carried;
    if (before) {
      std::erase_if(policy.carried->writers,
                    [&](SubjectId writer) { return !before->carried->writers.contains(writer); });
      std::erase_if(policy.except_roles,
                    [&](SubjectId role) { return !std::ranges::contains(before->except_roles, role); });
    }
    change_.draft().put(policy);
    policies_.insert(policy.title());
  }

  /// Unless the filter means the same on the target's columns, the target is shut.
  void carry_filter(const Policy& from, const Reach& reach, bool has_keys) {
    Policy wanted = access::with_fields({.filter = from.filter}, [&](std::int32_t field) {
      const std::optional<std::int32_t> key = has_keys ? reach.key_for(field) : std::nullopt;
      has_keys = key.has_value();
      return key.value_or(0);
    });
    if (!has_keys || !check_fit(wanted.filter, columns_.index)) wanted.filter = access::Condition::constant(false);
    const std::set<std::int32_t> fields = wanted.fields();
    // To open a table of totals is not to open it for the rows.
    const std::string way = fields.empty() ? reach.fields_taken() : fmt::format("{}", fmt::join(fields, ","));
    const std::optional<bool> is_new =
        is_needed(from, fmt::format("filter {} {}", from.root().hex(), way),
                  [&](const Policy& there) { return to_json(there.filter) == to_json(wanted.filter); });
    if (!is_new) return;
    const std::optional<Policy> before =
        earlier(from, [&](const Policy& own) { return own.masks.empty() && own.fields() == fields; });
    if (!before && !*is_new) return;
    if (before && before->filter.test == access::Test::never) wanted.filter = before->filter;
    is_shut_ = is_shut_ || wanted.filter.test == access::Test::never;
    put(std::move(wanted), from, before);
  }

  void carry_mask(const Policy& from, Mask mask, const Reach::Column& column) {
    const iceberg::Field& field = *column.field;
    if (!column.is_copy) mask = for_computed(mask, field);
    // Or else the caller could have values of their own hashed, and confirm guesses by them.
    const bool is_oracle = mask == Mask::keyed && !is_exempt_from(state_, change_.actor(), from);
    if (is_oracle || !check_fit(field.id, mask, columns_.index)) mask = access::blank_for(field);

    const auto hides_as_much = [&](const Policy& there) {
      return there.masks.contains(field.id) && stricter(there.masks.at(field.id), mask) == there.masks.at(field.id);
    };
    const std::optional<bool> is_new = is_needed(from, route("mask", from.root(), column), hides_as_much);
    if (!is_new) return;
    const std::optional<Policy> before = earlier(from, [](const Policy& own) { return !own.masks.empty(); });
    Policy wanted{.masks = before ? before->masks : std::map<std::int32_t, Mask>()};
    if (!*is_new && !wanted.masks.contains(field.id)) return;
    Mask& kept = wanted.masks.try_emplace(field.id, mask).first->second;
    kept = stricter(kept, mask);
    put(std::move(wanted), from, before);
  }

  catalog::Change& change_;
  const catalog::State& state_;
  const catalog::Table& target_;
  const catalog::Columns& columns_;
  const std::set<std::string> came_before_;
  ObjectId source_;
  std::set<std::string> policies_;
  json::Array tags_;
  bool is_shut_ = false;
};

}  // namespace

Result<void> carry_protection(catalog::Change& change, const catalog::Table& target,
                              const access::Derivation& derivation, const std::set<ObjectId>& screened) {
  const catalog::State& state = change.state();
  std::vector<access::Derivation::Source> sources = derivation.sources;
  std::erase_if(sources, [&](const access::Derivation::Source& source) {
    const catalog::TablePtr table = state.table(source.table.id);
    return (table && table->kind != catalog::Kind::table) ||
           (state.policies_set_on(source.table.id).empty() && state.labels(source.table.id)->columns.empty());
  });
  if (sources.empty() || target.kind != catalog::Kind::table) return {};
  CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::in(change, target));
  const database::Statement select{"SELECT what FROM carried_protection WHERE tenant_id = $1 AND table_id = $2",
                                   {change.draft().tenant(), target.id}};
  CARBON_ASSIGN(const database::Rows rows, change.draft().transaction().run(select));
  std::set<std::string> came;
  for (const database::Row& row : rows) came.insert(row[0].text());
  Carrier carrier(change, target, columns, std::move(came));
  for (const access::Derivation::Source& source : sources)
    CARBON_TRY(carrier.carry(derivation, source, screened.contains(source.table.id)));
  carrier.record();
  return {};
}

}  // namespace carbon::lineage
