#pragma once

#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

#include <functional>
#include <ranges>

#include "base/json.h"
#include "database/database.h"

namespace carbon::database {

/// Says once how a struct is stored in a table, and derives the SQL from that. Reading throws if a row is damaged.

/// An enum is stored by its name, and a list or an object as JSON.
template <class T>
Value to_column(const T& field) {
  if constexpr (requires { field.has_value(); }) {
    return field ? to_column(*field) : Value();
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(field)[field];
  } else if constexpr (std::is_convertible_v<T, Value>) {
    return field;
  } else {
    return json::serialize(boost::json::value_from(field));
  }
}

template <class T>
T from_column(const Value& column) {
  if constexpr (requires(T field) { field.has_value(); }) {
    return column.is_null() ? T() : from_column<typename T::value_type>(column);
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(T{}).parse(column.text()).value();
  } else if constexpr (std::integral<T>) {
    return static_cast<T>(column.integer());
  } else if constexpr (std::derived_from<T, Uuid>) {
    return column.id<T>();
  } else if constexpr (std::same_as<T, std::string>) {
    return column.text();
  } else {
    return boost::json::value_to<T>(json::parse_stored(column.text()).value());
  }
}

template <class Item>
struct Column {
  using Get = std::function<Value(const Item&)>;
  using Set = std::function<void(Item&, const Value&)>;

  Column(Literal column, Get getter, Set setter) : name(column.text), get(std::move(getter)), set(std::move(setter)) {}

  template <class Field>
  Column(Literal column, Field Item::* field)
      : Column(
            column, [field](const Item& item) { return to_column(item.*field); },
            [field](Item& item, const Value& value) { item.*field = from_column<Field>(value); }) {}

  template <class Part, class Field>
  Column(Literal column, Part Item::* part, Field Part::* field)
      : Column(
            column, [=](const Item& item) { return to_column(item.*part.*field); },
            [=](Item& item, const Value& value) { item.*part.*field = from_column<Field>(value); }) {}

  std::string_view name;
  Get get;
  Set set;
};

/// The SQL for a table whose primary key is `tenant_id` and then the first `key_size` of the columns.
class TableSql {
 public:
  TableSql(Literal table, std::size_t key_size, const std::vector<std::string_view>& columns);

  /// Selects the tenant's rows, which is `$1`, and goes on with `rest`.
  const char* select(Literal rest = "") const;

  const Literal name;
  const std::string column_list;
  // These take the tenant, and then the key or all columns.
  const char* select_one;
  const char* erase_one;
  const char* upsert;
};

template <class Item>
class Mapping : public TableSql {
 public:
  Mapping(Literal table, std::size_t key_size, std::vector<Column<Item>> columns)
      : TableSql(table, key_size, {std::from_range, std::views::transform(columns, &Column<Item>::name)}),
        columns_(std::move(columns)) {}

  /// Inserts the row, or replaces it.
  Statement store(TenantId tenant, const Item& item) const {
    Statement statement{upsert, {tenant}};
    statement.parameters.reserve(columns_.size() + 1);
    for (const Column<Item>& column : columns_) statement.parameters.push_back(column.get(item));
    return statement;
  }

  Item read(const Row& row) const {
    Item item{};
    for (std::size_t at = 0; at < columns_.size(); ++at) columns_[at].set(item, row.at(at));
    return item;
  }

  Result<std::vector<Item>> read_all(const Result<Rows>& rows) const {
    CARBON_TRY(rows);
    std::vector<Item> items;
    for (const Row& row : *rows) items.push_back(read(row));
    return items;
  }

  /// The first, if there is any.
  Result<std::optional<Item>> read_one(const Result<Rows>& rows) const {
    CARBON_TRY(rows);
    return rows->empty() ? std::nullopt : std::optional(read(rows->front()));
  }

 private:
  std::vector<Column<Item>> columns_;
};

}  // namespace carbon::database
