#pragma once

#include <arrow/type_fwd.h>

#include "base/result.h"

namespace carbon::engine::spark {

/// The batch with JSON text for each `VARIANT`, at any depth. Spark sends one as a struct of its two binaries, in
/// Parquet's variant encoding. Fails with unprocessable if they are damaged.
Result<std::shared_ptr<arrow::RecordBatch>> with_variants_as_json(const arrow::RecordBatch& batch);

}  // namespace carbon::engine::spark
