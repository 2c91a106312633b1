#pragma once

#include <arrow/type_fwd.h>

#include "base/result.h"

/// Each fails with unprocessable, naming the column, for a value at any depth that a client would take for another.
namespace carbon::engine {

/// Text must be UTF-8. Spark's strings can hold any bytes.
Result<void> check_text(const arrow::RecordBatch& batch);
/// Values must mean to Arrow what they mean to append_text(): no infinite date, no time of 24:00, and no more digits
/// than a decimal's type has.
Result<void> check_ranges(const arrow::RecordBatch& batch);

}  // namespace carbon::engine
