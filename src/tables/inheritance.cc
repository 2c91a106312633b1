#include "tables/inheritance.h"

#include <algorithm>

#include "auth/authentication.h"
#include "base/words.h"
#include "iceberg/scan/expression_json.h"
#include "state/outline.h"

namespace carbon::catalog {
namespace {

using access::Policy;
using access::PolicyPtr;
using access::Protection;

struct NamedColumns {
  static Result<NamedColumns> of(std::string_view outline_text) {
    CARBON_ASSIGN(Outline outline, parse_outline(outline_text));
    CARBON_ASSIGN(iceberg::SchemaIndex index, iceberg::SchemaIndex::of(outline.schema));
    return NamedColumns{std::move(outline), std::move(index)};
  }

  /// Exactly, or else in any letter case, as engines find it.
  std::optional<std::int32_t> field_named(const std::string& name) const {
    const auto* column = find_column(index, name, iceberg::LetterCase::matters);
    if (column == nullptr) column = find_column(index, name, iceberg::LetterCase::ignored);
    return column != nullptr ? std::optional(column->field->id) : std::nullopt;
  }

  std::map<std::int32_t, std::string> names_of(const std::set<std::int32_t>& fields) const {
    std::map<std::int32_t, std::string> names;
    for (const std::int32_t field : fields) {
      if (const auto* column = index.find(field)) names[field] = column->full_name();
    }
    return names;
  }

  Outline outline;
  iceberg::SchemaIndex index;
};

Result<NamedColumns> stored_columns(Draft& draft, const Table& table) {
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select_outline(draft.tenant(), table)));
  if (rows.empty()) return outline_is_missing(table);
  return NamedColumns::of(rows[0][0].text());
}

/// Each name that each of these fields has had in the table, the latest first.
Result<std::map<std::int32_t, std::vector<std::string>>> past_names(Draft& draft, const Table& table,
                                                                    const std::set<std::int32_t>& fields) {
  const database::Statement select{"SELECT json FROM outlines WHERE tenant_id = $1 AND table_id = $2 ORDER BY seq DESC",
                                   {draft.tenant(), table.id}};
  CARBON_ASSIGN(const database::Rows outlines, draft.transaction().run(select));
  std::map<std::int32_t, std::vector<std::string>> past;
  for (const database::Row& row : outlines) {
    CARBON_ASSIGN(const NamedColumns columns, NamedColumns::of(row[0].text()));
    for (const auto& [field, name] : columns.names_of(fields)) {
      if (!std::ranges::contains(past[field], name)) past[field].push_back(name);
    }
  }
  return past;
}

/// Gives a table what one other had.
class Heir {
 public:
  Heir(Draft& draft, const Table& table, const NamedColumns& schema)
      : draft_(draft), table_(table), field_named_(std::bind_front(&NamedColumns::field_named, &schema)) {}

  /// Call once.
  void inherit(ObjectId from, const Protection& protection) {
    from_ = from;
    for (const Policy& policy : protection.policies) add_policy(protection.rebound(policy, field_named_));
    for (ObjectId above = table_.id; !above.is_nil();) {
      above = draft_.state().parent(above);
      for (const PolicyPtr& of_tag : draft_.state().policies_set_on(above)) follow_tag(*of_tag, protection);
    }
    if (policies_.empty() && tags_.empty()) return;
    // In Carbon's own name, since the caller need not be one who may set policies.
    draft_.record(
        system_caller(),
        {.type = "table.protection-inherited",
         .object_id = table_.id_text(),
         .detail = {
             {"from", tenancy::table_id_text(from)}, {"policies", policies_}, {"tags", tags_}, {"shut", is_shut_}}});
  }

 private:
  void follow_tag(const Policy& of_tag, const Protection& protection) {
    const std::string key = folded(of_tag.tag);
    for (const auto& [field, tags] : protection.tags) {
      const auto tag = std::ranges::find(tags, key, folded);
      if (tag == tags.end()) continue;
      const auto name = protection.names.find(field);
      if (const auto now = name != protection.names.end() ? field_named_(name->second) : std::nullopt) {
        add_tag(*now, name->second, *tag);
      } else if (!protection.dropped.contains(field) || of_tag.filter.test != access::Test::always) {
        // Only the mask of a dropped column has nothing left to hide.
        add_policy(protection.rebound(for_column(of_tag, field), field_named_));
      }
    }
  }

  void add_tag(std::int32_t field, const std::string& column, const std::string& tag) {
    Labels labels = *draft_.state().labels(table_.id);
    std::vector<std::string>& tags = labels.columns[field].tags;
    if (std::ranges::contains(tags, folded(tag), folded)) return;
    tags.insert(std::ranges::upper_bound(tags, folded(tag), {}, folded), tag);
    draft_.put(table_.id, std::move(labels));
    tags_.emplace_back(json::Object{{"column", column}, {"tag", tag}});
  }

  void add_policy(Policy policy) {
    const std::vector<PolicyPtr> own = draft_.state().policies_set_on(table_.id);
    const auto is_its_match = [&](const PolicyPtr& each) {
      return (each->origin() == policy.origin() && each->edited_seq != policy.edited_seq) ||
             has_same_effect(*each, policy);
    };
    const auto found = std::ranges::find_if(own, is_its_match);
    const PolicyPtr match = found != own.end() ? *found : nullptr;
    std::string name = match && !match->name.empty() ? match->name : take_name_of(policy);
    // Of two copies of one policy, the one that an access manager has edited last holds.
    if (match && (match->origin() != policy.origin() || match->edited_seq >= policy.edited_seq)) {
      if (name != match->name) rename(*match, std::move(name));
      return;
    }
    policy.copy_of = policy.origin();
    policy.id = match ? match->id : access::PolicyId::random();
    policy.name = std::move(name);
    policy.object = table_.id;
    policy.inherited_from = from_;
    draft_.put(policy);
    policies_.emplace_back(policy.title());
    is_shut_ = is_shut_ || !policy.missing_columns.empty();
  }

  /// People know a policy by its name, so that goes with the table's. Empty if another policy has it by now.
  std::string take_name_of(const Policy& original) {
    if (original.name.empty()) return "";
    for (const PolicyPtr& other : draft_.state().policies()) {
      if (other->name != original.name) continue;
      if (other->id != original.id) return "";
      rename(*other, "");
    }
    return original.name;
  }

  void rename(Policy policy, std::string name) {
    policy.name = std::move(name);
    draft_.put(policy);
    if (policy.object == table_.id) policies_.emplace_back(policy.title());
  }

  Draft& draft_;
  const Table& table_;
  const Protection::FieldNamed field_named_;
  ObjectId from_;
  json::Array policies_;
  json::Array tags_;
  bool is_shut_ = false;
};

Result<void> rebind_by_name(Draft& draft, const Table& before, std::string_view outline) {
  CARBON_ASSIGN(const Protection protection, protection_of(draft, before));
  if (protection.empty()) return {};
  CARBON_ASSIGN(const NamedColumns columns, NamedColumns::of(outline));
  for (const Policy& policy : protection.policies) draft.erase(policy);
  Labels labels = *draft.state().labels(before.id);
  for (auto& [field, column] : std::exchange(labels.columns, {})) {
    const auto name = protection.names.find(field);
    if (const auto now = name != protection.names.end() ? columns.field_named(name->second) : std::nullopt)
      labels.columns[*now] = std::move(column);
  }
  draft.put(before.id, std::move(labels));
  Heir(draft, before, columns).inherit(before.id, protection);
  return {};
}

}  // namespace

Result<Protection> protection_of(Draft& draft, const Table& table) {
  Protection protection;
  for (const PolicyPtr& own : draft.state().policies_set_on(table.id)) protection.policies.push_back(*own);
  const LabelsPtr labels = draft.state().labels(table.id);
  for (const auto& [field, column] : labels->columns) {
    if (!column.tags.empty()) protection.tags[field] = column.tags;
  }
  if (protection.empty()) return protection;

  std::set<std::int32_t> fields(std::from_range, std::views::keys(labels->columns));
  for (const Policy& policy : protection.policies) fields.merge(policy.fields());
  CARBON_ASSIGN(const NamedColumns columns, stored_columns(draft, table));
  protection.names = columns.names_of(fields);
  for (const std::int32_t field : fields) {
    if (field > 0 && !protection.names.contains(field)) protection.dropped.insert(field);
  }
  if (protection.dropped.empty()) return protection;
  CARBON_ASSIGN(const auto past, past_names(draft, table, protection.dropped));
  for (const auto& [field, names] : past) protection.names[field] = names.front();
  return protection;
}

Result<void> inherit(Draft& draft, const Table& table, std::optional<std::string_view> outline, ObjectId from,
                     const Protection& protection) {
  CARBON_ASSIGN(const NamedColumns columns, outline ? NamedColumns::of(*outline) : stored_columns(draft, table));
  Heir(draft, table, columns).inherit(from, protection);
  return {};
}

Result<void> follow_schema(Draft& draft, const Table& before, const Table& after, std::string_view outline) {
  if (before.uuid != after.uuid) return rebind_by_name(draft, before, outline);
  if (before.facts.outline_digest == after.facts.outline_digest) return {};
  std::set<std::int32_t> tagged;
  for (const access::Binding& each : draft.state().policies_on(after.id)) tagged.insert(each.tagged_field);
  tagged.erase(0);
  if (tagged.empty()) return {};

  CARBON_ASSIGN(const NamedColumns now, NamedColumns::of(outline));
  CARBON_ASSIGN(const NamedColumns last, stored_columns(draft, before));
  CARBON_ASSIGN(const auto past, past_names(draft, before, tagged));
  for (const auto& [field, names] : past) {
    for (const std::string& name : names) {
      // Only as it takes the name, so that an access manager can take the tag off it for good.
      if (!now.field_named(name) || now.field_named(name) == last.field_named(name)) continue;
      const std::vector<std::string> tags = draft.state().labels(after.id)->columns.at(field).tags;
      Heir(draft, after, now).inherit(after.id, {.tags = {{field, tags}}, .names = {{field, name}}});
    }
  }
  return {};
}

}  // namespace carbon::catalog
