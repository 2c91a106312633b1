#include "policies/statement.h"

#include <algorithm>

#include "base/text.h"
#include "sql/predicates.h"

namespace carbon::policies {
namespace {

class StatementWriter {
 public:
  StatementWriter(const access::Restriction& restriction, const iceberg::Schema& schema,
                  const iceberg::SchemaIndex& index, const sql::Dialect& dialect)
      : restriction_(restriction), schema_(schema), index_(index), sql_(dialect) {}

  Result<sql::Query> write() && {
    CARBON_ASSIGN(const std::vector<std::string> values, values_of(schema_.fields));
    CARBON_ASSIGN(const std::string filter,
                  condition_sql(restriction_.filter, std::bind_front(&StatementWriter::leaf_sql, this)));
    return std::move(sql_).finish(fmt::format("INSERT INTO {0}.{1} SELECT {2} FROM {0}.{3} AS t WHERE {4}",
                                              build_namespace, target_name, join(values, ", "), source_name, filter));
  }

 private:
  Result<std::string> path_of(std::int32_t field_id) const {
    CARBON_ASSIGN(const std::string path, sql_.path_of(schema_, *index_.find(field_id)));
    return "t." + path;
  }

  bool has_mask(const iceberg::Field& field) const {
    return restriction_.masks.contains(field.id) ||
           std::ranges::any_of(field.type.fields, [&](const iceberg::Field& inner) { return has_mask(inner); });
  }

  Result<std::vector<std::string>> values_of(const std::vector<iceberg::Field>& fields) const {
    std::vector<std::string> values;
    for (const iceberg::Field& field : fields) {
      CARBON_ASSIGN(std::string value, path_of(field.id));
      if (const auto own = restriction_.masks.find(field.id); own != restriction_.masks.end()) {
        value = masked_sql(sql_.dialect(), value, field.type, own->second.mask);
      } else if (has_mask(field)) {
        CARBON_ASSIGN(const std::vector<std::string> inner, values_of(field.type.fields));
        value =
            fmt::format("CASE WHEN {} IS NOT NULL THEN {} END", value, struct_sql(sql_.dialect(), field.type, inner));
      }
      values.push_back(std::move(value));
    }
    return values;
  }

  Result<std::string> leaf_sql(const access::Condition& leaf, bool negated) {
    const iceberg::Field& field = *index_.find(leaf.field_id)->field;
    CARBON_ASSIGN(std::string column, path_of(field.id));
    return test_sql(sql_, {field.name, std::move(column), field.type}, leaf, negated);
  }

  const access::Restriction& restriction_;
  const iceberg::Schema& schema_;
  const iceberg::SchemaIndex& index_;
  sql::Composer sql_;
};

}  // namespace

Result<sql::Query> build_statement(const access::Restriction& restriction, const iceberg::Schema& schema,
                                   const sql::Dialect& dialect) {
  CARBON_ASSIGN(const iceberg::SchemaIndex index, iceberg::SchemaIndex::of(schema));
  return StatementWriter(restriction, schema, index, dialect).write();
}

}  // namespace carbon::policies
