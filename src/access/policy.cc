#include "access/policy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace carbon::access {

std::set<std::int32_t> Policy::fields() const {
  std::set<std::int32_t> ids(std::from_range, std::views::keys(masks));
  filter.for_each_leaf([&](const Condition& leaf) {
    if (leaf.test != Test::member_of) ids.insert(leaf.field_id);
  });
  return ids;
}

std::set<std::string> Policy::groups() const {
  std::set<std::string> names;
  filter.for_each_leaf([&](const Condition& leaf) {
    if (leaf.test == Test::member_of) names.insert(leaf.column);
    if (leaf.lookup) names.merge(Policy{.filter = leaf.lookup->where}.groups());
  });
  return names;
}

Result<Mask> parse_mask(std::string_view name) {
  std::string spelled = to_lower(trim(name));
  std::ranges::replace(spelled, '_', '-');
  if (const std::optional<Mask> mask = mask_names.parse(spelled)) return *mask;
  if (spelled == "hmac-sha-256") return Mask::keyed;
  if (spelled == "sha-256-query-local")
    return bad_request("A stored projection cannot be salted anew for each query; use keyed-hash");
  return bad_request("A mask is one of {}, not \"{}\"", fmt::join(mask_names.names, ", "), name);
}

Mask stricter(Mask a, Mask b) {
  const auto [low, high] = std::minmax(a, b);
  if (low == high || high >= Mask::fixed_value || high == Mask::year || low == Mask::sha_256) return high;
  return low >= Mask::first_4 && high <= Mask::alphanum ? Mask::alphanum : Mask::fixed_value;
}

std::string stored_text(const Policy& policy) {
  json::Array masks;
  for (const auto& [field, mask] : policy.masks) masks.emplace_back(json::Array{field, mask_names[mask]});
  json::Array roles;
  for (const SubjectId role : policy.except_roles) roles.emplace_back(role.hex());
  json::Object stored{{"id", policy.id.hex()},
                      {"name", policy.name},
                      {"object", policy.object.hex()},
                      {"tag", policy.tag},
                      {"filter", to_json(policy.filter)},
                      {"masks", masks},
                      {"except_roles", roles},
                      {"max_staleness_seconds", policy.max_staleness_seconds},
                      {"edited_seq", policy.edited_seq},
                      {"copy_of", policy.copy_of.hex()},
                      {"inherited_from", policy.inherited_from.hex()},
                      {"missing_columns", column_names_to_json(policy.missing_columns)}};
  if (!policy.foreign_columns.empty()) stored["foreign_columns"] = column_names_to_json(policy.foreign_columns);
  if (!policy.derived_from.is_nil()) stored["derived_from"] = policy.derived_from.hex();
  if (policy.carried) {
    json::Array writers;
    for (const SubjectId writer : policy.carried->writers) writers.emplace_back(writer.hex());
    stored["carried"] = json::Object{{"root", policy.carried->root.hex()}, {"writers", writers}};
  }
  return json::serialize(stored);
}

Policy policy_in(std::string_view text) {
  const json::Value fields = json::parse_stored(text).value();
  Policy policy{.id = PolicyId::parse(fields.at("id").as_string()).value(),
                .name = std::string(fields.at("name").as_string()),
                .object = ObjectId::parse(fields.at("object").as_string()).value(),
                .tag = std::string(fields.at("tag").as_string()),
                .filter = parse_condition(fields.at("filter")).value(),
                .max_staleness_seconds = fields.at("max_staleness_seconds").as_int64()};
  for (const json::Value& mask : fields.at("masks").as_array())
    policy.masks[mask.at(0).to_number<std::int32_t>()] = mask_names.parse(mask.at(1).as_string()).value();
  for (const json::Value& role : fields.at("except_roles").as_array())
    policy.except_roles.push_back(SubjectId::parse(role.as_string()).value());
  if (const json::Value* from = fields.as_object().if_contains("inherited_from")) {
    policy.inherited_from = ObjectId::parse(from->as_string()).value();
    policy.edited_seq = fields.at("edited_seq").as_int64();
    policy.copy_of = PolicyId::parse(fields.at("copy_of").as_string()).value();
    policy.missing_columns = column_names_in(fields.at("missing_columns"));
  }
  if (const json::Value* names = fields.as_object().if_contains("foreign_columns"))
    policy.foreign_columns = column_names_in(*names);
  if (const json::Value* from = fields.as_object().if_contains("derived_from"))
    policy.derived_from = ObjectId::parse(from->as_string()).value();
  if (const json::Value* carried = fields.as_object().if_contains("carried")) {
    policy.carried = {PolicyId::parse(carried->at("root").as_string()).value()};
    for (const json::Value& writer : carried->at("writers").as_array())
      policy.carried->writers.insert(SubjectId::parse(writer.as_string()).value());
  }
  return policy;
}

json::Array column_names_to_json(const std::map<std::int32_t, std::string>& names) {
  json::Array stored;
  for (const auto& [field, name] : names) stored.emplace_back(json::Array{field, name});
  return stored;
}

std::map<std::int32_t, std::string> column_names_in(const json::Value& stored) {
  std::map<std::int32_t, std::string> names;
  for (const json::Value& each : stored.as_array())
    names[each.at(0).to_number<std::int32_t>()] = each.at(1).as_string();
  return names;
}

}  // namespace carbon::access
