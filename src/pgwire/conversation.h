#pragma once

#include <atomic>

#include "pgwire/session.h"
#include "pgwire/socket.h"

namespace carbon::pgwire {

struct Message {
  char type = 0;
  std::string_view body;  ///< until the next read
};
Result<Message> read_message(Socket& socket, std::size_t max_bytes);

/// The messages of a connection whose client has signed in.
class Conversation {
 public:
  /// Another thread sets `is_canceled` to end the statement that is running.
  Conversation(const Service& service, Socket& socket, Login login, const Variables& variables, std::int32_t process,
               std::atomic<bool>& is_canceled);

  /// Until the client leaves. A failure is the last thing that it is to be told.
  Result<void> run();

 private:
  Result<void> on(const SimpleQuery& query);
  Result<void> on(Parse& parse);
  Result<void> on(const Bind& bind);
  Result<void> on(const Describe& describe);
  Result<void> on(const Execute& execute) { return run_portal(execute, false); }
  Result<void> on(const Close& close);
  Result<void> on(const Sync& sync);
  Result<void> on(const Flush& flush);
  static Result<void> on(const CopyIn&) { return {}; }
  static Result<void> on(const Terminate&) { return {}; }

  /// The next request, which is not taken.
  Result<const Request*> peek();
  Result<Follows> what_follows(const Command& command);
  Result<void> run_portal(const Execute& execute, bool describes);
  Result<void> tell_columns(Portal& portal, bool describes);
  /// 0 stands for all.
  Result<void> send_outcome(Portal& portal, std::int32_t max_rows);
  void begin_statement(std::string_view text);
  Result<void> still_waits() const;
  void report(const Error& error);
  Result<void> say_ready();
  Result<void> flush();

  const Service& service_;
  Socket& socket_;
  std::atomic<bool>& is_canceled_;
  Client client_;
  Replies& replies_ = client_.replies;
  Session session_;
  std::optional<Request> next_;
  std::optional<Error> fatal_;
  bool skips_to_sync_ = false;
  std::string text_;  ///< that an error's position is in
  Instant deadline_ = Instant::max();
  std::map<std::string, std::string> reported_;
};

}  // namespace carbon::pgwire
