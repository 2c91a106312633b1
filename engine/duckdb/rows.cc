#include "engine/duckdb/rows.h"

#include "engine/duckdb/query_rows.h"
// After it:
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector/array_vector.hpp>
#include <duckdb/common/vector/list_vector.hpp>
#include <duckdb/common/vector/struct_vector.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "base/text.h"
#include "engine/results/arrow_result.h"
#include "engine/results/postgres_encoder.h"
#include "engine/results/value_text.h"

namespace carbon::engine::duck {
namespace {

using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Vector;

/// Arrow has no type for these, and DuckDB would hand over its own bytes, a part of the value, or nothing. In
/// `pg_catalog`, types such as `regclass` are numbers that are shown as names.
bool is_always_text(const LogicalType& type) {
  constexpr std::array ids{LogicalTypeId::BIGNUM, LogicalTypeId::BIT,      LogicalTypeId::TIME_TZ,
                           LogicalTypeId::TYPE,   LogicalTypeId::UHUGEINT, LogicalTypeId::VARIANT};
  return std::ranges::contains(ids, type.id()) || type.GetAlias().starts_with("reg");
}

/// DuckDB writes some decimals as `.5`, and NaN and the infinities without quotes. JSON has neither form.
std::string strict_json(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    std::size_t end = 1;
    if (text.front() == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    } else {
      end = std::max(end, text.find_first_of("\"[]{}:,"));
    }
    std::string token(text.substr(0, end));
    text.remove_prefix(token.size());
    if (token.starts_with('.') || token.starts_with("-.")) token.insert(token.find('.'), "0");
    out += token == "NaN" || token == "Infinity" || token == "-Infinity" ? concat("\"", token, "\"") : token;
  }
  return out;
}

/// Brings vectors into types whose Arrow form is exact.
class Converter {
 public:
  /// Arrow counts an interval's time in nanoseconds, and so holds a thousandth of DuckDB's range.
  enum class Intervals : bool { as_arrow, as_text };

  Converter(duckdb::ClientContext& context, Intervals intervals) : context_(context), intervals_(intervals) {}

  LogicalType type_for(const LogicalType& type) const {
    if (is_always_text(type)) return LogicalType::VARCHAR;
    switch (type.id()) {
      case LogicalTypeId::INTERVAL: return intervals_ == Intervals::as_text ? LogicalType::VARCHAR : type;
      case LogicalTypeId::LIST: return LogicalType::LIST(type_for(duckdb::ListType::GetChildType(type)));
      case LogicalTypeId::MAP: return LogicalType::MAP(type_for(duckdb::ListType::GetChildType(type)));
      case LogicalTypeId::ARRAY:
        return LogicalType::ARRAY(type_for(duckdb::ArrayType::GetChildType(type)), duckdb::ArrayType::GetSize(type));
      case LogicalTypeId::TUPLE: {
        duckdb::child_list_t<LogicalType> fields;
        for (const auto& field : duckdb::StructType::GetChildTypes(type))
          fields.emplace_back(std::to_string(fields.size() + 1), type_for(field.second));
        return LogicalType::STRUCT(std::move(fields));
      }
      case LogicalTypeId::STRUCT: {
        duckdb::child_list_t<LogicalType> fields = duckdb::StructType::GetChildTypes(type);
        for (auto& field : fields) field.second = type_for(field.second);
        return LogicalType::STRUCT(std::move(fields));
      }
      default: return type;
    }
  }

  /// `target` is of type_for() the source's type, and has room for `count` values.
  void convert(Vector& source, Vector& target, idx_t count) const {
    const auto is_special = [](const LogicalType& type) {
      return is_always_text(type) || type.id() == LogicalTypeId::INTERVAL || type.id() == LogicalTypeId::TUPLE;
    };
    if (!duckdb::TypeVisitor::Contains(source.GetType(), is_special)) return target.Reference(source);
    source.Flatten();
    switch (source.GetType().id()) {
      case LogicalTypeId::INTERVAL: return convert_intervals(source, target, count);
      case LogicalTypeId::VARIANT: {
        Vector as_json(LogicalType::JSON(), count);
        duckdb::VectorOperations::Cast(context_, source, as_json, count);
        duckdb::UnaryExecutor::Execute<duckdb::string_t, duckdb::string_t>(as_json, target, count, [&](auto each) {
          return duckdb::StringVector::AddString(target, strict_json({each.GetData(), each.GetSize()}));
        });
        target.Flatten();
        break;
      }
      case LogicalTypeId::LIST:
      case LogicalTypeId::MAP: {
        const idx_t items = duckdb::ListVector::GetListSize(source);
        duckdb::ListVector::Reserve(target, items);
        convert(duckdb::ListVector::GetChildMutable(source), duckdb::ListVector::GetChildMutable(target), items);
        duckdb::ListVector::SetListSize(target, items);
        std::copy_n(duckdb::FlatVector::GetData<duckdb::list_entry_t>(source), count,
                    duckdb::FlatVector::GetDataMutable<duckdb::list_entry_t>(target));
        break;
      }
      case LogicalTypeId::ARRAY:
        convert(duckdb::ArrayVector::GetChildMutable(source), duckdb::ArrayVector::GetChildMutable(target),
                count * duckdb::ArrayType::GetSize(source.GetType()));
        break;
      case LogicalTypeId::TUPLE:
      case LogicalTypeId::STRUCT:
        for (const auto& [from, to] :
             std::views::zip(duckdb::StructVector::GetEntries(source), duckdb::StructVector::GetEntries(target)))
          convert(from, to, count);
        break;
      default: return duckdb::VectorOperations::Cast(context_, source, target, count);
    }
    duckdb::FlatVector::SetSize(target, count);
    duckdb::FlatVector::SetValidity(target, duckdb::FlatVector::Validity(source));
  }

 private:
  void convert_intervals(Vector& source, Vector& target, idx_t count) const {
    using duckdb::interval_t;
    if (intervals_ == Intervals::as_text) {
      return duckdb::UnaryExecutor::Execute<interval_t, duckdb::string_t>(source, target, count, [&](interval_t each) {
        std::string text;
        append_interval(text, each.months, each.days, each.micros, duckdb::Interval::MICROS_PER_SEC);
        return duckdb::StringVector::AddString(target, text);
      });
    }
    duckdb::UnaryExecutor::Execute<interval_t, interval_t>(source, target, count, [](interval_t each) {
      constexpr std::int64_t most = INT64_MAX / duckdb::Interval::NANOS_PER_MICRO;
      if (each.micros >= -most && each.micros <= most) return each;
      throw duckdb::ConversionException(
          "Arrow cannot hold an interval with more than 292 years in its hours; cast it to text, or ask for JSON or "
          "CSV");
    });
  }

  duckdb::ClientContext& context_;
  const Intervals intervals_;
};

duckdb::vector<LogicalType> types_for(const Shape& rows, const Converter& converter) {
  duckdb::vector<LogicalType> types;
  for (const LogicalType& type : rows.types) types.push_back(converter.type_for(type));
  return types;
}

Result<std::shared_ptr<arrow::Schema>> schema_for(Shape& rows, const Converter& converter) {
  ArrowSchema schema{};
  duckdb::ArrowConverter::ToArrowSchema(&schema, types_for(rows, converter), rows.names, rows.properties);
  return from_arrow(arrow::ImportSchema(&schema));
}

/// Of a value or a list's items, if PostgreSQL has a type for it that Arrow's does not tell.
sql::Pg postgres_type_of(const LogicalType& type, bool has_oids) {
  if (type.id() == LogicalTypeId::LIST) return postgres_type_of(duckdb::ListType::GetChildType(type), has_oids);
  if (type.IsJSONType() || type.id() == LogicalTypeId::VARIANT) return sql::Pg::json;
  if (has_oids && type.id() == LogicalTypeId::UINTEGER && !is_always_text(type)) return sql::Pg::oid;
  return type.id() == LogicalTypeId::UUID ? sql::Pg::uuid : sql::Pg::unspecified;
}

Result<std::shared_ptr<arrow::Schema>> described(Shape& rows, const ResultWriter& results) {
  CARBON_ASSIGN(auto schema,
                schema_for(rows, Converter(*rows.properties.client_context, Converter::Intervals::as_arrow)));
  if (!results.is_for_postgres()) return schema;
  arrow::FieldVector fields = schema->fields();
  for (auto [field, type] : std::views::zip(fields, rows.types))
    field = with_postgres_type(*field, postgres_type_of(type, rows.has_oids));
  return arrow::schema(std::move(fields));
}

Result<void> convert_rows(Rows& rows, bool has_columns, ResultWriter& results) {
  duckdb::ClientContext& context = *rows.properties.client_context;
  const Converter converter(context,
                            results.is_typed() ? Converter::Intervals::as_arrow : Converter::Intervals::as_text);
  CARBON_ASSIGN(const auto columns, described(rows, results));
  if (has_columns) CARBON_TRY(results.begin(columns));
  CARBON_ASSIGN(const auto schema, schema_for(rows, converter));
  const duckdb::vector<LogicalType> types = types_for(rows, converter);
  while (!results.is_truncated()) {
    CARBON_ASSIGN(const auto chunk, rows.next());
    if (!chunk) break;
    duckdb::DataChunk converted;
    converted.InitializeEmpty(types);
    for (const auto& [source, column] : std::views::zip(chunk->data, converted.data)) {
      Vector target(column.GetType(), chunk->size());
      converter.convert(source, target, chunk->size());
      column.Reference(target);
    }
    converted.SetChildCardinality(chunk->size());
    ArrowArray array{};
    duckdb::ArrowConverter::ToArrowArray(converted, &array, rows.properties, {});
    CARBON_ASSIGN(const auto batch, from_arrow(arrow::ImportRecordBatch(&array, schema)));
    CARBON_TRY(results.add(*batch));
  }
  return {};
}

}  // namespace

Result<void> copy_rows(Rows& rows, bool has_columns, ResultWriter& results) {
  try {
    return convert_rows(rows, has_columns, results);
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
}

Result<void> copy_description(Description& description, std::span<const std::string> parameter_names,
                              ResultWriter& results) {
  for (std::string& number : description.parameters.names)
    number = parameter_names[static_cast<std::size_t>(parse_integer(number).value() - 1)];
  CARBON_ASSIGN(const auto parameters, described(description.parameters, results));
  results.set_parameters(*parameters);
  CARBON_ASSIGN(const auto columns, described(description.columns, results));
  return results.begin(columns);
}

}  // namespace carbon::engine::duck
