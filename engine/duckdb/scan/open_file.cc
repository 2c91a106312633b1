#include "engine/duckdb/scan/open_file.h"

#include <duckdb/common/error_data.hpp>

namespace carbon::engine::duck {

duckdb::idx_t OpenFile::Filter(duckdb::row_t start, duckdb::idx_t count, duckdb::SelectionVector& live) {
  const auto first = static_cast<std::uint64_t>(start);
  duckdb::idx_t kept = 0;
  if (only != nullptr) {
    live.Initialize(STANDARD_VECTOR_SIZE);
    only->for_each(first, first + count, [&](std::uint64_t position) { live.set_index(kept++, position - first); });
    return kept;
  }
  duckdb::idx_t next = 0;
  const auto keep_until = [&](duckdb::idx_t end) {
    if (next == 0) live.Initialize(STANDARD_VECTOR_SIZE);
    for (; next < end; ++next) live.set_index(kept++, next);
    ++next;
  };
  deleted.for_each(first, first + count, [&](std::uint64_t position) { keep_until(position - first); });
  if (next == 0) return count;
  keep_until(count);
  return kept;
}

bool OpenFile::keep_live(duckdb::ClientContext& context, duckdb::DataChunk& rows) const {
  const auto by_keys = [&](const ByValue& each) {
    duckdb::SelectionVector live(rows.size());
    const duckdb::idx_t count =
        each.values->select_live(*evaluated(context, each.keys, rows), *task->data.file.sequence_number, live);
    if (count > 0 && count < rows.size()) rows.Slice(live, count);
    return count > 0;
  };
  const auto by_filter = [&](const ExpressionPtr& filter) { return keep_passing(context, *filter, rows); };
  if (!std::ranges::all_of(by_value, by_keys) || !std::ranges::all_of(screen_tests, by_filter)) return false;
  try {
    return std::ranges::all_of(late_filters, by_filter);
  } catch (const duckdb::Exception& failure) {
    const duckdb::ErrorData error(failure);
    auto marked = error.ExtraInfo();
    marked[callers_error_key] = "";
    throw duckdb::Exception(marked, error.Type(), error.RawMessage());
  }
}

}  // namespace carbon::engine::duck
