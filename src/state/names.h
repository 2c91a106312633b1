#pragma once

#include <string>
#include <string_view>

#include "base/limits.h"
#include "base/message.h"
#include "state/model.h"

namespace carbon::catalog {

struct TableName {
  Path space;
  std::string leaf;

  /// Joined by dots and unquoted, as Iceberg's errors have it.
  std::string text() const;
  json::Object to_json() const;
  Result<void> validate() const;
  static json::About about() { return {.name = "TableName", .renamed = {{"leaf", "name"}}}; }
  auto operator<=>(const TableName&) const = default;
};

/// The namespace whose tables Carbon serves to its engines itself, as it does those of a connection.
inline constexpr std::string_view system_namespace = "information_schema";
/// For a new namespace at the top, or a new connection.
Result<void> check_unreserved(std::string_view name);

std::string path_text(const Path& path);
/// "Table" or "View".
std::string_view title(Kind kind);

/// For a name that is about to be stored. `what` is as in "table".
Result<void> check_name(std::string_view what, std::string_view name, const Limits& limits);
/// For those who hold rights. Also refuses these characters, and a space at either end, which would make a look-alike.
Result<void> check_name(std::string_view what, std::string_view name, const Limits& limits, std::string_view reserved);
Result<void> check_path(const Path& path, const Limits& limits);

/// How a missing table or view is refused, and so also a hidden one.
Failure no_such(Kind kind, std::string_view name);
/// How a create is refused when `holder` has the name.
Failure name_taken(Kind kind, const TableName& name, const Table& holder);

}  // namespace carbon::catalog
