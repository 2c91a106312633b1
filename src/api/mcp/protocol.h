#pragma once

#include "api/route_group.h"

namespace carbon::api::mcp {

/// Answers one JSON-RPC message.
Answer answer_message(Call& call);

}  // namespace carbon::api::mcp
