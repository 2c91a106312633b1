#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/command.h"

namespace carbon::cli {

/// Which server a command talks to, and as whom.
struct Credentials {
  std::string url;  ///< without a final slash
  std::string client_id;
  std::string secret;
  std::optional<std::filesystem::path> secret_file;  ///< if that is where the secret came from
  bool from_login = false;
  std::string refresh_token;  ///< a login's, in place of the secret
  std::string token;          ///< in place of a client id and its secret
};

/// `--url` or `CARBON_URL`, else the login's, else that of the server on this machine.
Result<std::string> find_url(const Arguments& arguments);

/// The first of: the environment, the saved login, the admin secret of a server on this machine. A saved login is only
/// ever given for its own server.
Result<Credentials> find_credentials(const Arguments& arguments);

/// Nothing if there is none.
Result<std::optional<Credentials>> saved_login();
/// Saves the refresh token, and never the secret.
Result<void> save_login(const Credentials& credentials);

}  // namespace carbon::cli
