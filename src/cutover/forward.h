#pragma once

#include "cutover/session.h"

namespace carbon::cutover {

/// See catalog::Authority::forward().
Result<std::optional<std::vector<catalog::Loaded>>> forward(const Session& session,
                                                            std::span<const catalog::NextVersion> versions);

}  // namespace carbon::cutover
