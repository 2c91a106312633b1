#pragma once

#include "engine/duckdb/connection.h"
#include "sql/protocol.h"

namespace carbon::engine::duck {

/// From now on, a write to the session's spill folder fails its statement if the session would then have more there
/// than it leaves free above the disk's reserve. So sessions share the room, and leave some for uploads.
void bound_spill(Connection& connection, const sql::SessionSetup& setup);

}  // namespace carbon::engine::duck
