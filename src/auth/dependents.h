#pragma once

#include "state/state.h"

namespace carbon::catalog {

class Change;

/// What is kept in step with tables by a later capability, and has to be asked or told by the earlier ones.
class Dependents {
 public:
  virtual ~Dependents() = default;

  /// The table's snapshots from which something has yet to catch up.
  virtual std::vector<std::int64_t> waiting_at(const State& state, const Table& table) const = 0;
  /// After a change anywhere to a policy, to a column's tags, or to what policies go by of a reader.
  virtual void follow_protection(Change& change) const = 0;
  /// After a check that a refresh applies has been added to the table, or removed. A failure refuses that.
  enum class Gate : bool { removed, added };
  virtual Result<void> follow_gate(Change& change, const Table& table, std::string_view check, Gate gate) const = 0;
};

}  // namespace carbon::catalog
