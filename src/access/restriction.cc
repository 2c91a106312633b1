#include "access/restriction.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/crypto.h"
#include "base/encoding.h"

namespace carbon::access {
namespace {

Result<void> add_attribute(std::set<Operand>& values, const std::string& key, bool takes_list, const Reader& reader) {
  const json::Value attributes = json::parse_stored(reader.attributes).value();
  const json::Value* found = attributes.as_object().if_contains(key);
  if (found == nullptr || found->is_null())
    return forbidden("needs the attribute {}, which {} lacks", key, reader.name);
  const json::Array* list = takes_list ? found->if_array() : nullptr;
  for (const json::Value& each : list != nullptr ? std::span(list->data(), list->size()) : std::span(found, 1)) {
    if (each.is_structured() || each.is_null()) {
      return forbidden("needs {} in the attribute {}, and {} has something else there",
                       takes_list ? "a value or a list of values" : "a single value", key, reader.name);
    }
    values.insert(Operand::literal(each));
  }
  return {};
}

Result<Condition> fill_in(Condition leaf, const Reader& reader) {
  if (leaf.test == Test::member_of) return Condition::constant(std::ranges::contains(reader.groups, leaf.column));
  if (leaf.lookup) {
    Lookup filled = *leaf.lookup;
    CARBON_ASSIGN(filled.where, filled.where.map(std::bind_back(fill_in, std::cref(reader))));
    leaf.lookup = std::make_shared<const Lookup>(std::move(filled));
  }
  std::set<Operand> values;
  for (const Operand& operand : leaf.operands) {
    switch (operand.source) {
      case Operand::Source::literal: values.insert(operand); break;
      case Operand::Source::name: values.insert(Operand::literal(json::Value(reader.name))); break;
      case Operand::Source::groups:
        for (const std::string& group : reader.groups) values.insert(Operand::literal(json::Value(group)));
        break;
      case Operand::Source::attribute: CARBON_TRY(add_attribute(values, operand.text, leaf.takes_list(), reader));
    }
  }
  leaf.operands.assign_range(values);
  return leaf;
}

}  // namespace

Result<void> Restriction::add(const Binding& binding, const Reader& reader) {
  const Policy& policy = *binding.policy;
  Result<Condition> filled = policy.filter.map([&](Condition leaf) {
    if (binding.tagged_field != 0) leaf.field_id = binding.tagged_field;
    return fill_in(std::move(leaf), reader);
  });
  if (!filled) return forbidden("The policy {} {}", policy.title(), filled.error().message);
  filter = Condition::join(Test::all, {std::move(filter), *std::move(filled)});
  for (const auto& [field, mask] : policy.masks) {
    Masked& masked = masks.try_emplace(field != 0 ? field : binding.tagged_field, mask).first->second;
    masked = {stricter(masked.mask, mask), masked.lapses && (field == 0 || policy.carried)};
  }
  max_staleness_seconds = std::min(max_staleness_seconds, policy.max_staleness_seconds);
  if (!std::ranges::contains(policies, binding.policy)) policies.push_back(binding.policy);
  return {};
}

bool Restriction::masks_within(const iceberg::Field& field) const {
  return masks.contains(field.id) ||
         std::ranges::any_of(field.type.fields, std::bind_front(&Restriction::masks_within, this));
}

bool Restriction::has_keyed_hash() const {
  return std::ranges::contains(std::views::values(masks), Mask::keyed, &Masked::mask);
}

std::string Restriction::stored_text() const {
  std::map<std::string, Condition> ordered;
  for (const Condition& part : filter.test == Test::all ? std::span(filter.parts) : std::span(&filter, 1))
    ordered.emplace(json::serialize(to_json(part)), part);
  json::Array masked;
  for (const auto& [field, how] : masks) masked.emplace_back(json::Array{field, mask_names[how.mask], how.lapses});
  const Condition all = Condition::join(Test::all, std::views::values(ordered) | std::ranges::to<std::vector>());
  return json::serialize(json::Object{{"filter", to_json(all)}, {"masks", masked}});
}

std::string Restriction::key() const { return to_hex(crypto::sha256(stored_text())); }

Restriction Restriction::in(std::string_view text) {
  const json::Value fields = json::parse_stored(text).value();
  Restriction restriction{parse_condition(fields.at("filter")).value()};
  for (const json::Value& masked : fields.at("masks").as_array()) {
    restriction.masks[masked.at(0).to_number<std::int32_t>()] = {mask_names.parse(masked.at(1).as_string()).value(),
                                                                 masked.at(2).as_bool()};
  }
  return restriction;
}

std::string titles_of(std::span<const PolicyPtr> policies) {
  std::set<std::string> titles;
  for (const PolicyPtr& policy : policies) titles.insert(policy->title());
  return fmt::format("the {} {}", titles.size() == 1 ? "policy" : "policies", fmt::join(titles, ", "));
}

}  // namespace carbon::access
