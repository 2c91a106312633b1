#pragma once

#include <csignal>

namespace carbon::cli {

/// Holds Ctrl-C back while it lives.
class Interruption {
 public:
  Interruption() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() { pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr); }

  /// Once for each time that it was pressed.
  bool has_come() const {
    const timespec at_once{};
    return sigtimedwait(&signals_, nullptr, &at_once) == SIGINT;
  }

 private:
  sigset_t signals_{};
};

}  // namespace carbon::cli
