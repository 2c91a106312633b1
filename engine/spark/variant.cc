#include "engine/spark/variant.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "engine/results/arrow_result.h"
#include "engine/results/variant_json.h"

namespace carbon::engine::spark {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;

bool is_variant(const arrow::DataType& type) {
  if (type.id() != arrow::Type::STRUCT || type.num_fields() != 2) return false;
  const auto& marks = type.field(1)->metadata();
  return marks && marks->Contains("variant") && type.field(0)->type()->id() == arrow::Type::BINARY &&
         type.field(1)->type()->id() == arrow::Type::BINARY;
}

Result<DataPtr> json_of(const arrow::StructArray& variants) {
  const auto& values = static_cast<const arrow::BinaryArray&>(*variants.field(0));
  const auto& metadata = static_cast<const arrow::BinaryArray&>(*variants.field(1));
  arrow::StringBuilder texts;
  for (std::int64_t row = 0; row < variants.length(); ++row) {
    if (variants.IsNull(row) || values.IsNull(row)) {
      CARBON_TRY(from_arrow(texts.AppendNull()));
      continue;
    }
    CARBON_ASSIGN(const std::string text, variant_json(metadata.GetView(row), values.GetView(row)));
    CARBON_TRY(from_arrow(texts.Append(text)));
  }
  CARBON_ASSIGN(const auto array, from_arrow(texts.Finish()));
  return array->data();
}

Result<DataPtr> without_variants(const DataPtr& data) {
  if (is_variant(*data->type)) return json_of(arrow::StructArray(data));
  if (data->child_data.empty()) return data;
  DataPtr copy = data->Copy();
  arrow::FieldVector fields = data->type->fields();
  for (const auto& [child, field] : std::views::zip(copy->child_data, fields)) {
    CARBON_ASSIGN(child, without_variants(child));
    field = field->WithType(child->type);
  }
  if (data->type->id() == arrow::Type::STRUCT) copy->type = arrow::struct_(fields);
  if (data->type->id() == arrow::Type::LIST) copy->type = arrow::list(fields.front());
  if (data->type->id() == arrow::Type::MAP) copy->type = std::make_shared<arrow::MapType>(fields.front());
  return copy;
}

}  // namespace

Result<std::shared_ptr<arrow::RecordBatch>> with_variants_as_json(const arrow::RecordBatch& batch) {
  arrow::ArrayDataVector columns = batch.column_data();
  arrow::FieldVector fields = batch.schema()->fields();
  for (const auto& [column, field] : std::views::zip(columns, fields)) {
    CARBON_ASSIGN(column, without_variants(column));
    field = field->WithType(column->type);
  }
  return arrow::RecordBatch::Make(arrow::schema(fields, batch.schema()->metadata()), batch.num_rows(), columns);
}

}  // namespace carbon::engine::spark
