#include "base/named_locks.h"

namespace carbon {

NamedLocks::Hold::Hold(NamedLocks& locks, std::set<std::string> names) : locks_(locks), names_(std::move(names)) {
  std::unique_lock lock(locks_.mutex_);
  for (const std::string& name : names_) {
    std::deque<Hold*>& queue = locks_.queues_[name];
    queue.push_back(this);
    turn_.wait(lock, [&] { return queue.front() == this; });
  }
}

NamedLocks::Hold::~Hold() {
  const std::scoped_lock lock(locks_.mutex_);
  for (const std::string& name : names_) {
    std::deque<Hold*>& queue = locks_.queues_[name];
    queue.pop_front();
    if (queue.empty()) {
      locks_.queues_.erase(name);
    } else {
      queue.front()->turn_.notify_one();
    }
  }
}

}  // namespace carbon
