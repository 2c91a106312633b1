#include "sql/restricted.h"

#include "base/text.h"
#include "sql/masks.h"
#include "sql/predicates.h"

namespace carbon::sql {

Result<std::string> RestrictedSql::column(std::int32_t field_id) const {
  CARBON_ASSIGN(const std::string path, composer_.path_of(schema_, *index_.find(field_id)));
  return concat(alias_, ".", path);
}

Result<std::string> RestrictedSql::filter(const access::Condition& condition, const LookupSql& lookup_sql) const {
  return condition_sql(condition, [&](const access::Condition& leaf, bool negated) -> Result<std::string> {
    const iceberg::Field& field = *index_.find(leaf.field_id)->field;
    CARBON_ASSIGN(std::string tested, column(field.id));
    if (leaf.lookup) return lookup_sql(leaf, tested);
    return test_sql(composer_, {field.name, std::move(tested), field.type}, leaf, negated);
  });
}

Result<std::string> RestrictedSql::masked(const iceberg::Field& field, const access::Restriction& restriction,
                                          std::string_view hash_key) const {
  CARBON_ASSIGN(std::string value, column(field.id));
  if (const auto own = restriction.masks.find(field.id); own != restriction.masks.end())
    return masked_sql(composer_, value, field.type, own->second.mask, hash_key);
  if (!restriction.masks_within(field)) return value;
  std::vector<std::string> inner;
  for (const iceberg::Field& each : field.type.fields) {
    CARBON_ASSIGN(inner.emplace_back(), masked(each, restriction, hash_key));
  }
  return fmt::format("CASE WHEN {} IS NOT NULL THEN {} END", value, struct_sql(composer_.dialect(), field.type, inner));
}

}  // namespace carbon::sql
