#include "engine/crash.h"

#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <span>

#include "base/text.h"

namespace carbon::engine {
namespace {

const Channel* crash_channel = nullptr;

/// It allocates, which can hang after a crash. The alarm then ends the process.
void send_stack(int signal) {
  ::alarm(10);
  std::array<void*, 48> frames{};
  const int count = ::backtrace(frames.data(), frames.size());
  std::string stack;
  for (const char* frame : std::span(::backtrace_symbols(frames.data(), count), static_cast<std::size_t>(count)))
    stack += concat(frame, "\n");
  std::ignore = crash_channel->send({{"crash", stack}});
  std::ignore = std::raise(signal);
}

}  // namespace

void report_crashes(const Channel& channel) {
  crash_channel = &channel;
  // Its first call loads a library, which a confined process could not.
  void* frame = nullptr;
  ::backtrace(&frame, 1);
  struct sigaction action{};
  action.sa_handler = send_stack;
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) ::sigaction(signal, &action, nullptr);
}

}  // namespace carbon::engine
