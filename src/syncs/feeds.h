#pragma once

#include "syncs/net_changes.h"
#include "syncs/origin_tables.h"

namespace carbon::syncs {

/// A table's net changes as rows that the engine reads in the table's place, and the statements that apply them.
struct Delta {
  connections::Substitute::Feed feed;
  std::vector<std::string> statements;  ///< none if nothing has changed
};

/// `source` and `target` are the tables in SQL. The origin is asked to spell the values that a scan would not give as
/// the stream does. Fails with cannot_follow for one that its column's type here cannot hold.
Result<Delta> delta_of(connections::Origin& origin, const catalog::Path& coordinate, const OriginTable& table,
                       NetChanges::Taken net, const std::string& source, const std::string& target);

}  // namespace carbon::syncs
