#include "sql/type_names.h"

#include "base/text.h"
#include "sql/dialect.h"

namespace carbon::sql {

std::string type_name(const iceberg::Type& type) {
  using enum iceberg::TypeKind;
  switch (type.kind) {
    case int32: return "INTEGER";
    case int64: return "BIGINT";
    case decimal: return fmt::format("DECIMAL({},{})", type.precision, type.scale);
    case timestamptz: return "TIMESTAMP WITH TIME ZONE";
    case string: return "VARCHAR";
    case fixed:
    case binary: return "BLOB";
    case list: return type_name(type.fields[0].type) + "[]";
    case map: return concat("MAP(", type_name(type.fields[0].type), ", ", type_name(type.fields[1].type), ")");
    case structure: {
      std::vector<std::string> fields;
      fields.reserve(type.fields.size());
      for (const iceberg::Field& field : type.fields)
        fields.push_back(concat(duckdb_dialect.quoted(field.name), " ", type_name(field.type)));
      return concat("STRUCT(", join(fields, ", "), ")");
    }
    default: return to_upper(name_of(type));
  }
}

}  // namespace carbon::sql
