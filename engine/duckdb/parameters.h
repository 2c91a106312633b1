#pragma once

#include "engine/duckdb/text.h"
#include "sql/protocol.h"

namespace carbon::engine::duck {

struct Numbered {
  std::vector<std::optional<std::string>> values;  ///< of `$1` and so on, as text
  std::vector<std::string> names;                  ///< of the same
  std::optional<Text::Marker> unbound;             ///< the first that has no parameter
};

/// Edits each marker into a numbered parameter, with a cast to its type.
Result<Numbered> number_parameters(Text& text, std::vector<sql::Parameter> parameters);

}  // namespace carbon::engine::duck
