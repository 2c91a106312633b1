#pragma once

#include <deque>
#include <vector>

#include "base/ids.h"
#include "sql/options.h"
#include "sql/shares.h"

namespace carbon::sql {

/// Decides which of this process's statements runs next. Tenants take turns, within a tenant its principals do, and
/// within a service the people that it acts for. None starts beyond its sender's share of the tenant's slots. One
/// thread at a time may use it.
class Queue {
 public:
  struct Entry {
    TenantId tenant;
    Sender sender;
    OperationId id;
  };

  explicit Queue(const Options& options) : options_(options) {}

  void add(const Entry& entry);
  /// Does nothing for one that has started.
  void withdraw(const Entry& entry);
  /// Takes out the statement whose turn it is, if one may start now. It holds a slot until finish().
  std::optional<OperationId> start_next();
  void finish(const Entry& entry);

 private:
  /// One sender's waiting statements, oldest first. Never empty.
  struct Line {
    TenantId tenant;
    Sender sender;
    std::deque<OperationId> waiting;
  };

  std::vector<Line>::iterator line_of(const Entry& entry);
  bool may_start(const Line& line) const;
  void move_to_back(const Entry& served);

  const Options& options_;
  std::vector<Line> lines_;  ///< in the order of their turns
  std::map<TenantId, Holdings> running_;
  std::size_t running_count_ = 0;
};

}  // namespace carbon::sql
