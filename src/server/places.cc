#include "server/places.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"

namespace carbon::server {
namespace {

using std::filesystem::path;

Result<path> place(const std::string& variable, const path& below_home, const path& name) {
  if (const auto folder = environment(variable)) return path(*folder) / name;
  if (const auto home = environment("HOME")) return path(*home) / below_home / name;
  return bad_request("Neither {} nor HOME is set", variable);
}

}  // namespace

Result<path> default_data_dir() { return place("XDG_DATA_HOME", ".local/share", "carbon"); }
Result<path> login_file() { return place("XDG_CONFIG_HOME", ".config", "carbon/login.json"); }
Result<path> sql_history_file() { return place("XDG_STATE_HOME", ".local/state", "carbon/sql-history"); }
Result<path> servers_folder() { return place("XDG_STATE_HOME", ".local/state", "carbon/servers"); }

Result<std::string> read_secret(const path& file) {
  CARBON_ASSIGN(const std::string text, read_text_file(file));
  return std::string(trim(text));
}

Result<std::string> read_or_generate(const path& file, const std::string& fresh) {
  Result<std::string> secret = read_secret(file);
  if (!failed_with(secret, ErrorKind::not_found)) return secret;
  CARBON_TRY(write_private_file(file, fresh + '\n'));
  return fresh;
}

}  // namespace carbon::server
