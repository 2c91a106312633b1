#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "base/result.h"

namespace carbon::engine {

/// All that a confined process can still reach, beside the system's libraries and the files that resolve host names.
struct Reach {
  std::vector<std::filesystem::path> readable;
  std::filesystem::path writable;
  std::vector<std::uint16_t> ports;  ///< held to only from Linux 6.7 on
};

/// For good, by Landlock and seccomp. The process can then also start no program and touch no other process. Fails if
/// the kernel cannot do that, or if a thread has started.
Result<void> confine(const Reach& reach);

}  // namespace carbon::engine
