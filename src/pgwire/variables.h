#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "base/result.h"

namespace carbon::pgwire {

/// A connection's settings, as SET and SHOW know them. Names are taken in any letter case.
class Variables {
 public:
  explicit Variables(const std::string& user);

  /// Refuses what Carbon would not hold to. A setting for PostgreSQL's planner or its log is kept, and does nothing.
  Result<void> set(std::string_view name, std::string value);
  /// Its name as PostgreSQL spells it, and its value; null if there is none.
  const std::pair<const std::string, std::string>* find(std::string_view name) const;
  const std::map<std::string, std::string>& all() const { return values_; }
  /// Whether a client is told of each new value.
  static bool is_reported(std::string_view name);

  const std::string& operator[](const std::string& name) const { return values_.at(name); }
  bool is_on(const std::string& name) const { return values_.at(name) == "on"; }
  /// The levels of the first schema in `search_path` that could be the tenant's.
  std::vector<std::string> schema() const;
  /// Null for UTC.
  const std::chrono::time_zone* zone() const { return zone_; }
  /// Zero for none.
  std::chrono::milliseconds statement_timeout() const;

 private:
  std::map<std::string, std::string> values_;
  const std::chrono::time_zone* zone_ = nullptr;
};

}  // namespace carbon::pgwire
