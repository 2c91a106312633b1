#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/ids.h"

namespace carbon::sql {

/// Requests that wait for a statement, each for a time. Safe to share between threads. It must be empty when it ends.
class Waiters {
 public:
  using Resume = std::function<void()>;  ///< must not block

  /// Calls `resume` once: on wake(), or at `until`.
  void add(OperationId statement, Instant until, Resume resume);
  void wake(OperationId statement);
  void wake_all();

 private:
  struct Waiter {
    OperationId statement;
    Resume resume;
  };

  void wake_if(const std::function<bool(OperationId)>& is_over);
  void keep_time(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::multimap<Instant, Waiter> waiters_;
  Instant next_look_ = Instant::max();
  std::jthread timer_;  ///< started by the first waiter
};

}  // namespace carbon::sql
