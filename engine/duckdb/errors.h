#pragma once

#include <optional>

#include "base/result.h"

namespace carbon::engine::duck {

struct PlacedError {
  Error error;
  bool was_raised = false;              ///< by Carbon, inside DuckDB
  std::optional<std::size_t> position;  ///< in the text that DuckDB was given
};

/// If the message is DuckDB's JSON, gives it in words and with the kind that it names. Any other is left as it is.
PlacedError read_error(const Error& error);

/// With a position in the text that is being translated, which read_error() gives back.
Failure placed(const Failure& failure, std::size_t position);

}  // namespace carbon::engine::duck
