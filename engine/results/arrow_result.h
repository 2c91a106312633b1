#pragma once

#include <arrow/result.h>

#include "base/result.h"

namespace carbon::engine {

inline Result<void> from_arrow(const arrow::Status& status) {
  if (status.ok()) return {};
  return unprocessable("{}", status.message());
}

template <class T>
Result<T> from_arrow(arrow::Result<T> result) {
  CARBON_TRY(from_arrow(result.status()));
  return std::move(result).ValueUnsafe();
}

}  // namespace carbon::engine
