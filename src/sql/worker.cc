#include "sql/worker.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/clock.h"
#include "base/codec.h"
#include "base/environment.h"
#include "base/ids.h"
#include "base/log.h"
#include "base/text.h"

namespace carbon::sql {
namespace {

using namespace std::chrono_literals;

constexpr auto watch_interval = 50ms;
/// Long, since the job that is to be ended may be taking every core.
constexpr auto release_timeout = 30s;
/// A chunk ends with a whole row, so this bounds a row.
constexpr std::size_t max_chunk_bytes = 64 * mib;
constexpr std::size_t max_stack_bytes = 16 * kib;
/// For the program itself, and what DuckDB does not count against its limit.
constexpr std::int64_t spare_memory_bytes = 512 * mib;

/// Gives this thread a table of descriptors of its own, with only the standard three and `kept`. Before Linux 5.9 it
/// does nothing, and the engine closes what it has inherited as it starts.
void drop_descriptors_but(const Descriptor& kept) {
  // Newer than the toolchain's kernel headers.
  constexpr long close_range = 436;
  constexpr unsigned unshare_first = 1U << 1U;
  const auto number = static_cast<unsigned>(kept.get());
  // The second call must never reach the table that the server's other threads use.
  if (::syscall(close_range, std::max(number + 1, 3U), ~0U, unshare_first) == 0 && number > 3)
    ::syscall(close_range, 3U, number - 1, 0U);
}

}  // namespace

Result<std::unique_ptr<Worker>> Worker::start(const Options& options, SessionSetup setup) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return file_failure("make a socket for", options.engine_program);
  }
  const Descriptor theirs(ends[1]);
  const timeval send_timeout{.tv_sec = 30};
  ::setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &send_timeout, sizeof(send_timeout));
  auto worker = std::make_unique<Worker>(options, Descriptor(ends[0]));
  CARBON_TRY(make_private_folder(worker->folder_));
  CARBON_TRY(worker->spawn(options.engine_program, theirs));
  if (setup.engine == "spark") setup.spark_url = options.spark_url;
  if (setup.engine == "spark" && !setup.probe) worker->spark_session_ = setup.spark_session = Uuid::random().text();
  setup.spill_folder = worker->folder_;
  setup.spill_reserve_bytes = options.spill_reserve_bytes;
  setup.memory_bytes = options.duckdb_memory_bytes;
  setup.confined = options.duckdb_confinement;
  CARBON_TRY(worker->send(json::write_object(setup)));
  return worker;
}

Result<void> Worker::spawn(const std::string& program, const Descriptor& input) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  // What its libraries print could hold a key, or pass for a line of the log.
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  // In a group of its own, Ctrl-C at the server's terminal leaves it the time to finish.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  std::string name = program;
  // Arrow's allocator would start a thread before the process is confined.
  std::string allocator = "JE_ARROW_MALLOC_CONF=background_thread:false";
  std::string certificates = "SSL_CERT_FILE=" + environment("SSL_CERT_FILE").value_or("");
  const std::array<char*, 2> arguments{name.data(), nullptr};
  const std::array<char*, 3> variables{allocator.data(), certificates.data(), nullptr};
  int error = 0;
  // A child starts with copies of its parent's descriptors, even of those that exec closes. Were the server killed
  // then, they would keep its port and its locks from the next server.
  std::thread([&] {
    drop_descriptors_but(input);
    error = ::posix_spawn(&process_, name.c_str(), &files, &attributes, arguments.data(), variables.data());
  }).join();
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return {};
  process_ = 0;
  return unavailable("Cannot start {}: {}; the setting engine_program says where it is", program,
                     std::generic_category().message(error));
}

Worker::Worker(const Options& options, Descriptor socket)
    : options_(options),
      channel_(std::move(socket)),
      folder_(options.spill_folder / Uuid::random().hex()),
      max_memory_bytes_((options.duckdb_memory_bytes * 5 / 4) + spare_memory_bytes) {}

Worker::~Worker() {
  // One that was killed has left its job running. A probe that joins its session ends that as it leaves.
  if (reap() != 0 && has_work_ && !spark_session_.empty()) {
    const auto probe = start(options_, {.engine = "spark", .probe = true, .spark_session = spark_session_});
    if (probe && (*probe)->channel_.await_input(release_timeout)) (*probe)->exit_timeout_ = release_timeout;
  }
  std::error_code left_behind;
  std::filesystem::remove_all(folder_, left_behind);
}

int Worker::reap() {
  const pid_t process = std::exchange(process_, 0);
  if (process == 0) return status_;
  dismiss();
  for (const Instant end = this_instant() + exit_timeout_; this_instant() < end; std::this_thread::sleep_for(2ms)) {
    if (::waitpid(process, &status_, WNOHANG) != 0) return status_;
  }
  ::kill(process, SIGKILL);
  ::waitpid(process, &status_, 0);
  return status_;
}

Failure Worker::death() {
  const int status = reap();
  if (WIFSIGNALED(status)) return unavailable("Its process was ended by signal {}", WTERMSIG(status));
  constexpr int cannot_load = 127;
  return unavailable("Its process exited with status {}{}", WEXITSTATUS(status),
                     WEXITSTATUS(status) == cannot_load ? "; run carbon-engine to see which library it lacks" : "");
}

Result<void> Worker::send(const json::Object& message) {
  has_work_ = true;
  if (!channel_.send(message)) return death();
  return {};
}

Result<bool> Worker::run(const Query& query, const Guard& still_wanted,
                         const std::function<Result<void>(Channel::Message)>& take) {
  CARBON_TRY(send(json::write_object(query)));
  while (true) {
    CARBON_ASSIGN(Channel::Message message, receive(still_wanted));
    if (const json::Value* truncated = message.header.as_object().if_contains("truncated")) return truncated->as_bool();
    if (take) CARBON_TRY(take(std::move(message)));
  }
}

std::int64_t Worker::memory_bytes() const {
  const std::string counts = read_file(fmt::format("/proc/{}/statm", process_)).value_or("0 0 0");
  const auto pages = [&](std::size_t field) { return parse_integer(split(counts, ' ').at(field)).value_or(0); };
  return (pages(1) - pages(2)) * ::sysconf(_SC_PAGESIZE);
}

Result<void> Worker::check_memory() const {
  if (memory_bytes() <= max_memory_bytes_) return {};
  ::kill(process_, SIGKILL);
  return too_large("The engine took more than {} bytes of memory, which follows from the setting duckdb_memory_bytes",
                   max_memory_bytes_);
}

Result<Channel::Message> Worker::receive(const Guard& still_wanted) {
  CARBON_TRY(still_wanted());
  while (!channel_.await_input(watch_interval)) {
    CARBON_TRY(still_wanted());
    CARBON_TRY(check_memory());
  }
  Result<Channel::Message> message = channel_.receive(max_chunk_bytes);
  if (failed_with(message, ErrorKind::too_large)) return too_large("A row has more than {} bytes", max_chunk_bytes);
  if (!message) return death();
  const json::Object& header = message->header.as_object();
  if (const json::Value* stack = header.if_contains("crash")) {
    log::error("carbon-engine crashed in " + json::serialize(*stack).substr(0, max_stack_bytes));
    return receive(still_wanted);  // if it were dismissed now, it could exit before its signal ends it
  }
  has_work_ = std::ranges::any_of(std::array{"columns", "rows", "progress", "note"},
                                  [&](const char* key) { return header.contains(key); });
  if (!header.contains("error")) return message;
  Error fault = fault_in(header.at("error"));
  fault.cause = static_cast<Cause>(header.at("cause").to_number<std::uint8_t>());
  return Failure(std::move(fault));
}

}  // namespace carbon::sql
