#include <termios.h>
#include <unistd.h>

#include <iostream>

#include "base/environment.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/places.h"

namespace carbon::cli {
namespace {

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
  if (const auto file = arguments.find("--secret-file")) return read_secret(*file);
  if (const auto secret = environment("CARBON_CLIENT_SECRET")) return *secret;
  return ask_secret(arguments.get("CLIENT_ID"));
}

Result<void> login(const Arguments& arguments) {
  Credentials credentials{.client_id = arguments.get("CLIENT_ID")};
  CARBON_ASSIGN(credentials.url, find_url(arguments));
  CARBON_ASSIGN(credentials.secret, secret_for(arguments));
  if (credentials.secret.empty()) {
    return bad_request("No secret was given: use --secret-file, CARBON_CLIENT_SECRET or standard input");
  }
  CARBON_TRY(Client::sign_in(credentials, arguments));
  CARBON_TRY(save_login(credentials));
  print_line(fmt::format("Logged in to {} as {}", credentials.url, credentials.client_id));
  return {};
}

Result<void> logout(const Arguments&) {
  CARBON_ASSIGN(const std::filesystem::path file, login_file());
  print_line(std::filesystem::remove(file) ? "Logged out" : "There was no login");
  return {};
}

Result<void> whoami(const Session& session) {
  CARBON_ASSIGN(const json::Value me, session.client.call("GET", "/api/v1/me"));
  json::Object shown{{"url", session.client.credentials().url},
                     {"client_id", me.at("client_id")},
                     {"tenant", session.client.tenant()}};
  if (!me.at("acting_for").is_null()) shown["acting_for"] = me.at("acting_for");
  return session.output.record(shown);
}

}  // namespace

std::vector<Noun> login_nouns() {
  const std::vector<Parameter> parameters{
      required("CLIENT_ID", "As in acme.analyst, or an operator's name"),
      {"--url", "The server (default: the one on this machine)"},
      {"--secret-file", "Read the secret from this file, not from CARBON_CLIENT_SECRET or standard input"}};
  return {{"login", "Sign in, and save the credentials for later commands", {{.parameters = parameters, .run = login}}},
          {"logout", "Forget the saved credentials", {{.run = logout}}},
          {"whoami", "Show which server commands talk to, and as whom", {client_command("", "", {}, whoami)}}};
}

}  // namespace carbon::cli
