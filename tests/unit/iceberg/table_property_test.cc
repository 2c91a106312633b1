#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "iceberg/fixtures.h"

namespace carbon::iceberg {
namespace {

int pick(int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)); }

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[pick(static_cast<int>(choices.size()))];
}

/// Mostly one that exists.
template <class T>
std::int64_t some_id(const std::vector<T>& items) {
  if (items.empty() || pick(8) == 0) return pick(6) - 1;
  return items[static_cast<std::size_t>(pick(static_cast<int>(items.size())))].id;
}

std::string random_schema() {
  std::vector<std::string> columns{required_column(1, "id", "long")};
  if (pick(4) > 0) columns.push_back(column(2, "name", one_of({"string", "string", "double"})));
  if (pick(4) > 0) columns.push_back(column(3, "at", "timestamptz"));
  if (pick(2) > 0) columns.push_back(column(3 + pick(6), one_of({"x", "p0"}), one_of({"int", "date", "variant"})));
  return add_schema(columns);
}

std::string random_transform() { return one_of({"identity", "identity", "bucket[4]", "day", "void"}); }

std::string random_snapshot(const TableMetadata& table, std::int64_t id, std::int64_t now_ms) {
  std::string more;
  if (pick(4) > 0) more += fmt::format(",'parent-snapshot-id':{}", some_id(table.snapshots));
  if (table.format_version == 3) {
    more += fmt::format(",'first-row-id':{},'added-rows':{}", table.next_row_id + one_of({0, 0, 0, 5, -1}), pick(9));
  }
  const std::int64_t sequence_number =
      table.format_version == 1 ? 0 : table.last_sequence_number + one_of({1, 1, 2, 0});
  return add_snapshot(id, sequence_number, more, now_ms + one_of({0, 0, -5, 60'000, -59'000, -900'000, 900'000}));
}

/// One or two updates that belong together, as a client with a stale or careless view might send them.
std::vector<std::string> random_change(const TableMetadata& table, std::int64_t now_ms) {
  const auto with_id = [](const char* action, const char* key, std::int64_t id) {
    return update(action, key, std::to_string(id));
  };
  const auto with_ids = [](const char* action, const char* key, std::int64_t id) {
    return update(action, key, fmt::format("[{}]", id));
  };
  const std::int64_t new_id = pick(60);
  const std::int64_t old_id = some_id(table.snapshots);
  switch (pick(20)) {
    case 0: return {random_schema(), with_id("set-current-schema", "schema-id", -1)};
    case 1: return {with_id("set-current-schema", "schema-id", some_id(table.schemas))};
    case 2: return {with_ids("remove-schemas", "schema-ids", some_id(table.schemas))};
    case 3:
      return {add_spec(partition(1 + pick(3), random_transform(), fmt::format("p{}", pick(3)))),
              with_id("set-default-spec", "spec-id", -1)};
    case 4: return {with_id("set-default-spec", "spec-id", some_id(table.specs))};
    case 5: return {with_ids("remove-partition-specs", "spec-ids", some_id(table.specs))};
    case 6:
      return {add_order(sort_by(1 + pick(3), random_transform())),
              with_id("set-default-sort-order", "sort-order-id", -1)};
    case 7: return {with_id("set-default-sort-order", "sort-order-id", some_id(table.sort_orders))};
    case 8: return {with_id("upgrade-format-version", "format-version", table.format_version + pick(2))};
    case 9: return {set_property("write.metadata.previous-versions-max", std::to_string(pick(4)))};
    case 10: return {with_ids("remove-snapshots", "snapshot-ids", old_id)};
    case 11: return {set_ref(one_of({"main", "main", "dev"}), old_id)};
    case 12: return {set_ref(one_of({"v1", "v1", "main"}), old_id, "tag")};
    case 13: return {update("remove-snapshot-ref", "ref-name", one_of({"'main'", "'dev'"}))};
    case 14:
      return {
          update("set-partition-statistics", "partition-statistics",
                 fmt::format("{{'snapshot-id':{},'statistics-path':'p','file-size-in-bytes':{}}}", old_id, pick(3)))};
    default: return {random_snapshot(table, new_id, now_ms), set_ref(one_of({"main", "main", "main", "dev"}), new_id)};
  }
}

template <class T>
std::set<std::int64_t> checked_ids(const std::vector<T>& items) {
  const std::vector<std::int64_t> ids = ids_of(items);
  std::set<std::int64_t> distinct(ids.begin(), ids.end());
  RC_ASSERT(distinct.size() == ids.size());
  return distinct;
}

template <class Entry>
void check_times(const std::vector<Entry>& log, std::int64_t last_updated_ms) {
  for (std::size_t i = 0; i < log.size(); ++i) {
    const std::int64_t next_ms = i + 1 < log.size() ? log[i + 1].timestamp_ms : last_updated_ms;
    RC_ASSERT(next_ms >= log[i].timestamp_ms - 60'000);
  }
}

void check_layout(const TableMetadata& table) {
  RC_ASSERT(checked_ids(table.schemas).contains(table.current_schema_id));
  RC_ASSERT(checked_ids(table.specs).contains(table.default_spec_id));
  RC_ASSERT(checked_ids(table.sort_orders).contains(table.default_sort_order_id));
  for (const Schema& schema : table.schemas) {
    RC_ASSERT(*checked_ids(schema.fields).rbegin() <= table.last_column_id);
    for (const Field& field : schema.fields) {
      RC_ASSERT(field.type.kind != TypeKind::variant || table.format_version == 3);
    }
  }
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) RC_ASSERT(field.id >= 1000 && field.id <= table.last_partition_id);
  }
  const std::set<std::int64_t> columns = checked_ids(table.current_schema().fields);
  for (const PartitionField& field : table.default_spec().fields) {
    RC_ASSERT(columns.contains(field.source_id) || field.transform.kind == TransformKind::always_null);
  }
  for (const SortField& field : table.default_sort_order().fields) RC_ASSERT(columns.contains(field.source_id));
}

void check_snapshots(const TableMetadata& table) {
  const std::set<std::int64_t> ids = checked_ids(table.snapshots);
  for (const auto& [name, ref] : table.refs) {
    RC_ASSERT(ids.contains(ref.snapshot_id) && (name != "main" || !ref.is_tag));
  }
  for (const SnapshotLogEntry& entry : table.snapshot_log) RC_ASSERT(ids.contains(entry.snapshot_id));
  if (const Snapshot* current = table.current_snapshot()) {
    RC_ASSERT(!table.snapshot_log.empty() && table.snapshot_log.back().snapshot_id == current->id);
  }
  std::int64_t next_row_id = 0;
  for (const Snapshot& snapshot : table.snapshots) {
    RC_ASSERT(snapshot.sequence_number <= table.last_sequence_number);
    if (!snapshot.first_row_id) continue;
    RC_ASSERT(*snapshot.first_row_id >= next_row_id);
    next_row_id = *snapshot.first_row_id + *snapshot.added_rows;
  }
  RC_ASSERT(next_row_id <= table.next_row_id);
  check_times(table.snapshot_log, table.last_updated_ms);
  check_times(table.metadata_log, table.last_updated_ms);
}

void check_succession(const TableMetadata& base, const TableMetadata& next) {
  RC_ASSERT(next.uuid == base.uuid);
  RC_ASSERT(next.format_version >= base.format_version);
  RC_ASSERT(next.last_updated_ms >= base.last_updated_ms);
  RC_ASSERT(next.last_sequence_number >= base.last_sequence_number);
  RC_ASSERT(next.last_column_id >= base.last_column_id);
  RC_ASSERT(next.last_partition_id >= base.last_partition_id);
  RC_ASSERT(next.next_row_id >= base.next_row_id);
  RC_ASSERT(next.metadata_log.back().timestamp_ms == base.last_updated_ms);
}

void check_open_to_a_right_clock(const TableMetadata& table, std::int64_t now_ms) {
  const std::string rows =
      table.format_version == 3 ? fmt::format(",'first-row-id':{},'added-rows':1", table.next_row_id) : "";
  const std::int64_t sequence_number = table.format_version == 1 ? 0 : table.last_sequence_number + 1;
  RC_ASSERT(commit(table, {add_snapshot(1000, sequence_number, rows, now_ms), set_ref("main", 1000)}, now_ms)
                .current_snapshot_id() == 1000);
}

TEST(RandomCommits, AreRefusedOrLeaveASoundTable) {
  int accepted = 0;
  int refusals = 0;
  const auto property = [&] {
    TableMetadata table = new_table(1 + pick(3));
    std::int64_t now_ms = start_ms;
    for (int step = 0; step < 30; ++step) {
      now_ms += one_of({0, 10, 10, 200'000, -100'000});
      std::vector<std::string> updates;
      for (int changes = 1 + pick(3); changes > 0; --changes) updates.append_range(random_change(table, now_ms));
      const auto next = try_commit(table, updates, now_ms);
      if (!next) {
        RC_ASSERT(failed_with(next, ErrorKind::bad_request) || failed_with(next, ErrorKind::commit_failed));
        ++refusals;
      } else if (*next) {
        check_succession(table, **next);
        table = **next;
        check_layout(table);
        check_snapshots(table);
        check_open_to_a_right_clock(table, now_ms);
        const bool survives = must(parse_table_metadata(parsed(serialize(table)))) == table;
        RC_ASSERT(survives);
        ++accepted;
      }
    }
  };
  rc::detail::TestParams parameters;
  parameters.seed = 20260822;
  parameters.maxSuccess = 100;
  rc::detail::TestListenerAdapter quiet;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters, quiet,
                                                std::unordered_map<std::string, rc::detail::Reproduce>());
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
  EXPECT_GT(accepted, 1000);
  EXPECT_GT(refusals, 500);
}

}  // namespace
}  // namespace carbon::iceberg
