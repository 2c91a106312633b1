#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "iceberg/table_commit.h"
#include "iceberg/table_creation.h"
#include "iceberg/table_metadata_json.h"
#include "support.h"

namespace carbon::iceberg {

using testing::must;
using testing::parsed;

inline constexpr std::int64_t start_ms = 1'800'000'000'000;
inline constexpr const char* some_uuid = "0b6f5a52-7c1e-4d0a-9a53-2f1c3e4d5a6b";
inline constexpr const char* other_uuid = "11111111-2222-4333-8444-555555555555";

/// Tests write JSON with single quotes, which need no escapes.
json::Value json_of(std::string text);

template <class T>
::testing::AssertionResult refused(const Result<T>& result, std::string_view text) {
  return testing::fails(result, ErrorKind::bad_request, text);
}

template <class T>
::testing::AssertionResult conflicts(const Result<T>& result, std::string_view text) {
  return testing::fails(result, ErrorKind::commit_failed, text);
}

template <class T>
std::vector<std::int64_t> ids_of(const std::vector<T>& items) {
  std::vector<std::int64_t> ids;
  ids.reserve(items.size());
  for (const T& item : items) ids.push_back(item.id);
  return ids;
}

// These give JSON text. `more` is further members, starting with a comma. A type is a name or a JSON object.
std::string column(std::int64_t id, std::string_view name, std::string_view type, std::string_view more = "");
std::string required_column(std::int64_t id, std::string_view name, std::string_view type);
std::string struct_of(const std::vector<std::string>& columns, std::string_view more = "");
std::string partition(int source_id, std::string_view transform, std::string_view name, std::string_view more = "");
std::string sort_by(int source_id, std::string_view transform);
std::string add_schema(const std::vector<std::string>& columns);
std::string add_spec(std::string_view fields);
std::string add_order(std::string_view fields);
std::string add_snapshot(std::int64_t id, std::int64_t sequence_number, std::string_view more = "",
                         std::int64_t time_ms = start_ms);
std::string set_ref(std::string_view name, std::int64_t id, std::string_view type = "branch",
                    std::string_view more = "");
std::string set_property(std::string_view key, std::string_view value);
/// An update with one member, whose value is JSON text.
std::string update(std::string_view action, std::string_view key, std::string_view value);

/// 1 id long, 2 name string and 3 at timestamptz.
std::vector<std::string> usual_columns();

/// `more` goes into the request.
Result<TableMetadata> create(std::string_view schema, std::string_view more = "");
/// An empty table with the usual columns, created at `start_ms`.
TableMetadata new_table(int format_version = 2);

Result<std::vector<TableUpdate>> parse_updates(const std::vector<std::string>& updates);
Result<std::optional<TableMetadata>> try_commit(const TableMetadata& base, const std::vector<std::string>& updates,
                                                std::int64_t now_ms = start_ms);
/// The commit must succeed and change something.
TableMetadata commit(const TableMetadata& base, const std::vector<std::string>& updates,
                     std::int64_t now_ms = start_ms);
bool changes_nothing(const TableMetadata& base, const std::vector<std::string>& updates);

}  // namespace carbon::iceberg
