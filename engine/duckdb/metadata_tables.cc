#include "engine/duckdb/metadata_tables.h"

#include "engine/duckdb/statement.h"
// After it:
#include <duckdb/function/table_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "base/text.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {
namespace metadata {

using duckdb::LogicalType;
using duckdb::Value;
using Table = std::vector<std::vector<Value>>;
using Texts = duckdb::InsertionOrderPreservingMap<std::string>;

Value time_of(std::int64_t ms) {
  return Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(std::clamp<std::int64_t>(ms, 0, INT64_MAX / 2000) * 1000));
}
Value number(std::optional<std::int64_t> known) { return known ? Value::BIGINT(*known) : Value(); }

/// All of a summary that says nothing of rows.
constexpr std::array stamp_keys{"carbon.principal", "carbon.acting-for", "carbon.operation-id"};

Table snapshots(const lake::Table& table) {
  Table rows;
  for (const iceberg::Snapshot& snapshot : table.metadata->snapshots) {
    Texts summary;
    Value operation;
    for (const auto& [key, value] : snapshot.summary.fields()) {
      if (key == "operation") {
        operation = value;
      } else if (!table.screening || std::ranges::contains(stamp_keys, key)) {
        summary[key] = value;
      }
    }
    rows.push_back({time_of(snapshot.timestamp_ms), number(snapshot.id), number(snapshot.parent_id), operation,
                    table.screening ? Value() : Value(snapshot.manifest_list), Value::MAP(summary)});
  }
  return rows;
}

Table history(const lake::Table& table) {
  std::map<std::int64_t, std::optional<std::int64_t>> parents;
  for (const iceberg::Snapshot& snapshot : table.metadata->snapshots) parents[snapshot.id] = snapshot.parent_id;
  std::set<std::int64_t> ancestors;
  for (auto id = table.metadata->current_snapshot_id(); id && ancestors.insert(*id).second;) id = parents[*id];
  Table rows;
  for (const iceberg::SnapshotLogEntry& entry : table.metadata->snapshot_log) {
    rows.push_back({time_of(entry.timestamp_ms), number(entry.snapshot_id), number(parents[entry.snapshot_id]),
                    Value::BOOLEAN(ancestors.contains(entry.snapshot_id))});
  }
  return rows;
}

Table refs(const lake::Table& table) {
  Table rows;
  for (const auto& [name, ref] : table.metadata->refs) {
    rows.push_back({name, to_upper(ref.type_name()), number(ref.snapshot_id), number(ref.max_ref_age_ms),
                    number(ref.min_snapshots_to_keep), number(ref.max_snapshot_age_ms)});
  }
  return rows;
}

Table manifests(const lake::Table& table) {
  const iceberg::ListPtr list = or_raise(table.files->manifests().list_of(table.head().snapshot));
  Table rows;
  for (const iceberg::ListedManifest& listed : list->manifests) {
    auto& row = rows.emplace_back(std::vector{number(listed.holds_deletes ? 1 : 0), Value(listed.path),
                                              number(listed.size_bytes), number(listed.spec_id),
                                              number(listed.added_snapshot_id)});
    for (const bool of_deletes : {false, true}) {
      for (const iceberg::EntryStatus status :
           {iceberg::EntryStatus::added, iceberg::EntryStatus::existing, iceberg::EntryStatus::deleted})
        row.push_back(of_deletes != listed.holds_deletes ? number(0)
                                                         : number(listed.counts.transform([&](const auto& counts) {
                                                             return counts.files[std::to_underlying(status)];
                                                           })));
    }
  }
  return rows;
}

/// With its spec's id, and its partition's values as text, by their fields' names.
void each_file(const lake::Table& table,
               const std::function<void(const iceberg::ContentFile&, std::int32_t, Value)>& visit) {
  const iceberg::Scan scan = scan_of(*table.metadata, table.head().snapshot);
  iceberg::Manifests manifests = table.files->manifests();
  const iceberg::ListPtr list = or_raise(manifests.list_of(table.head().snapshot));
  const std::vector pointers(std::from_range,
                             std::views::transform(list->manifests, [](const auto& each) { return &each; }));
  or_raise(manifests.each(
      pointers, [&](const iceberg::ListedManifest& listed, const iceberg::Manifest& manifest) -> Result<void> {
        CARBON_ASSIGN(const iceberg::Layout* layout, scan.layout(listed.spec_id.value_or(manifest.spec_id)));
        for (const iceberg::ContentFile& file : manifest.files) {
          CARBON_ASSIGN(const std::vector<iceberg::Value> values, layout->partition_of(file));
          duckdb::vector<Value> names;
          duckdb::vector<Value> texts;
          for (const auto& [field, slot, value] : std::views::zip(layout->spec->fields, layout->slots, values)) {
            names.emplace_back(field.name);
            texts.push_back(value.is_null() ? Value(LogicalType::VARCHAR)
                                            : Value(duckdb_value(slot.type, value).ToString()));
          }
          visit(file, layout->spec->id, Value::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR, names, texts));
        }
        return {};
      }));
}

template <bool of_data, bool of_deletes>
Table files(const lake::Table& table) {
  Table rows;
  each_file(table, [&](const iceberg::ContentFile& file, std::int32_t spec_id, Value partition) {
    if (!(file.content == iceberg::Content::data ? of_data : of_deletes)) return;
    rows.push_back({number(std::to_underlying(file.content)), std::string(file.path()),
                    to_upper(file.part(iceberg::ContentFile::Part::format)), number(spec_id), std::move(partition),
                    number(file.record_count), number(file.size_bytes), number(file.sort_order_id)});
  });
  return rows;
}

Table partitions(const lake::Table& table) {
  std::map<std::pair<std::int32_t, std::string>, std::pair<Value, std::array<std::int64_t, 7>>> sums;
  each_file(table, [&](const iceberg::ContentFile& file, std::int32_t spec_id, const Value& partition) {
    auto& [values, counts] = sums[{spec_id, partition.ToString()}];
    values = partition;
    const std::size_t first = file.content == iceberg::Content::data ? 0 : 1 + (2UZ * std::to_underlying(file.content));
    counts[first] += file.record_count;
    ++counts[first + 1];
    if (first == 0) counts[2] += file.size_bytes;
  });
  Table rows;
  for (const auto& [key, partition] : sums) {
    rows.push_back({partition.first, number(key.first)});
    for (const std::int64_t count : partition.second) rows.back().push_back(number(count));
  }
  return rows;
}

struct Kind {
  std::string_view name;
  /// Each with a letter for its type before it: `t`imestamp, `b`igint, `i`nteger, `v`archar, `m`ap, or `f`lag.
  std::string_view columns;
  Table (*rows)(const lake::Table&);
  bool tells_of_rows = true;
};

constexpr std::string_view file_columns =
    "i:content v:file_path v:file_format i:spec_id m:partition b:record_count b:file_size_in_bytes i:sort_order_id";

constexpr auto kinds = std::to_array<Kind>({
    {"snapshots", "t:committed_at b:snapshot_id b:parent_id v:operation v:manifest_list m:summary", snapshots, false},
    {"history", "t:made_current_at b:snapshot_id b:parent_id f:is_current_ancestor", history, false},
    {"refs", "v:name v:type b:snapshot_id b:max_reference_age_in_ms i:min_snapshots_to_keep b:max_snapshot_age_in_ms",
     refs, false},
    {"manifests",
     "i:content v:path b:length i:partition_spec_id b:added_snapshot_id i:added_data_files_count "
     "i:existing_data_files_count "
     "i:deleted_data_files_count i:added_delete_files_count i:existing_delete_files_count i:deleted_delete_files_count",
     manifests},
    {"files", file_columns, files<true, true>},
    {"data_files", file_columns, files<true, false>},
    {"delete_files", file_columns, files<false, true>},
    {"partitions",
     "m:partition i:spec_id b:record_count i:file_count b:total_data_file_size_in_bytes b:position_delete_record_count "
     "i:position_delete_file_count b:equality_delete_record_count i:equality_delete_file_count",
     partitions},
});

LogicalType type_of(char letter) {
  switch (letter) {
    case 't': return LogicalType::TIMESTAMP_TZ;
    case 'b': return LogicalType::BIGINT;
    case 'i': return LogicalType::INTEGER;
    case 'f': return LogicalType::BOOLEAN;
    case 'm': return LogicalType::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR);
    default: return LogicalType::VARCHAR;
  }
}

struct Bound final : duckdb::TableFunctionData {
  const Kind* kind = nullptr;
  lake::Table table;
};

struct Reading final : duckdb::GlobalTableFunctionState {
  Table rows;
  std::size_t done = 0;
};

duckdb::unique_ptr<duckdb::FunctionData> bind(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types,
                                              duckdb::vector<duckdb::Identifier>& names) {
  auto bound = duckdb::make_uniq<Bound>();
  bound->kind = std::ranges::find(kinds, duckdb::StringValue::Get(input.inputs[0]), &Kind::name);
  const Name name(std::from_range, split(duckdb::StringValue::Get(input.inputs[1]), '\x1F') |
                                       std::views::transform([](std::string_view part) { return std::string(part); }));
  bound->table = std::get<lake::Table>(Statement::of(context).objects.at(name));
  if (bound->kind->tells_of_rows) {
    or_raise(bound->table.check_unrestricted(concat("read the ", bound->kind->name, " of")));
    Statement::of(context).described.insert(bound->table.id);
  }
  for (const std::string_view column : split(bound->kind->columns, ' ')) {
    types.push_back(type_of(column.front()));
    names.emplace_back(std::string(column.substr(2)));
  }
  return bound;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> begin(duckdb::ClientContext&,
                                                           duckdb::TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<Bound>();
  auto reading = duckdb::make_uniq<Reading>();
  reading->rows = bound.kind->rows(bound.table);
  return reading;
}

void fetch(duckdb::ClientContext&, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& reading = input.global_state->Cast<Reading>();
  duckdb::idx_t count = 0;
  for (; count < STANDARD_VECTOR_SIZE && reading.done < reading.rows.size(); ++count) {
    for (const auto& [column, value] : std::views::zip(output.data, reading.rows[reading.done++]))
      column.Append(value.DefaultCastAs(column.GetType()));
  }
  output.SetChildCardinality(count);
}

}  // namespace metadata
}  // namespace

bool is_metadata_table(std::string_view name) {
  return std::ranges::contains(metadata::kinds, name, &metadata::Kind::name);
}

void add_metadata_function(Connection& connection) {
  const duckdb::TableFunction function(duckdb::Identifier(metadata_function),
                                       {duckdb::LogicalType::VARCHAR, duckdb::LogicalType::VARCHAR}, metadata::fetch,
                                       metadata::bind, metadata::begin);
  duckdb::ExtensionLoader(connection.database(), "carbon").RegisterFunction(function);
}

}  // namespace carbon::engine::duck
