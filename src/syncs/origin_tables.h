#pragma once

#include "auth/view.h"
#include "connections/postgres_origin.h"
#include "syncs/sync.h"

namespace carbon::syncs {

/// A table as its origin has it now.
struct OriginTable {
  connections::Shape shape;
  std::vector<std::string> key;  ///< without one, the stream names a row by all its values
  Marks marks;
  bool is_partitioned = false;
  std::set<std::uint32_t> relations;  ///< its own id and its partitions'
  std::set<std::string> prefilled;    ///< columns that were added with a value for the rows before them

  /// Without a target and a cursor.
  Followed followed() const;
};

/// The way to the sync's origin, for a caller who may read each of these tables whole.
Result<connections::Origin::Login> login_of(const catalog::View& view, const Sync& sync,
                                            std::span<const std::string> tables);

/// The names of the tables that its definition means now.
Result<std::vector<std::string>> list_tables(connections::Origin& origin, const Sync& sync);

enum class Published : bool { not_yet, yes };

/// Fails with cannot_follow if the table is gone, or if the sync's mode cannot keep a copy of it equal.
Result<OriginTable> inspect(connections::Origin& origin, const Sync& sync, const std::string& name,
                            Published published);

/// Fails with cannot_follow unless the connection's server and user allow a stream of changes.
Result<void> check_streams(connections::PostgresSession& origin);

enum class Drift : std::uint8_t {
  none,
  added_columns,  ///< which are null in the rows that were there
  needs_copy,     ///< its rows may have changed without a word
};

/// Fails with cannot_follow for any change of its columns or its key but an added column.
Result<Drift> drift_of(const Sync& sync, const Followed& before, const OriginTable& now);

}  // namespace carbon::syncs
