#include "base/periodic.h"

#include <condition_variable>
#include <mutex>

#include "base/log.h"

namespace carbon {

Periodic::Periodic(std::string name, std::chrono::milliseconds pause, std::function<Result<void>()> job)
    : thread_([label = std::move(name), pause, run = std::move(job)](const std::stop_token& stop) {
        std::mutex mutex;
        std::condition_variable_any timer;
        std::unique_lock lock(mutex);
        std::string last_failure;
        while (!timer.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
          const Result<void> outcome = without_exceptions(run);
          const std::string failure = outcome ? "" : outcome.error().message;
          if (!outcome && failure != last_failure) log::error(fmt::format("{} failed: {}", label, failure));
          last_failure = failure;
        }
      }) {}

}  // namespace carbon
