#include "engine/duckdb/write/parquet_file.h"
// After it:
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/function/copy_function.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/parser/parsed_data/copy_info.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>

#include <deque>

#include "engine/duckdb/text.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {

using iceberg::Field;

duckdb::child_list_t<duckdb::Value> ids_of(std::span<const Field> fields) {
  duckdb::child_list_t<duckdb::Value> ids;
  for (const Field& field : fields) {
    duckdb::child_list_t<duckdb::Value> own = ids_of(field.type.fields);
    own.emplace_back("__duckdb_field_id", duckdb::Value::INTEGER(field.id));
    ids.emplace_back(field.name, duckdb::Value::STRUCT(std::move(own)));
  }
  return ids;
}

duckdb::unique_ptr<duckdb::FunctionData> bind_copy(duckdb::ClientContext& context, const duckdb::CopyFunction& copy,
                                                   const iceberg::WriteSettings& settings,
                                                   std::span<const Field> fields) {
  duckdb::CopyInfo info;
  info.options["field_ids"] = {duckdb::Value::STRUCT(ids_of(fields))};
  info.options["compression"] = {duckdb::Value(settings.codec)};
  info.options["geoparquet_version"] = {duckdb::Value("V2")};
  if (settings.zstd_level) info.options["compression_level"] = {duckdb::Value::INTEGER(*settings.zstd_level)};
  duckdb::vector<duckdb::Identifier> names;
  duckdb::vector<duckdb::LogicalType> types;
  std::deque<duckdb::BaseStatistics> known;
  duckdb::vector<duckdb::optional_ptr<duckdb::BaseStatistics>> statistics;
  for (const Field& field : fields) {
    names.emplace_back(field.name);
    types.push_back(duckdb_type(field.type));
    // That is how it is told to store a column as required.
    statistics.emplace_back(field.required ? &known.emplace_back(duckdb::BaseStatistics::CreateEmpty(types.back()))
                                           : nullptr);
  }
  duckdb::CopyFunctionBindInput input(info);
  auto bound = copy.copy_to_bind(context, input, names, types);
  duckdb::CopyToPropagateStatsInput required{context, *bound, statistics};
  copy.copy_to_propagate_statistics(required);
  return bound;
}

class DuckDbFile final : public ParquetFile {
 public:
  DuckDbFile(duckdb::ClientContext& context, const duckdb::CopyFunction& copy, duckdb::FunctionData& bound,
             std::span<const Field> fields, const std::string& path)
      : context_(context),
        copy_(copy),
        bound_(bound),
        fields_(fields),
        state_(copy.copy_to_initialize_global(context, bound, path)) {
    copy_.copy_to_get_written_statistics(context_, bound_, *state_, written_);
  }

  std::move_only_function<void()> encode(RowGroup rows) override {
    return [this, batch = copy_.prepare_batch(context_, bound_, *state_, std::move(rows))] {
      copy_.flush_batch(context_, bound_, *state_, *batch);
    };
  }

  std::int64_t size_bytes() override { return static_cast<std::int64_t>(copy_.file_size_bytes(*state_)); }

  std::int64_t finish(iceberg::FileMetrics& metrics) override {
    copy_.copy_to_finalize(context_, bound_, *state_);
    add_sizes(fields_, "", metrics);
    return static_cast<std::int64_t>(written_.file_size_bytes);
  }

 private:
  void add_sizes(std::span<const Field> fields, const std::string& prefix, iceberg::FileMetrics& metrics) const {
    for (const Field& field : fields) {
      const std::string name = prefix + quoted_name(field.name);
      add_sizes(field.type.fields, name + '.', metrics);
      const auto column = written_.column_statistics.find(name);
      if (column == written_.column_statistics.end() || !metrics.contains(field.id)) continue;
      if (const auto size = column->second.find("column_size_bytes"); size != column->second.end())
        metrics[field.id].size_bytes = size->second.GetValue<std::int64_t>();
    }
  }

  duckdb::ClientContext& context_;
  const duckdb::CopyFunction& copy_;
  duckdb::FunctionData& bound_;
  const std::span<const Field> fields_;
  duckdb::CopyFunctionFileStatistics written_;
  const duckdb::unique_ptr<duckdb::GlobalFunctionData> state_;
};

}  // namespace

OpenParquet duckdb_parquet(duckdb::ClientContext& context, const Write& write, std::span<const Field> fields) {
  const auto system = duckdb::CatalogTransaction::GetSystemTransaction(*context.db);
  auto& functions = duckdb::Catalog::GetSystemCatalog(context).GetSchema(system, duckdb::Identifier::DefaultSchema());
  const duckdb::CopyFunction& copy = functions.GetEntry(system, duckdb::CatalogType::COPY_FUNCTION_ENTRY, "parquet")
                                         ->Cast<duckdb::CopyFunctionCatalogEntry>()
                                         .function;
  const std::shared_ptr<duckdb::FunctionData> bound(bind_copy(context, copy, write.settings, fields).release());
  return [&context, &copy, &write, fields, bound](const std::string& path) {
    write.target->files.add(path, {write.target->table.files});
    return std::make_unique<DuckDbFile>(context, copy, *bound, fields, path);
  };
}

}  // namespace carbon::engine::duck
