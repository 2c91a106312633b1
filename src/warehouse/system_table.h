#pragma once

#include <functional>

#include "auth/context.h"
#include "auth/view.h"
#include "connections/wire.h"

namespace carbon::warehouse {

/// A table of `information_schema`, whose rows Carbon makes for each caller.
struct SystemTable {
  struct Column {
    std::string_view name;
    connections::Type type = connections::Type::string;
  };

  /// Each has a value for each column. A timestamp is in milliseconds.
  using Rows = std::vector<json::Array>;
  /// Gives some more rows, perhaps none, and nothing at the end.
  using Batches = std::function<Result<std::optional<Rows>>()>;

  /// What a scan's filter says of single columns. It only saves work: the engine filters again.
  class Hints {
   public:
    explicit Hints(const json::Value& filter);

    bool admits(std::string_view column, std::string_view value) const;
    std::optional<std::string> only_value(std::string_view column) const;
    /// A number that every wanted value of the column is above.
    std::int64_t above(std::string_view column) const;

   private:
    json::Array tests_;
  };

  std::string_view name;
  std::vector<Column> columns;
  /// The context outlives the batches.
  std::function<Result<Batches>(const catalog::Context&, const Hints&)> open;
  std::string_view action = "information-schema.read";  ///< in the audit
  std::optional<access::Privilege> needed;              ///< on the tenant
};

/// Empty text as null.
inline json::Value cell(std::string_view text) { return json::unless_empty(text); }

/// For rows that follow from a list which is in memory.
template <class Item>
SystemTable::Batches batches_of(std::vector<Item> items,
                                std::function<Result<void>(const Item&, SystemTable::Rows&)> add_rows) {
  return [all = std::move(items), add = std::move(add_rows),
          done = 0UZ]() mutable -> Result<std::optional<SystemTable::Rows>> {
    if (done == all.size()) return std::nullopt;
    SystemTable::Rows rows;
    while (done < all.size() && rows.size() < 500) CARBON_TRY(add(all[done++], rows));
    return rows;
  };
}

std::vector<SystemTable> catalog_tables();
std::vector<SystemTable> audit_tables();
std::vector<SystemTable> pipeline_tables();

}  // namespace carbon::warehouse
