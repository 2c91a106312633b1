#include "access/protection.h"

#include <algorithm>

#include "base/words.h"

namespace carbon::access {

Policy with_fields(Policy policy, const std::function<std::int32_t(std::int32_t)>& replace) {
  const auto in_leaf = [&](Condition leaf) {
    if (leaf.test != Test::member_of) leaf.field_id = replace(leaf.field_id);
    return leaf;
  };
  policy.filter = policy.filter.map(in_leaf).value();
  for (const auto& [field, mask] : std::exchange(policy.masks, {})) {
    Mask& kept = policy.masks.try_emplace(replace(field), mask).first->second;
    kept = stricter(kept, mask);
  }
  return policy;
}

void Protection::keep_only(const Protection& earlier) {
  for (Policy& policy : std::exchange(policies, {})) {
    const auto then = std::ranges::find(earlier.policies, policy.origin(), &Policy::origin);
    if (then == earlier.policies.end()) continue;
    if (then->name.empty()) policy.name.clear();
    policies.push_back(std::move(policy));
  }
  for (auto& [field, some] : tags) {
    const auto then = earlier.tags.find(field);
    std::erase_if(some, [&](const std::string& tag) {
      return then == earlier.tags.end() || !std::ranges::contains(then->second, folded(tag), folded);
    });
  }
  for (const auto& [field, name] : earlier.names) names[field] = name;
  dropped = earlier.dropped;
}

Policy Protection::rebound(const Policy& policy, const FieldNamed& field_named) const {
  std::map<std::string, std::int32_t> missing;
  Policy bound = with_fields(policy, [&](std::int32_t id) {
    const auto& known = id < 0 ? policy.missing_columns : names;
    const std::string name = known.contains(id) ? known.at(id) : fmt::format("(dropped field {})", id);
    if (const std::optional<std::int32_t> found = field_named(name)) return *found;
    return missing.try_emplace(name, -1 - static_cast<std::int32_t>(missing.size())).first->second;
  });
  bound.missing_columns.clear();
  for (const auto& [name, id] : missing) bound.missing_columns[id] = name;
  return bound;
}

std::string Protection::stored_text() const {
  json::Array stored_policies;
  json::Array stored_tags;
  for (const Policy& policy : policies) stored_policies.emplace_back(access::stored_text(policy));
  for (const auto& [field, some] : tags) stored_tags.emplace_back(json::Array{field, json::to_array(some)});
  return json::serialize(json::Object{{"policies", stored_policies},
                                      {"tags", stored_tags},
                                      {"names", column_names_to_json(names)},
                                      {"dropped", json::Array(dropped.begin(), dropped.end())}});
}

Protection Protection::in(std::string_view text) {
  const json::Value fields = json::parse_stored(text).value();
  Protection protection{.names = column_names_in(fields.at("names"))};
  for (const std::string& policy : json::strings_in(fields.at("policies")))
    protection.policies.push_back(policy_in(policy));
  for (const json::Value& column : fields.at("tags").as_array())
    protection.tags[column.at(0).to_number<std::int32_t>()] = json::strings_in(column.at(1));
  for (const json::Value& field : fields.at("dropped").as_array())
    protection.dropped.insert(field.to_number<std::int32_t>());
  return protection;
}

Policy for_column(const Policy& of_tag, std::int32_t field_id) {
  Policy policy = with_fields(of_tag, [&](std::int32_t) { return field_id; });
  policy.id = PolicyId::random();
  policy.name.clear();
  policy.tag.clear();
  return policy;
}

bool has_same_effect(const Policy& a, const Policy& b) {
  return to_json(a.filter) == to_json(b.filter) && a.masks == b.masks && a.missing_columns == b.missing_columns &&
         std::ranges::is_permutation(a.except_roles, b.except_roles) && a.carried == b.carried;
}

}  // namespace carbon::access
