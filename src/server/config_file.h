#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/result.h"

namespace carbon::server {

struct ConfigEntry {
  std::string key;
  std::vector<std::string> values;  ///< several if it is an array; numbers as text
  std::string origin;               ///< as in `carbon.toml:12`
};

/// The top-level keys of a TOML file, in the order of their lines.
Result<std::vector<ConfigEntry>> read_config_file(const std::filesystem::path& file);

}  // namespace carbon::server
