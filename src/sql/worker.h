#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "base/channel.h"
#include "sql/options.h"
#include "sql/protocol.h"

namespace carbon::sql {

/// A `carbon-engine` process. It inherits nothing of the server's but the place of the system's certificates, and ends
/// when the server does. One thread at a time may use it.
class Worker {
 public:
  /// Fills in what `setup` takes from the options.
  static Result<std::unique_ptr<Worker>> start(const Options& options, SessionSetup setup);
  Worker(const Options& options, Descriptor socket);
  /// Gives it a few seconds to stop its work elsewhere, and then kills it.
  ~Worker();

  /// Runs a query to its end, and gives whether its result was truncated. `take`, unless it is null, gets each message
  /// before the last. Fails as receive() does.
  Result<bool> run(const Query& query, const Guard& still_wanted,
                   const std::function<Result<void>(Channel::Message)>& take = nullptr);
  /// Asks `still_wanted` many times a second, and gives up with its failure. Fails with unavailable if the process has
  /// died, and with too_large if it takes too much memory. An engine's `error` comes as a failure too.
  Result<Channel::Message> receive(const Guard& still_wanted);

  /// For one that has no statement, and so nothing to say.
  bool has_died() const { return channel_.await_input({}); }
  /// What it holds that is not shared.
  std::int64_t memory_bytes() const;
  /// Tells it to end, without waiting.
  void dismiss() const { channel_.hang_up(); }

 private:
  Result<void> spawn(const std::string& program, const Descriptor& input);
  Result<void> send(const json::Object& message);
  Result<void> check_memory() const;
  Failure death();
  /// Gives its status.
  int reap();

  const Options& options_;
  Channel channel_;
  const std::filesystem::path folder_;
  const std::int64_t max_memory_bytes_;
  pid_t process_ = 0;  ///< 0 once reaped
  int status_ = 0;
  bool has_work_ = false;
  std::chrono::seconds exit_timeout_{3};
  std::string spark_session_;
};

}  // namespace carbon::sql
