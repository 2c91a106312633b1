#pragma once

#include "engine/results/encoder.h"

namespace carbon::engine {

/// Fails with bad_request for columns that Parquet cannot hold.
Result<std::unique_ptr<Encoder>> make_parquet_encoder(const arrow::Schema& schema);

}  // namespace carbon::engine
