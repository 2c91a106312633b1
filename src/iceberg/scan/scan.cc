#include "iceberg/scan/scan.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/text.h"
#include "iceberg/ancestry.h"
#include "iceberg/by_id.h"
#include "iceberg/scan/duckdb_quirks.h"
#include "iceberg/scan/projection.h"
#include "iceberg/scan/pruning.h"
#include "iceberg/scan/transform_value.h"

namespace carbon::iceberg {
namespace {

using Names = std::vector<std::string>;
using ChosenId = std::optional<std::int64_t>;

Result<const Snapshot*> find_snapshot(const TableMetadata& table, std::int64_t id) {
  const Snapshot* snapshot = table.find_snapshot(id);
  if (snapshot == nullptr) return bad_request("The table has no snapshot {}; it may have expired", id);
  return snapshot;
}

/// The start itself may have expired.
Result<std::vector<const Snapshot*>> appends_after(const TableMetadata& table, std::int64_t start, std::int64_t end) {
  std::vector<const Snapshot*> appends;
  if (start == end) return appends;
  for (const Snapshot* snapshot : Ancestry(table).of(end)) {
    if (snapshot->summary.find("operation") == "append") appends.push_back(snapshot);
    if (snapshot->parent_id == start) return appends;
  }
  return bad_request("The start-snapshot-id {} is not an ancestor of the end-snapshot-id {}", start, end);
}

/// Gives the snapshot that the scan ends at, or null.
Result<const Snapshot*> choose_snapshots(Scan& scan, const TableMetadata& table, const json::Fields& fields) {
  CARBON_ASSIGN(const ChosenId point, fields.optional<std::int64_t>("snapshot-id"));
  CARBON_ASSIGN(const ChosenId start, fields.optional<std::int64_t>("start-snapshot-id"));
  CARBON_ASSIGN(const ChosenId end, fields.optional<std::int64_t>("end-snapshot-id"));
  if (start.has_value() != end.has_value() || (point && start)) {
    return bad_request("A scan takes snapshot-id, or both start-snapshot-id and end-snapshot-id, or none of them");
  }
  const ChosenId id = end ? end : point;
  CARBON_ASSIGN(const Snapshot* last, id ? find_snapshot(table, *id) : table.current_snapshot());
  scan.is_incremental = start.has_value();
  if (scan.is_incremental) {
    CARBON_ASSIGN(scan.snapshots, appends_after(table, *start, *end));
  } else if (last != nullptr) {
    scan.snapshots = {last};
  }
  return last;
}

/// The schemas that the client may mean, the likelier first. Spark asks for the snapshot's also when it reads the
/// table as it is, with columns that were added or renamed since.
Result<std::vector<SchemaIndex>> choose_schemas(const TableMetadata& table, const Snapshot* snapshot,
                                                const json::Fields& fields) {
  CARBON_ASSIGN(const bool wants_snapshots, fields.value_or("use-snapshot-schema", false));
  std::vector<SchemaIndex> schemas;
  CARBON_ASSIGN(SchemaIndex current, SchemaIndex::of(table.current_schema()));
  schemas.push_back(std::move(current));
  if (snapshot == nullptr || !snapshot->schema_id || snapshot->schema_id == table.current_schema_id) return schemas;
  const Schema* then = find_by_id(table.schemas, *snapshot->schema_id);
  if (then == nullptr) return schemas;
  CARBON_ASSIGN(SchemaIndex index, SchemaIndex::of(*then));
  const bool is_likelier = wants_snapshots && snapshot != table.current_snapshot();
  schemas.insert(is_likelier ? schemas.begin() : schemas.end(), std::move(index));
  return schemas;
}

Result<Filter> bind_filter(const json::Value& filter, std::span<const SchemaIndex> schemas, LetterCase letter_case) {
  Result<Filter> bound = parse_filter(filter, schemas.front(), letter_case);
  if (bound || schemas.size() == 1) return bound;
  return parse_filter(filter, schemas.back(), letter_case).or_else([&](const Error&) { return bound; });
}

/// Leaves out `*`, and the columns that engines add, such as `_file`.
Result<std::vector<std::int32_t>> ids_of(const Names& names, std::string_view list,
                                         std::span<const SchemaIndex> schemas, LetterCase letter_case) {
  std::vector<std::int32_t> ids;
  for (const std::string& name : names) {
    const SchemaIndex::Column* column = find_column(schemas.front(), name, letter_case);
    if (column == nullptr) column = find_column(schemas.back(), name, letter_case);
    if (column != nullptr) {
      ids.push_back(column->field->id);
    } else if (name != "*" && !name.starts_with('_')) {
      return bad_request("{} names {}, which is no column of the table", list, name);
    }
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

/// True for the same rows as the filter, but no reader can skip a row group by it, since they know no transforms.
std::string without_skipping(const std::string& filter, const TableMetadata& table, const SchemaIndex& schema) {
  const Transform one_bucket{TransformKind::bucket, 1};
  for (const SchemaIndex::Column& column : schema.columns()) {
    // Java takes a term on a partition's column for the column itself.
    const auto is_by_it = [&](const PartitionSpec& spec) {
      return std::ranges::contains(spec.fields, column.field->id, &PartitionField::source_id);
    };
    if (column.parent != nullptr || !one_bucket.accepts(column.field->type) ||
        std::ranges::any_of(table.specs, is_by_it)) {
      continue;
    }
    const json::Object term{{"type", "transform"}, {"transform", name_of(one_bucket)}, {"term", column.field->name}};
    const json::Object never{{"type", "eq"}, {"term", term}, {"value", 1}};
    return concat(R"({"type":"or","left":)", filter, R"(,"right":)", json::serialize(never), "}");
  }
  return "true";
}

/// The protocol cannot say that residuals are to be ignored, which Spark needs when it copies files. Its UPDATE, DELETE
/// and MERGE are known by the column `_file`. Its rewrite_data_files looks like any query for all columns.
Result<void> allow_for_copying(Scan& scan, const TableMetadata& table, const SchemaIndex& schema, const Names& selected,
                               bool may_be_rewrite) {
  const auto has_added = [&](std::string_view name) {
    return std::ranges::contains(selected, name) && schema.find(name) == nullptr;
  };
  if (has_added("_file")) {
    scan.reads_whole_files = true;
    scan.filter.json = "true";
    return {};
  }
  if (has_added("_last_updated_sequence_number")) {
    return bad_request(
        "A plan has no sequence numbers; for _last_updated_sequence_number, set the table's property "
        "scan-planning-mode to client");
  }
  if (!may_be_rewrite || scan.filter.json == "true") return {};
  std::set<std::int32_t> whole;
  for (const std::string& name : selected) {
    for (const auto* column = schema.find(name); column != nullptr; column = column->parent)
      whole.insert(column->field->id);
  }
  scan.reads_whole_files = std::ranges::all_of(schema.columns(), [&](const SchemaIndex::Column& column) {
    return column.parent != nullptr || whole.contains(column.field->id);
  });
  if (scan.reads_whole_files) scan.filter.json = without_skipping(scan.filter.json, table, schema);
  return {};
}

void note_columns(Scan& scan, std::span<const Field> fields) {
  for (const Field& field : fields) {
    scan.columns.try_emplace(field.id, &field);
    note_columns(scan, field.type.fields);
  }
}

Layout layout_of(const Scan& scan, const PartitionSpec& spec, const auto& is_read) {
  Layout layout{.spec = &spec, .filter = project(scan.filter.expression, spec)};
  PartitionSpec sure;
  for (const PartitionField& field : spec.fields) {
    const auto source = scan.columns.find(field.source_id);
    if (source == scan.columns.end() || field.transform.kind == TransformKind::unknown) {
      layout.slots.push_back({field.id, {TypeKind::binary}, false});
    } else {
      layout.slots.push_back({field.id, result_type(field.transform, source->second->type), is_read(field.source_id)});
      if (!duckdb_miscomputes(field.transform, source->second->type)) sure.fields.push_back(field);
    }
  }
  layout.sure_filter = project(scan.filter.expression, sure);
  return layout;
}

void lay_out(Scan& scan, const TableMetadata& table, const auto& is_read) {
  note_columns(scan, table.current_schema().fields);
  for (const Schema& schema : std::views::reverse(table.schemas)) note_columns(scan, schema.fields);
  for (const PartitionSpec& spec : table.specs) scan.layouts.emplace(spec.id, layout_of(scan, spec, is_read));
}

}  // namespace

bool Layout::is_partitioned() const {
  return std::ranges::any_of(spec->fields,
                             [](const auto& f) { return f.transform.kind != TransformKind::always_null; });
}

bool Layout::may_hold(const ContentFile& file) const {
  if (partition_may_match(filter, file)) return true;
  // DuckDB files position deletes under the table's newest spec, whatever their data file's is.
  return may_be_from_duckdb(file) && (file.content != Content::data || partition_may_match(sure_filter, file));
}

Result<std::vector<Value>> Layout::partition_of(const ContentFile& file) const {
  std::vector<Value> values;
  for (const Slot& slot : slots) {
    const std::optional<std::string_view> bytes = file.bytes(ContentFile::Part::partition, slot.id);
    std::optional<Value> value = bytes ? decode_value(slot.type, *bytes) : Value();
    if (!value || (bytes && slot.type.kind == TypeKind::string && !is_utf8(*bytes))) {
      return bad_request("the partition of {} has a value that is no {}", file.path(), name_of(slot.type));
    }
    values.push_back(*std::move(value));
  }
  return values;
}

Result<const Layout*> Scan::layout(std::int32_t spec_id) const {
  const auto found = layouts.find(spec_id);
  if (found == layouts.end()) return bad_request("the table has no partition spec {}", spec_id);
  return &found->second;
}

Scan scan_of(const TableMetadata& table, const Snapshot* snapshot, Expression filter, const Schema* schema) {
  Scan scan{.filter = {std::move(filter)}, .reads_whole_files = true};
  if (snapshot != nullptr) scan.snapshots = {snapshot};
  if (schema != nullptr) note_columns(scan, schema->fields);
  lay_out(scan, table, [](std::int32_t) { return true; });
  return scan;
}

Result<Scan> parse_scan(const TableMetadata& table, const json::Value& request, MayRewrite may_rewrite) {
  CARBON_ASSIGN(const json::Fields fields, json::Fields::of(request, "the request"));
  CARBON_ASSIGN(const bool case_sensitive, fields.value_or("case-sensitive", true));
  const LetterCase letter_case{case_sensitive};
  CARBON_ASSIGN(const Names selected, fields.value_or<Names>("select"));
  CARBON_ASSIGN(const Names with_stats, fields.value_or<Names>("stats-fields"));
  CARBON_ASSIGN(const std::int64_t min_rows, fields.value_or<std::int64_t>("min-rows-requested"));
  if (min_rows < 0) return bad_request("min-rows-requested cannot be negative");

  Scan scan;
  CARBON_ASSIGN(const Snapshot* last, choose_snapshots(scan, table, fields));
  CARBON_ASSIGN(const std::vector<SchemaIndex> schemas, choose_schemas(table, last, fields));
  if (const json::Value* filter = fields.find("filter")) {
    CARBON_ASSIGN(scan.filter, bind_filter(*filter, schemas, letter_case));
  }
  CARBON_ASSIGN(const std::vector<std::int32_t> selected_ids, ids_of(selected, "select", schemas, letter_case));
  CARBON_ASSIGN(scan.stats_ids, ids_of(with_stats, "stats-fields", schemas, letter_case));
  CARBON_TRY(
      allow_for_copying(scan, table, schemas.front(), selected, may_rewrite == MayRewrite::yes && !case_sensitive));

  lay_out(scan, table, [&](std::int32_t id) {
    return schemas.front().find(id) != nullptr || std::ranges::binary_search(selected_ids, id);
  });
  return scan;
}

}  // namespace carbon::iceberg
