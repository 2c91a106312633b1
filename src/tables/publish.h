#pragma once

#include "tables/next_version.h"

namespace carbon::catalog {

/// Works out the next version of some tables from the tenant as it is. It may run several times.
using Prepare = std::function<Result<std::vector<NextVersion>>(const View&)>;

enum class Precedence : std::uint8_t {
  in_turn,
  /// Holds nobody up, and lets those who came meanwhile go first. Only after many lost swaps does it take a turn.
  gives_way,
};

/// The one way in which metadata changes: prepare, write the files under fresh names, then in one change decide again,
/// swap the pointers, replace the copies, and record. All versions land or none. If a table has moved meanwhile, it
/// starts again. `names` are the tables that `prepare` will touch. The results have no keys. Where an upstream has the
/// pointers, the Authority does the swap.
Result<std::vector<Loaded>> publish(const Context& context, std::span<const TableName> names, const Prepare& prepare,
                                    Precedence precedence = Precedence::in_turn);

Result<Loaded> publish_one(const Context& context, const TableName& name,
                           const std::function<Result<NextVersion>(const View&)>& prepare,
                           Precedence precedence = Precedence::in_turn);

/// The table id in the outcome that publishing stored under an idempotency key.
std::string_view published_id(const json::Object& outcome);

}  // namespace carbon::catalog
