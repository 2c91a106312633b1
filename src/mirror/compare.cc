#include "mirror/compare.h"

#include <algorithm>

#include "base/codec.h"
#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"

namespace carbon::mirror {
namespace {

json::Object change(std::string_view kind, std::string_view column, std::string_view from, std::string_view to) {
  return json::write_object(ColumnChange{kind, column, from, to});
}

std::string whole_type(const Column& column) { return column.origin_type + (column.is_nullable ? "" : " not null"); }

std::string keys_text(const Details& details) {
  std::vector<std::string> keys;
  keys.reserve(details.keys.size());
  for (const connections::Key& key : details.keys) keys.push_back(concat(key.kind, " (", join(key.columns, ", "), ")"));
  return join(keys, ", ");
}

}  // namespace

Standing standing_of(const catalog::State& state, const catalog::Foreign& object, const std::optional<Entry>& entry) {
  if (!entry) return {};
  const catalog::LabelsPtr labels = state.labels(object.id);
  if (entry->is_gone()) {
    return {Sync::gone_at_origin,
            entry->presence == Presence::gone && (entry->has_lineage || has_local_work(state, object.id))};
  }
  if (entry->is_replaced || !entry->changes.empty())
    return {Sync::changed_at_origin, entry->is_replaced || touches_labels(entry->changes, *labels)};
  if (digest_of(*labels) != entry->accepted_labels) return {Sync::changed_locally};
  return {entry->presence == Presence::fresh ? Sync::new_at_origin : Sync::unchanged};
}

json::Array changes_between(const Details& base, const Details& origin, const Entry& entry) {
  json::Array changes;
  for (const Column& now : origin.columns) {
    const auto then = std::ranges::find(base.columns, now.name, &Column::name);
    if (then == base.columns.end()) {
      changes.push_back(change("added", now.name, "", whole_type(now)));
      continue;
    }
    if (whole_type(*then) != whole_type(now))
      changes.push_back(change("retyped", now.name, whole_type(*then), whole_type(now)));
    if (then->comment != now.comment) changes.push_back(change("commented", now.name, then->comment, now.comment));
  }
  for (const Column& then : base.columns) {
    if (!std::ranges::contains(origin.columns, then.name, &Column::name))
      changes.push_back(change("dropped", then.name, whole_type(then), ""));
  }
  if (entry.base_comment != entry.comment)
    changes.push_back(change("commented", "", entry.base_comment, entry.comment));
  if (base.keys != origin.keys) changes.push_back(change("keys", "", keys_text(base), keys_text(origin)));
  return changes;
}

bool touches_labels(const json::Array& changes, const catalog::Labels& labels) {
  return std::ranges::any_of(changes, [&](const json::Value& each) {
    const bool is_comment = each.at("change") == "commented";
    if (each.at("column").is_null()) return is_comment && !labels.description.empty();
    const auto said = labels.columns.find(Column{std::string(each.at("column").as_string())}.field_id());
    return said != labels.columns.end() && (!is_comment || !said->second.description.empty());
  });
}

bool has_local_work(const catalog::State& state, ObjectId object) {
  return *state.labels(object) != catalog::Labels() || !state.grants_on(object).empty() ||
         !state.policies_set_on(object).empty();
}

std::string digest_of(const catalog::Labels& labels) {
  if (labels == catalog::Labels()) return "";
  json::Array all{labels.description, json::to_array(labels.owners), json::to_array(labels.tags)};
  for (const auto& [id, column] : labels.columns)
    all.emplace_back(json::Array{id, column.description, json::to_array(column.tags)});
  return to_hex(crypto::sha256(json::serialize(all)).substr(0, 16));
}

std::string version_of(const Entry& entry) {
  const json::Array shown{entry.is_gone(), entry.is_replaced, entry.identity, entry.changes};
  return to_hex(crypto::sha256(json::serialize(shown)).substr(0, 16));
}

std::vector<Column> labelled_losses(std::span<const Details> earlier, const Details& origin,
                                    const catalog::Labels& labels) {
  std::vector<Column> lost;
  for (const Details& details : earlier) {
    for (const Column& column : details.columns) {
      if (labels.columns.contains(column.field_id()) &&
          !std::ranges::contains(origin.columns, column.name, &Column::name) &&
          !std::ranges::contains(lost, column.name, &Column::name))
        lost.push_back(column);
    }
  }
  return lost;
}

}  // namespace carbon::mirror
