#pragma once

#include <cstddef>
#include <cstdint>

namespace carbon::pipelines {

/// Settings, under these names.
struct Options {
  std::size_t max_running_refreshes = 4;
};

inline constexpr std::int64_t max_tenant_views = 5000;
inline constexpr std::int64_t max_tenant_schedules = 200;
inline constexpr std::size_t max_view_sources = 200;
inline constexpr std::size_t max_chained_views = 32;
inline constexpr std::size_t max_definition_bytes = 256UZ * 1024;
/// For each view, and for each schedule.
inline constexpr std::int64_t kept_runs = 100;
inline constexpr std::size_t max_error_bytes = 2000;

}  // namespace carbon::pipelines
