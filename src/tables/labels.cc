#include "tables/labels.h"

#include <algorithm>
#include <set>

#include "auth/restrictions.h"
#include "base/codec.h"
#include "base/text.h"
#include "base/words.h"
#include "tables/columns.h"

namespace carbon::catalog {
namespace {

using access::Privilege;
using Strings = std::vector<std::string>;

constexpr std::size_t max_description_bytes = 16 * kib;
constexpr std::size_t max_list_items = 100;

Result<void> edit_description(std::string& description, const LabelEdit& request) {
  description = request.set.description.value_or(description);
  if (description.size() <= max_description_bytes) return {};
  return too_large("A description can have {} bytes, and this has {}", max_description_bytes, description.size());
}

/// Two spellings that a search takes for the same are one tag or owner.
std::string key_of(std::string_view item) { return folded(trim(item)); }
std::set<std::string> keys_of(const Strings& items) { return {std::from_range, items | std::views::transform(key_of)}; }

/// Fails unless the labels are still what the sender saw.
Result<void> check_expected(const Labels& labels, const LabelValues& expected) {
  const auto changed = [](std::string_view what) {
    return commit_failed("Someone has changed the {} meanwhile, so nothing was saved; look again", what);
  };
  if (expected.description && expected.description != labels.description) return changed("description");
  if (expected.tags && keys_of(*expected.tags) != keys_of(labels.tags)) return changed("tags");
  if (expected.owners && keys_of(*expected.owners) != keys_of(labels.owners)) return changed("owners");
  if (expected.tier && tier_of(*expected.tier) != labels.tier) return changed("tier");
  return {};
}

/// Taking a tag away that a policy follows is for an access manager, and for one who knows that the tag is there.
Result<void> check_may_shed(const View& view, access::Target table, const LabelEdit& request) {
  CARBON_TRY(view.require(table, Privilege::catalog_manage_access).transform_error([](Error error) {
    error.message.insert(0, "A policy follows that tag. ");
    return error;
  }));
  if (!request.set.tags || request.expected.tags) return {};
  return commit_failed(
      "The column has a tag that a policy follows and that the new list lacks. To take it away, name it in "
      "remove_tags, or send the tags that you saw in expected");
}

Result<void> edit_list(Strings& items, std::string_view noun, Strings wanted, const Strings& added,
                       const Strings& removed, const Limits& limits) {
  // Removing comes first, so that one request can change an item's spelling.
  std::erase_if(wanted, [gone = keys_of(removed)](const std::string& item) { return gone.contains(key_of(item)); });
  wanted.append_range(added);
  std::map<std::string, std::string> by_key;
  for (const std::string& item : wanted) {
    CARBON_TRY(check_name(noun, trim(item), limits));
    by_key.emplace(key_of(item), trim(item));
  }
  if (by_key.size() > max_list_items) return bad_request("There can be at most {} {}s", max_list_items, noun);
  items.assign_range(std::views::values(by_key));
  return {};
}

Result<EditedLabels> edit_column(Labels& labels, std::int32_t id, const LabelEdit& request, const Limits& limits) {
  if (request.set.owners || request.set.tier || !request.add_owners.empty() || !request.remove_owners.empty())
    return bad_request("A column has a description and tags, but no owners and no tier");
  Labels::Column column = labels.columns[id];
  CARBON_TRY(check_expected({.description = column.description, .tags = column.tags}, request.expected));
  CARBON_TRY(edit_description(column.description, request));
  CARBON_TRY(edit_list(column.tags, "tag", request.set.tags.value_or(column.tags), request.add_tags,
                       request.remove_tags, limits));
  labels.columns[id] = column;
  if (column == Labels::Column()) labels.columns.erase(id);
  return EditedLabels{.field_id = id, .description = column.description, .tags = column.tags};
}

Result<EditedLabels> edit_whole(Labels& labels, bool can_have_tier, const LabelEdit& request, const Limits& limits) {
  CARBON_TRY(check_expected(labels, request.expected));
  CARBON_TRY(edit_description(labels.description, request));
  CARBON_TRY(edit_list(labels.tags, "tag", request.set.tags.value_or(labels.tags), request.add_tags,
                       request.remove_tags, limits));
  CARBON_TRY(edit_list(labels.owners, "owner", request.set.owners.value_or(labels.owners), request.add_owners,
                       request.remove_owners, limits));
  if (request.set.tier) labels.tier = tier_of(*request.set.tier);
  if (labels.tier && !can_have_tier) return bad_request("Only a table has a tier, since only a table has checks");
  return EditedLabels{{}, labels.description, labels.owners, labels.tags, json::Nullable<Tier>(labels.tier)};
}

Result<Columns> foreign_columns(const Context& context, ObjectId table, const ForeignOutlines& foreign) {
  CARBON_ASSIGN(std::vector<Outline> outlines, foreign(context.tenant().id, std::span(&table, 1)));
  if (outlines.front().schema.fields.empty())
    return bad_request("The mirror does not have its columns yet; refresh it first");
  return Columns::of(std::move(outlines.front()));
}

std::string_view noun_for(const State& state, ObjectId object) {
  if (const TablePtr table = state.table(object)) return kind_names[table->kind];
  if (const RegisteredPtr other = state.registered(object)) return other->kind->name;
  return state.foreign(object) ? "foreign" : "namespace";
}

Result<access::Target> find_editable(const View& view, const ObjectName& on) {
  if (on.registered) return find_object(view, on, Privilege::table_write_properties);
  if (!on.table && on.space.empty() && !on.connection) return bad_request("Name a namespace, a table or a view");
  return find_object(view, on, on.table ? Privilege::table_write_properties : Privilege::namespace_create);
}

}  // namespace

ShownLabels labels_of(const State& state, ObjectId object) {
  const LabelsPtr labels = state.labels(object);
  return {labels->description, labels->owners, labels->tags};
}

Result<TierChoice> parse_tier(std::string_view text) {
  if (const auto choice = tier_choices.parse(text.empty() ? "none" : to_lower(text))) return *choice;
  return bad_request("A tier is bronze, silver, gold or none, not \"{}\"", text);
}

Result<EditedLabels> edit_labels(const Context& context, const LabelEdit& request, const ForeignOutlines& foreign) {
  const ObjectName& on = request.on;
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const access::Target target, find_editable(view, on));
  const TablePtr table = view.state().table(target.id);

  std::optional<std::int32_t> field_id;
  if (const std::optional<std::string>& column = request.column) {
    if (target.level != access::Level::table || on.registered)
      return bad_request("A {} has no columns", on.registered ? on.registered_kind : "namespace");
    CARBON_ASSIGN(const Columns columns,
                  table ? Columns::of(context, *table) : foreign_columns(context, target.id, foreign));
    const Result<const Columns::Column*> found = columns.named(*column);
    // A column that has been dropped keeps its tags, and has only its id to be named by.
    const auto number = static_cast<std::int32_t>(parse_integer(*column).value_or(0));
    if (!found && !view.state().labels(target.id)->columns.contains(number)) return Failure(found.error());
    field_id = found ? (*found)->field->id : number;
  }
  return context.change<EditedLabels>([&](Change& change) -> Result<EditedLabels> {
    CARBON_ASSIGN(const access::Target now, find_editable(change, on));
    if (now.id != target.id) return commit_failed("The name has just passed to another object; look again");
    Labels labels = *change.state().labels(target.id);
    CARBON_ASSIGN(EditedLabels shown,
                  field_id ? edit_column(labels, *field_id, request, context.limits())
                           : edit_whole(labels, table && table->kind == Kind::table, request, context.limits()));
    if (labels == *change.state().labels(target.id)) return shown;
    json::Object detail = table ? change.name_of(*table).to_json() : object_name(change, target.id).to_json();
    detail["labels"] = json::write(shown);
    const std::vector<access::Binding> policies = change.state().policies_on(target.id);
    const std::set<std::int32_t> keyed = keyed_fields(change, target.id);
    change.draft().put(target.id, std::move(labels));
    CARBON_TRY(check_gains_no_key(change, target.id, keyed));
    if (target.level == access::Level::table && sheds_policy(change.state(), target.id, policies))
      CARBON_TRY(check_may_shed(change, target, request));
    change.record({.type = concat(noun_for(change.state(), target.id), ".labelled"),
                   .object_id = target.id_text(),
                   .detail = std::move(detail)});
    if (field_id) change.note_protection();
    return shown;
  });
}

Result<std::vector<ShownColumn>> describe_columns(const Context& context, ObjectId table) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const TablePtr found, view.find_table(std::nullopt, table, std::nullopt));
  CARBON_ASSIGN(const Columns columns, Columns::of(context, *found));
  const LabelsPtr labels = view.state().labels(table);
  std::vector<ShownColumn> out;
  for (const iceberg::SchemaIndex::Column& column : columns.index.columns()) {
    const iceberg::Field& field = *column.field;
    const auto own = labels->columns.find(field.id);
    const Labels::Column said = own != labels->columns.end() ? own->second : Labels::Column();
    out.emplace_back(field.id, Columns::title_of(column), std::string(name_of(field.type)), field.required, field.doc,
                     said.description, said.tags);
  }
  return out;
}

}  // namespace carbon::catalog
