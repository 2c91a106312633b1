#include "engine/results/column_types.h"

#include <arrow/type.h>

#include "base/codec.h"
#include "base/text.h"
#include "sql/protocol.h"

namespace carbon::engine {
namespace {

using arrow::Type;

struct TypeWords {
  std::string name;
  std::string text = name;
};

Result<TypeWords> words_for(const arrow::DataType& type);

Result<TypeWords> nested(const std::string& name, const arrow::FieldVector& fields, bool named) {
  std::vector<std::string> parts;
  for (const auto& field : fields) {
    CARBON_ASSIGN(const TypeWords inner, words_for(*field->type()));
    parts.push_back(named ? concat(field->name(), ": ", inner.text) : inner.text);
  }
  return TypeWords{name, concat(name, "<", join(parts, ", "), ">")};
}

Result<TypeWords> words_for(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::NA: return TypeWords{"NULL", "VOID"};
    case Type::BOOL: return TypeWords{"BOOLEAN"};
    case Type::INT8: return TypeWords{"BYTE", "TINYINT"};
    case Type::UINT8:
    case Type::INT16: return TypeWords{"SHORT", "SMALLINT"};
    case Type::UINT16:
    case Type::INT32: return TypeWords{"INT"};
    case Type::UINT32:
    case Type::INT64: return TypeWords{"LONG", "BIGINT"};
    case Type::UINT64: return TypeWords{"DECIMAL", "DECIMAL(20,0)"};
    case Type::FLOAT: return TypeWords{"FLOAT"};
    case Type::DOUBLE: return TypeWords{"DOUBLE"};
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return TypeWords{"DECIMAL", fmt::format("DECIMAL({},{})", decimal.precision(), decimal.scale())};
    }
    case Type::STRING: return TypeWords{"STRING"};
    case Type::BINARY: return TypeWords{"BINARY"};
    case Type::DATE32: return TypeWords{"DATE"};
    case Type::TIME64: return TypeWords{"TIME"};
    case Type::TIMESTAMP:
      return TypeWords{static_cast<const arrow::TimestampType&>(type).timezone().empty() ? "TIMESTAMP_NTZ"
                                                                                         : "TIMESTAMP"};
    case Type::DURATION:
    case Type::INTERVAL_MONTHS:
    case Type::INTERVAL_MONTH_DAY_NANO: return TypeWords{"INTERVAL"};
    case Type::DICTIONARY: return words_for(*static_cast<const arrow::DictionaryType&>(type).value_type());
    case Type::LIST:
    case Type::FIXED_SIZE_LIST: return nested("ARRAY", type.fields(), false);
    case Type::MAP: return nested("MAP", type.field(0)->type()->fields(), false);
    case Type::STRUCT: return nested("STRUCT", type.fields(), true);
    default: return unprocessable("has the type {}, which a result cannot hold; cast it to text", type.ToString());
  }
}

}  // namespace

Result<json::Array> describe_columns(const arrow::Schema& schema) {
  json::Array columns;
  for (const auto& field : schema.fields()) {
    const Result<TypeWords> type = words_for(*field->type());
    if (!type) return unprocessable("The column {} {}", field->name(), type.error().message);
    columns.push_back(json::write(sql::ResultColumn{field->name(), columns.size(), type->name, type->text}));
  }
  return columns;
}

}  // namespace carbon::engine
