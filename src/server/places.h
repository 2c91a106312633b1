#pragma once

#include <filesystem>

#include "base/result.h"

/// Where Carbon keeps files for this user, following the XDG base directories.
namespace carbon::server {

Result<std::filesystem::path> default_data_dir();
Result<std::filesystem::path> login_file();
Result<std::filesystem::path> sql_history_file();
/// Holds a link to the data folder of each server that runs here.
Result<std::filesystem::path> servers_folder();

/// The secret in a file, without the byte order mark and the line end that editors add.
Result<std::string> read_secret(const std::filesystem::path& file);
/// The same, after writing `fresh` there if there is no such file.
Result<std::string> read_or_generate(const std::filesystem::path& file, const std::string& fresh);

}  // namespace carbon::server
