#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace carbon {

/// An environment variable; nothing if it is unset or empty.
inline std::optional<std::string> environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): Carbon never changes its environment
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace carbon
