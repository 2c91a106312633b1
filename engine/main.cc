#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/channel.h"
#include "base/codec.h"
#include "base/limits.h"
#include "base/text.h"
#include "engine/crash.h"
#include "engine/session.h"

namespace carbon::engine {
namespace {

constexpr std::size_t max_message_bytes = 16 * mib;

/// On a kernel before 5.9 the server cannot keep its sockets from a child, and exec does not close them all.
void close_inherited_files() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    numbers.push_back(static_cast<int>(parse_integer(entry.path().filename().native()).value()));
  }
  for (const int number : numbers) {
    if (number > STDERR_FILENO) ::close(number);
  }
}

Result<void> report(const Channel& channel, const Error& fault) {
  return channel.send({{"error", sql::to_json(fault)}, {"cause", std::to_underlying(fault.cause)}});
}

Result<void> answer(const Channel& channel, Session& session, const json::Value& message) {
  CARBON_ASSIGN(const sql::Query query, json::read<sql::Query>(message, "a query"));
  ResultWriter results(channel, query);
  CARBON_TRY(session.run(query, results));
  return results.finish();
}

Result<std::unique_ptr<Session>> make_session(const sql::SessionSetup& setup) {
  if (setup.engine == "duckdb") return make_duckdb_session(setup);
  if (setup.engine == "spark") return make_spark_session(setup);
  return unavailable("This carbon-engine has no engine {}; install the one that came with carbon", setup.engine);
}

Result<void> serve(const Channel& channel) {
  CARBON_ASSIGN(const Channel::Message first, channel.receive(max_message_bytes));
  CARBON_ASSIGN(const auto setup, json::read<sql::SessionSetup>(first.header));
  CARBON_ASSIGN(auto made, make_session(setup));
  // Never destroyed: the watcher may use it at any time, and is what ends the process.
  Session& session = *made.release();
  std::thread watcher([&] {
    channel.await_hang_up();
    session.abandon();
    ::_exit(0);
  });
  if (setup.probe) {
    const Result<void> up = without_exceptions([&] { return session.probe(); });
    std::ignore = up ? channel.send({}) : report(channel, up.error());
  }
  while (const Result<Channel::Message> message = channel.receive(max_message_bytes)) {
    const Result<void> answered = without_exceptions([&] { return answer(channel, session, message->header); });
    if (!answered) std::ignore = report(channel, answered.error());
  }
  channel.hang_up();
  watcher.join();
  return {};
}

}  // namespace
}  // namespace carbon::engine

int main(int argc, char** /*argv*/) {
  using namespace carbon;
  if (argc > 1 || ::isatty(STDIN_FILENO) == 1) {
    fmt::print(stderr, "carbon-engine is started by `carbon serve`, and runs its SQL statements\n");
    return 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  engine::close_inherited_files();
  const Channel channel{Descriptor(STDIN_FILENO)};
  engine::report_crashes(channel);
  const Result<void> served = without_exceptions([&] { return engine::serve(channel); });
  if (!served && engine::report(channel, served.error())) {
    // The server may still be sending its query.
    while (channel.receive(engine::max_message_bytes)) {
    }
  }
  return served ? 0 : 1;
}
