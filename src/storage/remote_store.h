#pragma once

#include <chrono>

#include "base/clock.h"
#include "storage/profile.h"

namespace carbon::storage {

/// A profile's bucket. Keys to S3 come from STS, and keys to R2 are minted here. `clock` must outlive the store.
StorePtr open_remote_store(Profile profile, const std::string& secret, std::chrono::seconds timeout,
                           const Clock& clock);

}  // namespace carbon::storage
