#pragma once

#include <map>
#include <mutex>
#include <string>

namespace carbon::http {

/// Bounds the bytes of large request bodies that each lane has in memory. Safe to share between threads.
class BodyBudget {
 public:
  /// Holds bytes of one lane's budget until it is destroyed.
  class Share {
   public:
    Share(BodyBudget& budget, std::string lane) : budget_(budget), lane_(std::move(lane)) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() {
      if (bytes_ == 0) return;
      const std::scoped_lock lock(budget_.mutex_);
      std::size_t& held = budget_.held_[lane_];
      held -= bytes_;
      if (held == 0) budget_.held_.erase(lane_);
    }

    /// False if the lane has not that much left.
    bool take(std::size_t bytes) {
      const std::scoped_lock lock(budget_.mutex_);
      std::size_t& held = budget_.held_[lane_];
      if (held + bytes > budget_.bytes_per_lane_) return false;
      held += bytes;
      bytes_ += bytes;
      return true;
    }

   private:
    BodyBudget& budget_;
    std::string lane_;
    std::size_t bytes_ = 0;
  };

  explicit BodyBudget(std::size_t bytes_per_lane) : bytes_per_lane_(bytes_per_lane) {}

 private:
  const std::size_t bytes_per_lane_;
  std::mutex mutex_;
  std::map<std::string, std::size_t> held_;
};

}  // namespace carbon::http
