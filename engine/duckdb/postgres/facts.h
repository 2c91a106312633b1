#pragma once

#include <map>

#include "engine/duckdb/connection.h"

namespace carbon::engine::duck::postgres {

/// What `carbon_fact()` and the casts of `regclass` and its kin look up. It is changed only between queries.
class Facts {
 public:
  using Table = std::map<std::string, std::string, std::less<>>;

  /// Gives the database that function and those types. This must outlive it.
  void add_to(Connection& connection) const;
  void clear() { tables_.clear(); }
  void set(const std::string& kind, Table facts);

  const std::string* find(std::string_view kind, std::string_view key) const;
  /// Of a type such as `regclass`: the number for a name as SQL spells it, and the shortest name for a number.
  std::optional<std::int64_t> number_of(const std::string& type, std::string_view typed) const;
  std::string name_of(std::string_view type, std::uint32_t number) const;

 private:
  std::map<std::string, Table, std::less<>> tables_;
};

}  // namespace carbon::engine::duck::postgres
