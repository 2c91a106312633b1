#include "catalog/former_names.h"

#include <algorithm>

#include "access/protection.h"
#include "base/words.h"
#include "catalog/authentication.h"
#include "catalog/outline.h"
#include "iceberg/scan/expression_json.h"

namespace carbon::catalog {
namespace {

using access::Policy;
using access::PolicyPtr;
using access::Protection;

std::string namespace_text(const State& state, const Table& table) {
  return json::serialize(json::to_array(state.path_of(table.parent)));
}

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

/// Nothing if the table has no policy of its own and no tagged column.
Result<std::optional<Protection>> protection_of(Draft& draft, const Table& table) {
  Protection protection;
  for (const PolicyPtr& own : draft.state().policies_set_on(table.id)) protection.policies.push_back(*own);
  const LabelsPtr labels = draft.state().labels(table.id);
  for (const auto& [field, column] : labels->columns) {
    if (!column.tags.empty()) protection.tags[field] = column.tags;
  }
  if (protection.policies.empty() && protection.tags.empty()) return std::nullopt;

  std::set<std::int32_t> fields(std::from_range, std::views::keys(labels->columns));
  for (const Policy& policy : protection.policies) fields.merge(policy.fields());
  CARBON_ASSIGN(const NamedColumns schema, stored_columns(draft, table));
  protection.names = schema.names_of(fields);
  return protection;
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
      const bool was_dropped = name == protection.names.end();
      if (was_dropped && of_tag.filter.test == access::Test::always) continue;  // its mask had lapsed
      if (const auto now = was_dropped ? std::nullopt : field_named_(name->second)) {
        add_tag(*now, name->second, *tag);
      } else {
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
    const auto is_same = [&](const PolicyPtr& own) { return has_same_effect(*own, policy); };
    if (std::ranges::any_of(draft_.state().policies_set_on(table_.id), is_same)) return;
    if (!policy.name.empty() && !free_name(policy)) policy.name.clear();
    policy.id = access::PolicyId::random();
    policy.object = table_.id;
    policy.inherited_from = from_;
    draft_.put(policy);
    policies_.emplace_back(policy.title());
    is_shut_ = is_shut_ || !policy.missing_columns.empty();
  }

  /// People know a policy by its name, so that goes with the table's. False if another policy has it by now.
  bool free_name(const Policy& original) {
    for (const PolicyPtr& other : draft_.state().policies()) {
      if (other->name != original.name) continue;
      if (other->id != original.id) return false;
      Policy unnamed = *other;
      unnamed.name.clear();
      draft_.put(unnamed);
    }
    return true;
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
  CARBON_ASSIGN(const std::optional<Protection> protection, protection_of(draft, before));
  if (!protection) return {};
  CARBON_ASSIGN(const NamedColumns schema, NamedColumns::of(outline));
  for (const Policy& policy : protection->policies) draft.erase(policy);
  Labels labels = *draft.state().labels(before.id);
  for (auto& [field, column] : std::exchange(labels.columns, {})) {
    const auto name = protection->names.find(field);
    if (const auto now = name != protection->names.end() ? schema.field_named(name->second) : std::nullopt)
      labels.columns[*now] = std::move(column);
  }
  draft.put(before.id, std::move(labels));
  Heir(draft, before, schema).inherit(before.id, *protection);
  return {};
}

/// With nothing but the names that these fields had when they were last in the table's schema.
Result<Protection> last_names(Draft& draft, const Table& table, const std::set<std::int32_t>& fields) {
  const database::Statement select{"SELECT json FROM outlines WHERE tenant_id = $1 AND table_id = $2 ORDER BY seq DESC",
                                   {draft.tenant(), table.id}};
  CARBON_ASSIGN(const database::Rows outlines, draft.transaction().run(select));
  Protection protection;
  for (const database::Row& row : outlines) {
    if (protection.names.size() == fields.size()) break;
    CARBON_ASSIGN(const NamedColumns schema, NamedColumns::of(row[0].text()));
    protection.names.merge(schema.names_of(fields));
  }
  return protection;
}

}  // namespace

void leave_name(Change& change, const Table& table) {
  const State& state = change.state();
  if (table.stage != Stage::live || state.policies_on(table.id).empty()) return;
  change.draft().write(
      {"INSERT INTO former_names (tenant_id, table_id, seq, namespace, name) VALUES ($1, $2, $3, $4, $5)",
       {change.draft().tenant(), table.id, state.revision.seq, namespace_text(state, table), table.name}});
}

Result<void> take_name(Change& change, const Table& table, std::optional<std::string_view> outline) {
  // A view shows only what its reader may read, so the protection waits for the next table.
  if (table.kind != Kind::table) return {};
  Draft& draft = change.draft();
  const std::vector<database::Value> name{draft.tenant(), table.name, namespace_text(draft.state(), table)};
  const database::Statement select{
      "SELECT table_id, protection FROM former_names WHERE tenant_id = $1 AND name = $2 AND namespace = $3"
      " ORDER BY seq DESC",
      name};
  CARBON_ASSIGN(const database::Rows holders, draft.transaction().run(select));
  if (holders.empty()) return {};
  draft.write({"DELETE FROM former_names WHERE tenant_id = $1 AND name = $2 AND namespace = $3", name});
  CARBON_ASSIGN(const NamedColumns schema, outline ? NamedColumns::of(*outline) : stored_columns(draft, table));
  for (const database::Row& holder : holders) {
    const auto id = holder[0].id<ObjectId>();
    if (id == table.id) continue;
    // While the table is there, what an access manager has changed on it since counts.
    const TablePtr former = draft.state().table(id);
    CARBON_ASSIGN(const std::optional<Protection> protection,
                  former ? protection_of(draft, *former) : holder[1].optional_text().transform(Protection::in));
    if (protection) Heir(draft, table, schema).inherit(id, *protection);
  }
  return {};
}

Result<void> follow_schema(Change& change, const Table& before, const Table& after, std::string_view outline) {
  Draft& draft = change.draft();
  if (before.uuid != after.uuid) return rebind_by_name(draft, before, outline);
  if (before.facts.outline_digest == after.facts.outline_digest) return {};
  std::set<std::int32_t> tagged;
  for (const access::Binding& each : draft.state().policies_on(after.id)) tagged.insert(each.tagged_field);
  tagged.erase(0);
  if (tagged.empty()) return {};
  CARBON_ASSIGN(const NamedColumns now, NamedColumns::of(outline));
  std::erase_if(tagged, [&](std::int32_t field) { return now.index.find(field) != nullptr; });
  if (tagged.empty()) return {};

  CARBON_ASSIGN(const NamedColumns last, stored_columns(draft, before));
  CARBON_ASSIGN(Protection protection, last_names(draft, before, tagged));
  for (const auto& [field, name] : protection.names) {
    // Only as it takes the name, so that an access manager can take the tag off it for good.
    if (now.field_named(name) && now.field_named(name) != last.field_named(name))
      protection.tags[field] = draft.state().labels(after.id)->columns.at(field).tags;
  }
  Heir(draft, after, now).inherit(after.id, protection);
  return {};
}

Result<void> keep_protection(Draft& draft, const Table& table) {
  CARBON_ASSIGN(const std::optional<Protection> protection, protection_of(draft, table));
  if (protection) {
    draft.write({"UPDATE former_names SET protection = $3 WHERE tenant_id = $1 AND table_id = $2",
                 {draft.tenant(), table.id, protection->stored_text()}});
  } else {
    draft.write({"DELETE FROM former_names WHERE tenant_id = $1 AND table_id = $2", {draft.tenant(), table.id}});
  }
  return {};
}

}  // namespace carbon::catalog
