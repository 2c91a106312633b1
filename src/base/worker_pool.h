#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace carbon {

/// Threads for work that blocks. Tasks wait in lanes, which take turns, and one lane never holds every thread.
/// Threads start when they are first needed. Safe to share between threads.
class WorkerPool {
 public:
  /// Must not throw.
  using Task = std::move_only_function<void()>;

  struct Size {
    std::size_t threads;
    std::size_t threads_per_lane;
    std::size_t waiting_per_lane;
    bool gives_way = false;  ///< whether its threads have a lower priority than the process's others
  };

  static constexpr int default_niceness = 10;
  /// By how much threads give way, in every pool of the process. It holds for the threads that start later.
  static void set_niceness(int niceness);

  explicit WorkerPool(Size size) : size_(size) {}
  ~WorkerPool() { stop(); }

  /// False, and the task is dropped, if the lane's queue is full or the pool has stopped.
  [[nodiscard]] bool submit(const std::string& lane, Task task);
  /// Waits for the running tasks, and drops those that have not started.
  void stop();

 private:
  struct Lane {
    std::deque<Task> waiting;
    std::size_t running = 0;
  };
  using Lanes = std::map<std::string, Lane>;

  Lanes::iterator next_lane();
  void work();

  const Size size_;
  std::mutex mutex_;
  /// The last to fall idle is woken first, so that few threads do the work, with their caches and heaps warm.
  std::vector<std::condition_variable*> idle_;
  Lanes lanes_;
  std::string last_served_;
  std::vector<std::thread> threads_;
  bool stopping_ = false;
};

}  // namespace carbon
