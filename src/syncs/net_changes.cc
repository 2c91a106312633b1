#include "syncs/net_changes.h"

#include "connections/wire.h"

namespace carbon::syncs {
namespace {

using Kind = pgoutput::Cell::Kind;

constexpr std::size_t bytes_per_cell = 48;
constexpr std::size_t bytes_per_change = 200;

std::optional<std::string> value_in(const pgoutput::Cell& cell) {
  return cell.kind == Kind::text ? std::optional<std::string>(cell.text) : std::nullopt;
}

/// Without its last nulls, so that a row is the same once a column has been added.
std::string joined(std::span<const std::optional<std::string>> values) {
  while (!values.empty() && !values.back()) values = values.first(values.size() - 1);
  std::string text;
  for (const auto& value : values) connections::append_field(text, value);
  return text;
}

}  // namespace

Result<void> NetChanges::describe(const pgoutput::Relation& relation) {
  if (std::ranges::mismatch(columns_, relation.columns).in1 != columns_.end())
    return cannot_follow("has lost a column, which was dropped or renamed");
  columns_ = relation.columns;
  has_full_identity_ = relation.has_full_identity;
  key_places_.clear();
  for (const std::string& name : key_)
    key_places_.push_back(static_cast<std::size_t>(std::ranges::find(columns_, name) - columns_.begin()));
  if (std::ranges::contains(key_places_, columns_.size()) ||
      (!has_full_identity_ && (key_.empty() || relation.key != key_)))
    return cannot_follow("has had another key or replica identity");
  return {};
}

NetChanges::Row NetChanges::row_of(const pgoutput::Tuple& cells) {
  bytes_ += bytes_per_change;
  for (const pgoutput::Cell& cell : cells) bytes_ += bytes_per_cell + cell.text.size();
  return {std::from_range, std::views::transform(cells, value_in)};
}

NetChanges::Row NetChanges::key_of(const pgoutput::Tuple& cells) const {
  return {std::from_range,
          std::views::transform(key_places_, [&](std::size_t place) { return value_in(cells[place]); })};
}

void NetChanges::add_by_key(const std::optional<pgoutput::Tuple>& before, const std::optional<pgoutput::Tuple>& after,
                            bool is_insert) {
  Row key = key_of(before ? *before : after.value());
  const auto earlier = places_.extract(joined(key));
  const std::size_t place = earlier ? earlier.mapped() : net_.changes.size();
  if (!earlier) {
    bytes_ += bytes_per_change + (2 * joined(key).size());
    net_.changes.push_back({.old_key = is_insert ? std::nullopt : std::optional(std::move(key))});
  }
  Change& change = net_.changes[place];
  std::optional<Row> old_row = std::exchange(change.row, std::nullopt);
  if (!after) return;
  change.row = row_of(*after);
  change.kept.resize(after->size(), !old_row);
  for (std::size_t at = 0; at < after->size(); ++at) {
    if ((*after)[at].kind != Kind::unchanged) {
      change.kept[at] = false;
    } else if (old_row && at < old_row->size()) {
      (*change.row)[at] = std::move((*old_row)[at]);
    }
  }
  places_[joined(key_of(*after))] = place;
}

void NetChanges::add_copies(const pgoutput::Tuple& cells, std::int64_t copies) {
  Row row = row_of(cells);
  std::string text = joined(row);
  bytes_ += text.size();
  const auto [known, is_new] = places_.try_emplace(std::move(text), net_.changes.size());
  if (is_new) net_.changes.push_back({.row = std::move(row), .copies = 0});
  net_.changes[known->second].copies += copies;
}

Result<void> NetChanges::add(const pgoutput::RowChange& change) {
  std::optional<pgoutput::Tuple> after = change.after;
  const auto misfits = [&](const std::optional<pgoutput::Tuple>& cells) {
    return cells && cells->size() != columns_.size();
  };
  if (columns_.empty() || misfits(change.before) || misfits(after))
    return cannot_follow("has a change that does not fit its columns");
  for (std::size_t at = 0; change.before && after && at < after->size(); ++at) {
    const pgoutput::Cell& old = (*change.before)[at];
    if ((*after)[at].kind == Kind::unchanged && old.kind == Kind::text) (*after)[at] = old;
  }
  if (!key_.empty()) {
    add_by_key(change.before, after, change.is_insert);
    return {};
  }
  if (!change.before && !change.is_insert) return cannot_follow("has an update without the row that it changed");
  if (change.before) add_copies(*change.before, -1);
  if (after) add_copies(*after, 1);
  return {};
}

void NetChanges::truncate() {
  take();
  net_.is_truncated = true;
}

NetChanges::Taken NetChanges::take() {
  places_ = {};
  bytes_ = 0;
  Taken taken = std::exchange(net_, {});
  std::erase_if(taken.changes,
                [](const Change& change) { return change.copies == 0 || (!change.old_key && !change.row); });
  for (Change& change : taken.changes) {
    if (change.copies > 0) continue;
    change.copies = -change.copies;
    change.old_key = std::exchange(change.row, std::nullopt);
  }
  return taken;
}

}  // namespace carbon::syncs
