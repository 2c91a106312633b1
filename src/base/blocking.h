#pragma once

namespace carbon {

/// Whether a call may wait. On an I/O thread it may not, and fails with would_block instead.
enum class Blocking : bool { never, allowed };

}  // namespace carbon
