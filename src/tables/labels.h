#pragma once

#include "auth/context.h"
#include "auth/object_name.h"
#include "tables/foreign_outlines.h"

namespace carbon::catalog {

/// A tier or none, as a request names it.
enum class TierChoice : std::uint8_t { bronze, silver, gold, none };
inline constexpr EnumNames<TierChoice, 4> tier_choices{{"bronze", "silver", "gold", "none"}};
constexpr const auto& names_of(TierChoice) { return tier_choices; }

/// An empty text is `none`.
Result<TierChoice> parse_tier(std::string_view text);
constexpr json::AboutEnum<TierChoice> about_enum(TierChoice) { return {.parse = parse_tier}; }

inline std::optional<Tier> tier_of(TierChoice choice) { return tier_names.parse(tier_choices[choice]); }

struct LabelValues {
  std::optional<std::string> description;
  std::optional<std::vector<std::string>> tags;
  std::optional<std::vector<std::string>> owners;
  std::optional<TierChoice> tier;

  static json::About about() { return {.notes = {{"description", "Empty for none"}}}; }
};

struct LabelEdit {
  ObjectName on;
  std::optional<std::string> column;
  LabelValues set;
  std::vector<std::string> add_tags;
  std::vector<std::string> remove_tags;
  std::vector<std::string> add_owners;
  std::vector<std::string> remove_owners;
  LabelValues expected;

  static json::About about() {
    return {.flat = "set",
            .defaults = "add_tags remove_tags add_owners remove_owners expected",
            .notes = {{"tags", "The whole list. To leave out a tag that a policy follows, it needs expected.tags"},
                      {"expected", "What the sender saw. If any of it has changed since, the answer is 409"}}};
  }
};

/// A column has a `field_id`, and no `owners` or `tier`.
struct EditedLabels {
  std::optional<std::int32_t> field_id;
  json::Text description;
  std::optional<std::vector<std::string>> owners;
  std::vector<std::string> tags;
  std::optional<json::Nullable<Tier>> tier;
};

/// Changes the labels of a namespace, a table, a view or a column, and gives them as they then are. It needs the
/// privilege that sets the object's properties.
Result<EditedLabels> edit_labels(const Context& context, const LabelEdit& request, const ForeignOutlines& foreign);

struct ShownLabels {
  json::Text description;
  std::vector<std::string> owners;
  std::vector<std::string> tags;
};

ShownLabels labels_of(const State& state, ObjectId object);

struct ShownColumn {
  std::int32_t field_id = 0;
  std::string name;
  std::string type;
  bool required = false;
  json::Nullable<std::string> comment;
  json::Text description;
  std::vector<std::string> tags;

  static json::About about() { return {.notes = {{"comment", "From the schema"}}}; }
};

/// The columns of the current schema, nested ones included, each with its labels.
Result<std::vector<ShownColumn>> describe_columns(const Context& context, ObjectId table);

}  // namespace carbon::catalog
