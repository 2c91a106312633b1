#pragma once

#include <span>
#include <string>

#include "storage/object_store.h"

namespace carbon::storage {

/// The inline policy that confines an STS key to `prefixes` of a bucket, each ending in `/`. `role_arn` tells which of
/// AWS's partitions it is for. Fails with bad_request if there is no prefix, or if it would be too long for STS.
Result<std::string> session_policy(std::string_view bucket, std::span<const std::string> prefixes, Access access,
                                   std::string_view role_arn);

}  // namespace carbon::storage
