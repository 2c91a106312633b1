#pragma once

#include <map>
#include <memory>
#include <set>

#include "access/condition.h"
#include "base/ids.h"
#include "base/message.h"

namespace carbon::access {

/// Those of Iceberg's read restrictions, and a digest under the tenant's own key. One that comes later never shows more
/// than one before it.
enum class Mask : std::uint8_t { month, year, first_4, last_4, alphanum, sha_256, keyed, fixed_value, null };
inline constexpr EnumNames<Mask, 9> mask_names{{"truncate-to-month", "truncate-to-year", "show-first-4", "show-last-4",
                                                "mask-alphanum", "sha-256-global", "keyed-hash", "mask-to-fixed-value",
                                                "replace-with-null"}};
constexpr const auto& names_of(Mask) { return mask_names; }

/// In any letter case.
Result<Mask> parse_mask(std::string_view name);
constexpr json::AboutEnum<Mask> about_enum(Mask) { return {"MaskAction", parse_mask}; }
/// The one that shows less. If each shows something that the other hides, one that hides both.
Mask stricter(Mask a, Mask b);

using PolicyId = Id<struct PolicyTag>;

struct Policy {
  PolicyId id;
  std::string name;
  ObjectId object;  ///< a table; with a tag, the namespace or the tenant in which it holds
  std::string tag;
  Condition filter;
  std::map<std::int32_t, Mask> masks;  ///< by field id, which is 0 for a tag's columns
  std::vector<SubjectId> except_roles;
  std::int64_t max_staleness_seconds = 0;
  std::int64_t edited_seq = 0;  ///< the tenant's revision when it, or what it is a copy of, was last set
  PolicyId copy_of;             ///< the first of the policies that it has been inherited from, or nil
  ObjectId inherited_from;      ///< the table that had its table's name before, if it came from there
  /// The columns that it names and that its table lacked when it was inherited, under negative field ids.
  std::map<std::int32_t, std::string> missing_columns;
  std::map<std::int32_t, std::string> foreign_columns;  ///< on a foreign table: the names of those that it names

  /// Of a policy that came with data from another table, until an access manager edits it.
  struct Carried {
    PolicyId root;  ///< the policy that someone set, at the start of however many copies
    /// Writers whom that restricted, so that they wrote only what they could see. They are exempt from this one.
    std::set<SubjectId> writers;
    bool operator==(const Carried&) const = default;
  };
  std::optional<Carried> carried;
  ObjectId derived_from;  ///< the table whose data brought it, or nil

  std::string title() const { return name.empty() ? id.text() : name; }
  /// The same for a policy and all its inherited copies.
  PolicyId origin() const { return copy_of.is_nil() ? id : copy_of; }
  /// The same for a policy and all that data has carried from it.
  PolicyId root() const { return carried ? carried->root : origin(); }
  /// The field ids in its filter and its masks.
  std::set<std::int32_t> fields() const;
  /// The names of the groups that its filter asks about.
  std::set<std::string> groups() const;
};
using PolicyPtr = std::shared_ptr<const Policy>;

/// A policy as it falls on one table. A tag's does so once for each column that has the tag.
struct Binding {
  PolicyPtr policy;
  std::int32_t tagged_field = 0;

  bool operator==(const Binding&) const = default;
};

/// As it is stored. Reading throws if the text is damaged.
std::string stored_text(const Policy& policy);
Policy policy_in(std::string_view text);
json::Array column_names_to_json(const std::map<std::int32_t, std::string>& names);
std::map<std::int32_t, std::string> column_names_in(const json::Value& stored);

}  // namespace carbon::access
