#pragma once

#include "base/clock.h"
#include "http/router.h"
#include "storage/builtin_store.h"

namespace carbon::api::s3 {

/// Serves the store at `/lakehouse`, as a path-style S3 bucket that takes only the keys which the store minted.
/// `store` and `clock` must outlive the router's server.
void add_routes(http::Router& router, storage::BuiltinStore& store, const Clock& clock);

}  // namespace carbon::api::s3
