#include "cli/credentials.h"

#include "base/environment.h"
#include "base/json.h"
#include "base/text.h"
#include "server/data_folder.h"
#include "server/places.h"

namespace carbon::cli {
namespace {

constexpr std::string_view default_url = "http://127.0.0.1:8181";

/// One spelling for the ways in which people write a server's address.
std::string plain_url(std::string_view typed) {
  std::string url(without_trailing(trim(typed), '/'));
  if (!url.contains("://")) url.insert(0, "http://");
  if (constexpr std::string_view rest = "/api/iceberg"; url.ends_with(rest)) url.resize(url.size() - rest.size());
  return url;
}

bool same_server(std::string a, std::string_view b) {
  if (constexpr std::string_view local = "http://localhost:"; a != b && a.starts_with(local)) {
    a.replace(0, local.size(), "http://127.0.0.1:");
  }
  return a == b;
}

std::optional<std::string> data_dir_in(const Arguments& arguments) {
  return arguments.find("--data-dir").or_else([] { return environment("CARBON_DATA_DIR"); });
}

}  // namespace

Result<std::optional<Credentials>> saved_login() {
  const Result<std::filesystem::path> file = server::login_file();
  if (!file || !std::filesystem::exists(*file)) return std::nullopt;
  CARBON_ASSIGN(const std::string text, read_file(*file));
  const auto read = [&] -> Result<Credentials> {
    CARBON_ASSIGN(const json::Value value, json::parse(text, 4));
    CARBON_ASSIGN(const json::Fields fields, json::Fields::of(value, "the login"));
    Credentials login{.from_login = true};
    CARBON_ASSIGN(login.url, fields.required<std::string>("url"));
    CARBON_ASSIGN(login.client_id, fields.required<std::string>("client_id"));
    // The first release saved the secret.
    const bool has_secret = fields.find("client_secret") != nullptr;
    CARBON_ASSIGN((has_secret ? login.secret : login.refresh_token),
                  fields.required<std::string>(has_secret ? "client_secret" : "refresh_token"));
    return login;
  };
  Result<Credentials> login = read();
  if (!login) return bad_request("{}: {}; run `carbon logout`", file->native(), login.error().message);
  return login;
}

Result<std::string> find_url(const Arguments& arguments) {
  if (const auto url = arguments.find("--url").or_else([] { return environment("CARBON_URL"); })) {
    return plain_url(*url);
  }
  const std::optional<std::string> data_dir = data_dir_in(arguments);
  CARBON_ASSIGN(const auto login, saved_login());
  if (login && !data_dir) return login->url;
  std::vector<std::string> urls;
  for (const server::LocalServer& server : server::local_servers(data_dir)) urls.push_back(server.url);
  if (urls.size() == 1) return urls.front();
  if (data_dir) return unavailable("No server is running on the data folder {}", *data_dir);
  if (urls.empty() || std::ranges::contains(urls, default_url)) return std::string(default_url);
  return bad_request("Several servers run here; choose one with --url: {}", join(urls, ", "));
}

Result<Credentials> find_credentials(const Arguments& arguments) {
  CARBON_ASSIGN(const std::string url, find_url(arguments));
  if (const auto token = environment("CARBON_TOKEN")) {
    if (printable(trim(*token)) != trim(*token)) return bad_request("CARBON_TOKEN holds a control character");
    return Credentials{.url = url, .token = std::string(trim(*token))};
  }
  const auto client_id = environment("CARBON_CLIENT_ID");
  const auto secret = environment("CARBON_CLIENT_SECRET");
  if (client_id && secret) return Credentials{url, *client_id, *secret};
  // Going on would act as somebody else, perhaps the admin. A secret alone is for `carbon connect`'s engines.
  if (client_id) return bad_request("CARBON_CLIENT_ID is set, but CARBON_CLIENT_SECRET is not");

  CARBON_ASSIGN(const auto login, saved_login());
  if (login && (same_server(url, login->url) || same_server(login->url, url))) return *login;
  if (const auto admin_secret = environment("CARBON_ADMIN_SECRET")) return Credentials{url, "admin", *admin_secret};
  std::string elsewhere;
  for (const server::LocalServer& server : server::local_servers(data_dir_in(arguments))) {
    elsewhere = fmt::format(" (one is at {})", server.url);
    if (!same_server(url, server.url)) continue;
    const std::filesystem::path file = server.data_dir / server::admin_secret_file;
    if (!std::filesystem::exists(file)) {
      return unauthenticated("The server at {} has no secret file: set CARBON_ADMIN_SECRET, or run `carbon login`",
                             url);
    }
    CARBON_ASSIGN(std::string admin_secret, server::read_secret(file));
    return Credentials{server.url, "admin", std::move(admin_secret), file};
  }
  return unauthenticated("No server of yours is running at {}{}: start one with `carbon serve`, or run `carbon login`",
                         url, elsewhere);
}

Result<void> save_login(const Credentials& credentials) {
  CARBON_ASSIGN(const std::filesystem::path file, server::login_file());
  CARBON_TRY(make_private_folder(file.parent_path()));
  const json::Object login{
      {"url", credentials.url}, {"client_id", credentials.client_id}, {"refresh_token", credentials.refresh_token}};
  return write_private_file(file, json::serialize(login) + '\n');
}

}  // namespace carbon::cli
