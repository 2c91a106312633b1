#include <sys/resource.h>

#include <csignal>

#include "api/routes.h"
#include "api/s3/routes.h"
#include "base/environment.h"
#include "base/log.h"
#include "base/periodic.h"
#include "catalog/expiry.h"
#include "catalog/idempotency.h"
#include "cli/data_folder.h"
#include "cli/engine_configs.h"
#include "cli/server/secrets.h"
#include "cli/server/settings.h"
#include "database/migrations.h"
#include "database/sqlite.h"
#include "storage/builtin_store.h"

namespace carbon::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Must run before any thread starts, so that all inherit the mask and only sigwait() sees these signals.
sigset_t prepare_process() {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return stop_signals;
}

/// How this machine reaches the server.
std::string local_url(const std::string& host, std::uint16_t port) {
  if (host == "0.0.0.0") return local_url("127.0.0.1", port);
  if (host == "::") return local_url("::1", port);
  return host.contains(':') ? fmt::format("http://[{}]:{}", host, port) : fmt::format("http://{}:{}", host, port);
}

void greet(const std::string& url, const fs::path& data_dir, const std::optional<fs::path>& secret_file) {
  const SecretSource secret{.file = secret_file, .variable = "CARBON_ADMIN_SECRET"};
  const std::string_view without_file =
      environment(secret.variable) ? "the one in CARBON_ADMIN_SECRET"
                                   : "in no file here; if it is lost, start with a new one in CARBON_ADMIN_SECRET";
  fmt::print(R"(Carbon is serving at {0}
  Iceberg REST:  {0}/api/iceberg
  Data folder:   {1}
  Admin secret:  {2}

To write and read a table, paste this into Python with PyIceberg (`./run python` in a checkout):

import pyarrow
{3}
catalog.create_namespace_if_not_exists("demo")
rows = pyarrow.table({{"id": [1, 2], "city": ["Oslo", "Lima"]}})
table = catalog.create_table_if_not_exists("demo.cities", rows.schema)
table.append(rows)
print(table.scan().to_arrow().to_pylist())

)",
             url, data_dir.native(), secret_file ? secret_file->native() : std::string(without_file),
             pyiceberg_config({.url = url, .warehouse = "default", .client_id = "admin", .secret = secret}));
  std::fflush(stdout);
}

/// The one place where the parts are put together. They are taken apart in the reverse order.
Result<void> serve(const Arguments& arguments) {
  CARBON_ASSIGN(const Settings settings, read_settings(arguments));
  const sigset_t stop_signals = prepare_process();
  const Clock& clock = system_clock();
  CARBON_ASSIGN(const DataFolder folder, DataFolder::hold(settings.data_dir));

  const fs::path database_file = settings.database_file.empty() ? folder.path() / "carbon.db" : settings.database_file;
  // Reads come from memory, so a second server on this file would go on honouring what the first has revoked.
  CARBON_ASSIGN(const Descriptor only_writer,
                lock_out_other_servers(fs::weakly_canonical(database_file) += "-lock", database_file));
  CARBON_ASSIGN(const auto database, database::open_sqlite(database_file));
  CARBON_TRY(database::migrate(*database));
  CARBON_ASSIGN(const identity::Keyring keyring, open_keyring(*database, folder.path()));
  const storage::BuiltinStore::Options store_options{.folder = folder.path() / "store",
                                                     .secret = keyring.store_secret(),
                                                     .reserved_disk_bytes = settings.reserved_disk_bytes};
  CARBON_ASSIGN(const auto store, storage::BuiltinStore::open(store_options, clock));
  catalog::Catalog catalog{settings.catalog, *database, clock, keyring, {{"builtin", store.get()}}};
  CARBON_ASSIGN(const auto secret_file, set_up_admin(catalog, folder.path()));

  const api::Service service{catalog, settings.public_url};
  http::Router router;
  api::add_routes(router, service);
  api::s3::add_routes(router, *store, clock);

  const auto flush = [&] { return catalog.access_log.flush().and_then([&] { return catalog.usage.flush(); }); };
  const Periodic audit("Storing the audit", 500ms, flush);
  const Periodic expiry("Expiring tables", 1s, [&] { return catalog::expire_tables(catalog); });
  const Periodic sweep("Sweeping", 1min, [&] {
    store->expire_uploads();
    return catalog::forget_expired_keys(catalog);
  });

  CARBON_ASSIGN(auto server, http::Server::start(settings.server, router));
  const std::string url = local_url(settings.server.host, server->port());
  CARBON_TRY(folder.announce(url));
  greet(settings.public_url.empty() ? url : settings.public_url, folder.path(), secret_file);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  log::info("Stopping");
  server.reset();
  return flush();
}

}  // namespace

Noun serve_noun() { return {"serve", "Run the catalog", {{.parameters = setting_flags(), .run = serve}}}; }

}  // namespace carbon::cli
