#include <termios.h>
#include <unistd.h>

#include <iostream>

#include "base/environment.h"
#include "base/text.h"
#include "cli/client.h"
#include "server/places.h"

namespace carbon::cli {
namespace {
namespace login_commands {

/// From standard input; on a terminal, after a prompt and without echo.
std::string ask_secret(const std::string& client_id) {
  termios before{};
  const bool terminal = tcgetattr(STDIN_FILENO, &before) == 0;
  if (terminal) {
    termios hidden = before;
    hidden.c_lflag = (hidden.c_lflag & ~tcflag_t{ECHO}) | tcflag_t{ECHONL};
    tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
    fmt::print(stderr, "Secret of {}: ", printable(client_id));
  }
  std::string line;
  std::getline(std::cin, line);
  if (terminal) tcsetattr(STDIN_FILENO, TCSANOW, &before);
  return std::string(trim(without_bom(line)));
}

Result<std::string> secret_for(const Arguments& arguments) {
  if (const auto file = arguments.find("--secret-file")) return server::read_secret(*file);
  if (const auto secret = environment("CARBON_CLIENT_SECRET")) return *secret;
  return ask_secret(arguments.get("CLIENT_ID"));
}

Result<void> login(const Arguments& arguments) {
  const std::string client_id = arguments.get("CLIENT_ID");
  CARBON_ASSIGN(const std::string url, find_url(arguments));
  CARBON_ASSIGN(const std::string secret, secret_for(arguments));
  if (secret.empty()) {
    return bad_request("No secret was given: use --secret-file, CARBON_CLIENT_SECRET or standard input");
  }
  CARBON_TRY(log_in(url, client_id, secret));
  print_line(fmt::format("Logged in to {} as {}", url, client_id));
  return {};
}

Result<void> end_token(const Arguments& arguments, std::string_view token) {
  CARBON_ASSIGN(const std::string url, find_url(arguments));
  CARBON_TRY(revoke_at(url, token));
  print_line("The token in CARBON_TOKEN is revoked");
  return {};
}

/// The file goes whatever the server says, or a login to one that is gone could never be removed.
Result<void> end_login() {
  CARBON_ASSIGN(const std::filesystem::path file, server::login_file());
  const std::optional<Credentials> saved = saved_login().value_or(std::nullopt);
  const bool had_file = std::filesystem::remove(file);
  if (saved && !saved->refresh_token.empty()) {
    if (const Result<void> ended = revoke_at(saved->url, saved->refresh_token); !ended) {
      return unavailable("The login is removed here, but a copy of it would work until the secret of {} is rotated. {}",
                         saved->client_id, ended.error().message);
    }
  }
  print_line(had_file ? "Logged out" : "There was no login");
  return {};
}

Result<void> logout(const Arguments& arguments) {
  // First, since the login may be what says where the server is.
  const std::optional<std::string> token = environment("CARBON_TOKEN");
  Result<void> token_ended = token ? end_token(arguments, *token) : Result<void>();
  CARBON_TRY(end_login());
  return token_ended;
}

Result<void> whoami(const Session& session) {
  CARBON_ASSIGN(const json::Value me, session.client.call("GET", "/api/v1/me"));
  json::Object shown{{"url", session.client.credentials().url},
                     {"client_id", me.at("client_id")},
                     {"tenant", session.client.tenant()}};
  if (!me.at("acting_for").is_null()) shown["acting_for"] = me.at("acting_for");
  return session.output.record(shown);
}

}  // namespace login_commands
}  // namespace

std::vector<Noun> login_nouns() {
  using namespace login_commands;
  const std::vector<Parameter> parameters{
      required("CLIENT_ID", "As in acme.analyst, or an operator's name"),
      {"--url", "The server (default: the one on this machine)"},
      {"--secret-file", "Read the secret from this file, not from CARBON_CLIENT_SECRET or standard input"}};
  return {
      {"login", "Sign in, and save the session for later commands", {{.parameters = parameters, .run = login}}},
      {"logout",
       "End the saved login, and the session of CARBON_TOKEN",
       {{.parameters = {{"--url", "The server of CARBON_TOKEN (default: your login's, or the one on this machine)"}},
         .run = logout}}},
      {"whoami", "Show which server commands talk to, and as whom", {client_command("", "", {}, whoami)}}};
}

}  // namespace carbon::cli
