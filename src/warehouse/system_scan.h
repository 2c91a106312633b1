#pragma once

#include "auth/context.h"
#include "connections/origin.h"
#include "connections/scans.h"

namespace carbon::warehouse {

/// `information_schema` as engines meet it: like a connection, in the terms of connections/wire.h. A coordinate is that
/// name and a table's, in any letter case.
bool is_system(const catalog::Path& coordinate);

std::vector<std::string> system_table_names();
/// Fails as the table's own route would.
Result<connections::Shape> load_system_table(const catalog::Context& context, const catalog::Path& coordinate);

/// Gives the next frames, and nothing after the last. It may block.
using Frames = std::function<std::optional<std::string>()>;
Result<Frames> scan_system_table(const catalog::Context& context, const connections::ScanRequest& request);

}  // namespace carbon::warehouse
