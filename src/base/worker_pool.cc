#include "base/worker_pool.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <tuple>
#include <utility>

namespace carbon {
namespace {

std::atomic<int> worker_niceness = WorkerPool::default_niceness;

}  // namespace

void WorkerPool::set_niceness(int niceness) { worker_niceness = niceness; }

bool WorkerPool::submit(const std::string& lane, Task task) {
  const std::scoped_lock lock(mutex_);
  std::deque<Task>& waiting = lanes_[lane].waiting;
  if (stopping_ || waiting.size() >= size_.waiting_per_lane) return false;
  waiting.push_back(std::move(task));
  if (!idle_.empty()) {
    idle_.back()->notify_one();
    idle_.pop_back();
  } else if (threads_.size() < size_.threads) {
    threads_.emplace_back([this] { work(); });
  }
  return true;
}

void WorkerPool::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    for (std::condition_variable* wake : std::exchange(idle_, {})) wake->notify_one();
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
  const std::scoped_lock lock(mutex_);
  lanes_.clear();
}

WorkerPool::Lanes::iterator WorkerPool::next_lane() {
  const auto ready = [&](const auto& lane) {
    return !lane.second.waiting.empty() && lane.second.running < size_.threads_per_lane;
  };
  const auto later = std::find_if(lanes_.upper_bound(last_served_), lanes_.end(), ready);
  return later != lanes_.end() ? later : std::ranges::find_if(lanes_, ready);
}

void WorkerPool::work() {
  if (size_.gives_way) std::ignore = ::nice(worker_niceness);  // on Linux, for this thread alone
  std::condition_variable wake;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto next = next_lane();
    if (next == lanes_.end()) {
      idle_.push_back(&wake);
      wake.wait(lock, [&] { return !std::ranges::contains(idle_, &wake); });
      continue;
    }
    last_served_ = next->first;
    Lane& lane = next->second;
    Task task = std::move(lane.waiting.front());
    lane.waiting.pop_front();
    ++lane.running;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    if (--lane.running == 0 && lane.waiting.empty()) lanes_.erase(next);
  }
}

}  // namespace carbon
