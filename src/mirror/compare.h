#pragma once

#include "mirror/store.h"

/// The three-way comparison of what was agreed, what the origin has, and what people have said here. Pure.
namespace carbon::mirror {

enum class Sync : std::uint8_t {
  unchanged,
  new_at_origin,
  gone_at_origin,
  changed_at_origin,
  changed_locally,
  not_mirrored
};
inline constexpr EnumNames<Sync, 6> sync_names{
    {"unchanged", "new_at_origin", "gone_at_origin", "changed_at_origin", "changed_locally", "not_mirrored"}};
constexpr const auto& names_of(Sync) { return sync_names; }

struct Standing {
  Sync sync = Sync::not_mirrored;
  bool is_conflict = false;  ///< it waits for a person; the next refresh settles any other change
};

Standing standing_of(const catalog::State& state, const catalog::Foreign& object, const std::optional<Entry>& entry);

struct ColumnChange {
  json::OneOf<"added dropped retyped commented keys"> change;
  json::Text column;
  json::Text from;
  json::Text to;
};

/// Each is a ColumnChange.
json::Array changes_between(const Details& base, const Details& origin, const Entry& entry);

/// Whether a change touches a column, or a description, that someone has labelled here.
bool touches_labels(const json::Array& changes, const catalog::Labels& labels);
/// Whether it has a label or a grant.
bool has_local_work(const catalog::State& state, ObjectId object);
/// Empty for none.
std::string digest_of(const catalog::Labels& labels);

/// Changes with what a person is shown of a conflict.
std::string version_of(const Entry& entry);

/// Those of `earlier` that the origin lacks, and that have labels.
std::vector<Column> labelled_losses(std::span<const Details> earlier, const Details& origin,
                                    const catalog::Labels& labels);

}  // namespace carbon::mirror
