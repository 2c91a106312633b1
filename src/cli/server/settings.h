#pragma once

#include <filesystem>

#include "catalog/catalog.h"
#include "cli/command.h"
#include "http/server.h"

namespace carbon::cli {

struct Settings {
  std::filesystem::path data_dir;
  std::filesystem::path database_file;  ///< empty for the one in the data folder
  std::string public_url;
  std::vector<std::string> allowed_hosts;
  std::uint64_t reserved_disk_bytes = 256 * mib;
  http::ServerOptions server{.port = 8181};
  catalog::Options catalog;
};

/// The flags of `carbon serve`.
std::vector<Parameter> setting_flags();

/// Each setting is taken from its flag, else its `CARBON_*` variable, else the configuration file. An error names the
/// place where the value came from.
Result<Settings> read_settings(const Arguments& arguments);

}  // namespace carbon::cli
