#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/serializer/serializer.hpp>

#include "base/json.h"

namespace carbon::engine::duck {

/// A node of DuckDB's parse with all below it, by DuckDB's own account of its members. Wide numbers and bytes are null.
json::Value tree_of(const std::function<void(duckdb::Serializer&)>& serialize);

template <class Node>
json::Value serialized(const Node& node) {
  return tree_of([&](duckdb::Serializer& out) { node.Serialize(out); });
}

}  // namespace carbon::engine::duck
