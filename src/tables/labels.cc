#include "tables/labels.h"

#include <algorithm>
#include <set>

#include "auth/restrictions.h"
#include "base/text.h"
#include "base/words.h"
#include "tables/columns.h"

namespace carbon::catalog {
namespace {

using access::Privilege;
using Strings = std::vector<std::string>;

constexpr std::size_t max_description_bytes = 16 * kib;
constexpr std::size_t max_list_items = 100;

Result<void> edit_description(std::string& description, const json::Fields& request) {
  CARBON_TRY(request.update({{"description", &description}}));
  if (description.size() <= max_description_bytes) return {};
  return too_large("A description can have {} bytes, and this has {}", max_description_bytes, description.size());
}

/// Two spellings that a search takes for the same are one tag or owner.
std::string key_of(std::string_view item) { return folded(trim(item)); }
std::set<std::string> keys_of(const Strings& items) { return {std::from_range, items | std::views::transform(key_of)}; }

/// Fails unless the labels are still what the request's field `expected` says that its sender saw.
Result<void> check_expected(const Labels& labels, const json::Fields& request) {
  if (request.find("expected") == nullptr) return {};
  CARBON_ASSIGN(const json::Fields expected, request.object("expected"));
  CARBON_TRY(expected.allow_only({"description", "tags", "owners", "tier"}));
  CARBON_ASSIGN(const std::string description, expected.value_or("description", labels.description));
  CARBON_ASSIGN(const Strings tags, expected.value_or("tags", labels.tags));
  CARBON_ASSIGN(const Strings owners, expected.value_or("owners", labels.owners));
  CARBON_ASSIGN(const auto tier_name, expected.optional<std::string>("tier"));
  CARBON_ASSIGN(const auto tier, tier_name ? parse_tier(*tier_name) : labels.tier);
  for (const auto& [what, differs] : {std::pair{"description", description != labels.description},
                                      {"tags", keys_of(tags) != keys_of(labels.tags)},
                                      {"owners", keys_of(owners) != keys_of(labels.owners)},
                                      {"tier", tier != labels.tier}}) {
    if (differs) return commit_failed("Someone has changed the {} meanwhile, so nothing was saved; look again", what);
  }
  return {};
}

/// Taking a tag away that a policy follows is for an access manager, and for one who knows that the tag is there.
Result<void> check_may_shed(const View& view, access::Target table, const json::Fields& request) {
  CARBON_TRY(view.require(table, Privilege::catalog_manage_access).transform_error([](Error error) {
    error.message.insert(0, "A policy follows that tag. ");
    return error;
  }));
  const Result<json::Fields> expected = request.object("expected");
  if (request.find("tags") == nullptr || (expected && expected->find("tags") != nullptr)) return {};
  return commit_failed(
      "The column has a tag that a policy follows and that the new list lacks. To take it away, name it in "
      "remove_tags, "
      "or send the tags that you saw in expected");
}

/// By the fields `NOUNs`, `add_NOUNs` and `remove_NOUNs`.
Result<void> edit_list(Strings& items, const std::string& noun, const json::Fields& request, const Limits& limits) {
  CARBON_ASSIGN(Strings wanted, request.value_or(noun + "s", items));
  CARBON_ASSIGN(const Strings added, request.value_or<Strings>("add_" + noun + "s"));
  CARBON_ASSIGN(const Strings removed, request.value_or<Strings>("remove_" + noun + "s"));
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

Result<json::Object> edit_column(Labels& labels, std::int32_t id, const json::Fields& request, const Limits& limits) {
  CARBON_TRY(request.allow_only({"on", "column", "description", "tags", "add_tags", "remove_tags", "expected"}));
  Labels::Column column = labels.columns[id];
  CARBON_TRY(check_expected({.description = column.description, .tags = column.tags}, request));
  CARBON_TRY(edit_description(column.description, request));
  CARBON_TRY(edit_list(column.tags, "tag", request, limits));
  labels.columns[id] = column;
  if (column == Labels::Column()) labels.columns.erase(id);
  return json::Object{
      {"field_id", id}, {"description", json::unless_empty(column.description)}, {"tags", json::to_array(column.tags)}};
}

Result<json::Object> edit_whole(Labels& labels, bool can_have_tier, const json::Fields& request, const Limits& limits) {
  CARBON_TRY(request.allow_only({"on", "column", "description", "tags", "add_tags", "remove_tags", "owners",
                                 "add_owners", "remove_owners", "tier", "expected"}));
  CARBON_TRY(check_expected(labels, request));
  CARBON_TRY(edit_description(labels.description, request));
  CARBON_TRY(edit_list(labels.tags, "tag", request, limits));
  CARBON_TRY(edit_list(labels.owners, "owner", request, limits));
  CARBON_ASSIGN(const auto tier, request.optional<std::string>("tier"));
  if (tier) {
    CARBON_ASSIGN(labels.tier, parse_tier(*tier));
  }
  if (labels.tier && !can_have_tier) return bad_request("Only a table has a tier, since only a table has checks");
  json::Object shown = to_json(labels);
  shown["tier"] = tier_or_null(labels.tier);
  return shown;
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

json::Object to_json(const Labels& labels) {
  return {{"description", json::unless_empty(labels.description)},
          {"owners", json::to_array(labels.owners)},
          {"tags", json::to_array(labels.tags)}};
}

Result<std::optional<Tier>> parse_tier(std::string_view text) {
  const std::optional<Tier> tier = tier_names.parse(to_lower(text));
  if (tier || text.empty() || equal_ignoring_case(text, "none")) return tier;
  return bad_request("A tier is bronze, silver, gold or none, not \"{}\"", text);
}

json::Value tier_or_null(std::optional<Tier> tier) { return json::unless_empty(tier ? tier_names[*tier] : ""); }

Result<json::Object> edit_labels(const Context& context, const ObjectName& on, const json::Fields& request,
                                 const ForeignOutlines& foreign) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const access::Target target, find_editable(view, on));
  const TablePtr table = view.state().table(target.id);
  CARBON_ASSIGN(const auto column, request.optional<std::string>("column"));
  std::optional<std::int32_t> field_id;
  if (column) {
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
  return context.change<json::Object>([&](Change& change) -> Result<json::Object> {
    CARBON_ASSIGN(const access::Target now, find_editable(change, on));
    if (now.id != target.id) return commit_failed("The name has just passed to another object; look again");
    Labels labels = *change.state().labels(target.id);
    CARBON_ASSIGN(json::Object shown,
                  field_id ? edit_column(labels, *field_id, request, context.limits())
                           : edit_whole(labels, table && table->kind == Kind::table, request, context.limits()));
    if (labels == *change.state().labels(target.id)) return shown;
    json::Object detail = table ? change.name_of(*table).to_json() : object_name(change, target.id).to_json();
    detail["labels"] = shown;
    const std::vector<access::Binding> policies = change.state().policies_on(target.id);
    change.draft().put(target.id, std::move(labels));
    if (target.level == access::Level::table && sheds_policy(change.state(), target.id, policies))
      CARBON_TRY(check_may_shed(change, target, request));
    change.record({.type = concat(noun_for(change.state(), target.id), ".labelled"),
                   .object_id = target.id_text(),
                   .detail = std::move(detail)});
    return shown;
  });
}

Result<json::Array> describe_columns(const Context& context, ObjectId table) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const TablePtr found, view.find_table(std::nullopt, table, std::nullopt));
  CARBON_ASSIGN(const Columns columns, Columns::of(context, *found));
  const LabelsPtr labels = view.state().labels(table);
  json::Array out;
  for (const iceberg::SchemaIndex::Column& column : columns.index.columns()) {
    const iceberg::Field& field = *column.field;
    const auto own = labels->columns.find(field.id);
    const Labels::Column said = own != labels->columns.end() ? own->second : Labels::Column();
    out.push_back(json::Object{{"field_id", field.id},
                               {"name", Columns::title_of(column)},
                               {"type", name_of(field.type)},
                               {"required", field.required},
                               {"comment", json::nullable(field.doc)},
                               {"description", json::unless_empty(said.description)},
                               {"tags", json::to_array(said.tags)}});
  }
  return out;
}

}  // namespace carbon::catalog
