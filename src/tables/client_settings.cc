#include "tables/client_settings.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace carbon::catalog {

std::optional<std::string> client_setting_in(const Properties& properties) {
  static constexpr auto prefixes =
      std::to_array<std::string_view>({"s3.", "client.", "gcs.", "adls.", "hdfs.", "hf.", "oss.", "io-impl",
                                       "py-io-impl", "write.py-location-provider."});
  for (const std::string& key : std::views::keys(properties)) {
    if (std::ranges::any_of(prefixes, [&](std::string_view prefix) { return key.starts_with(prefix); })) return key;
  }
  return std::nullopt;
}

}  // namespace carbon::catalog
