#pragma once

#include "cli/client.h"

/// Commands whose flags are just the fields of a request.
namespace carbon::cli {

struct Field {
  enum class Type : std::uint8_t { text, number, boolean, list };

  std::string key;  ///< its flag has dashes
  std::string help;
  Type type = Type::text;
  std::string other_flag;  ///< where the flag is not named for the key
};

std::vector<Parameter> flags_of(std::span<const Field> fields);
/// Those that were given.
Result<json::Object> fields_in(const Arguments& arguments, std::span<const Field> fields);

/// Named things that operators keep under one path.
struct Collection {
  std::string noun;
  std::string help;
  std::string path;
  std::string key;                  ///< of the listing
  std::vector<Field> fixed_fields;  ///< set on creation only
  std::vector<Field> fields;
  std::vector<Column> columns;
  /// For what cannot be a plain flag, as a secret cannot.
  std::vector<Parameter> more_flags;
  std::function<Result<void>(const Arguments&, json::Object& body)> add_more;
};

/// With `create`, `list`, `show`, `update` and `delete`.
Noun noun_of(const Collection& collection);

}  // namespace carbon::cli
