#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace carbon {

/// Locks that exist only while they are held, and that are granted in the order of asking.
class NamedLocks {
 public:
  /// Waits for all of `names`, in their order, so two holders never wait for each other.
  class Hold {
   public:
    Hold(NamedLocks& locks, std::set<std::string> names);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    NamedLocks& locks_;
    std::set<std::string> names_;
    std::condition_variable turn_;
  };

 private:
  std::mutex mutex_;
  std::map<std::string, std::deque<Hold*>> queues_;  ///< the first in each holds the lock
};

}  // namespace carbon
