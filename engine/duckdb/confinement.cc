#include "engine/duckdb/confinement.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.h"

namespace carbon::engine {
namespace {

namespace fs = std::filesystem;

// Landlock's interface, which is newer than the toolchain's kernel headers.
constexpr long create_ruleset = 444;
constexpr long add_rule = 445;
constexpr long restrict_self = 446;
constexpr int ask_version = 1;
constexpr int path_rule = 1;
constexpr int port_rule = 2;

struct Ruleset {
  std::uint64_t files;
  std::uint64_t network;
  std::uint64_t scopes;
};
struct [[gnu::packed]] PathRule {
  std::uint64_t allowed;
  int descriptor;
};
struct PortRule {
  std::uint64_t allowed;
  std::uint64_t port;
};

constexpr std::uint64_t execute = 1U << 0U;
constexpr std::uint64_t may_read_file = 1U << 2U;
constexpr std::uint64_t may_read_folder = 1U << 3U;
constexpr std::uint64_t connect_tcp = 1U << 1U;
constexpr std::uint16_t dns_port = 53;

/// Every right that this version of Landlock can withhold.
Ruleset all_rights(long version) {
  const unsigned file_rights = 13U + (version >= 2 ? 1U : 0U) + (version >= 3 ? 1U : 0U) + (version >= 5 ? 1U : 0U);
  return {.files = (1U << file_rights) - 1, .network = version >= 4 ? 3U : 0U, .scopes = version >= 6 ? 3U : 0U};
}

Failure cannot_confine(std::string_view why) {
  return unavailable("Its process cannot be confined: {}. To run it unconfined, set duckdb_confinement to off", why);
}

Failure refused(std::string_view what) {
  return cannot_confine(fmt::format("{} failed: {}", what, std::generic_category().message(errno)));
}

/// A path that is not there is passed over.
Result<void> allow(const Descriptor& ruleset, const fs::path& path, std::uint64_t rights) {
  const Descriptor place(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!place) return {};
  const PathRule rule{fs::is_directory(path) ? rights : rights & may_read_file, place.get()};
  if (::syscall(add_rule, ruleset.get(), path_rule, &rule, 0) != 0) return refused("Landlock's rule");
  return {};
}

Result<void> limit_files_and_ports(const Reach& reach) {
  const long version = ::syscall(create_ruleset, nullptr, 0, ask_version);
  if (version < 1) return cannot_confine("the kernel has no Landlock, which came with Linux 5.13");
  const Ruleset handled = all_rights(version);
  const Descriptor ruleset(static_cast<int>(::syscall(create_ruleset, &handled, sizeof(handled), 0)));
  if (!ruleset) return refused("Landlock");

  // A rule is on an inode, and /proc makes a new one whenever the kernel has dropped the file from its cache. DuckDB
  // aborts if it cannot read this file, so it stays open.
  constexpr const char* own_cgroup = "/proc/self/cgroup";
  static const Descriptor kept_in_cache(::open(own_cgroup, O_PATH | O_CLOEXEC));

  Dl_info libc{};
  ::dladdr(::dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc);
  std::vector<fs::path> readable{fs::path(libc.dli_fname).parent_path(),
                                 "/etc/hosts",
                                 "/etc/host.conf",
                                 "/etc/gai.conf",
                                 "/etc/nsswitch.conf",
                                 "/etc/resolv.conf",
                                 "/dev/urandom",
                                 own_cgroup,
                                 "/sys/fs/cgroup",
                                 "/sys/devices/system/cpu"};
  readable.append_range(reach.readable);
  for (const fs::path& path : readable) CARBON_TRY(allow(ruleset, path, may_read_file | may_read_folder));
  CARBON_TRY(allow(ruleset, reach.writable, handled.files & ~execute));

  std::vector<std::uint16_t> ports = reach.ports;
  ports.push_back(dns_port);
  for (const std::uint16_t port : ports) {
    const PortRule rule{connect_tcp, port};
    if (handled.network != 0 && ::syscall(add_rule, ruleset.get(), port_rule, &rule, 0) != 0) {
      return refused("Landlock's rule");
    }
  }
  if (::syscall(restrict_self, ruleset.get(), 0) != 0) return refused("Landlock");
  return {};
}

Result<void> limit_system_calls() {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW), &seccomp_release);
  const std::uint32_t deny = SCMP_ACT_ERRNO(EPERM);
  bool added = filter != nullptr;
  for (const char* call :
       {"execve", "execveat", "ptrace", "process_vm_readv", "process_vm_writev", "kill", "listen", "io_uring_setup",
        "bpf", "keyctl", "unshare", "setns", "chmod", "fchmodat", "chown", "lchown", "fchownat", "truncate"}) {
    added = added && seccomp_rule_add_array(filter.get(), deny, seccomp_syscall_resolve_name(call), 0, nullptr) == 0;
  }
  const scmp_arg_cmp local{.arg = 0, .op = SCMP_CMP_EQ, .datum_a = AF_UNIX};
  added = added && seccomp_rule_add_array(filter.get(), deny, seccomp_syscall_resolve_name("socket"), 1, &local) == 0;
  if (!added || seccomp_load(filter.get()) != 0) return refused("seccomp");
  return {};
}

}  // namespace

Result<void> confine(const Reach& reach) {
  // Both bind only this thread and those that it starts.
  if (std::ranges::distance(fs::directory_iterator("/proc/self/task")) != 1) return cannot_confine("it has threads");
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return refused("prctl");
  CARBON_TRY(limit_files_and_ports(reach));
  CARBON_TRY(limit_system_calls());
  if (Descriptor(::open("/proc/self/status", O_RDONLY | O_CLOEXEC))) return cannot_confine("Landlock had no effect");
  return {};
}

}  // namespace carbon::engine
