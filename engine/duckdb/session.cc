#include "engine/session.h"

#include <dlfcn.h>

#include <fstream>

#include "base/text.h"
#include "engine/duckdb/confinement.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/load/load.h"
#include "engine/duckdb/refresh/refresh.h"
#include "engine/duckdb/setup.h"
#include "engine/duckdb/work.h"
#include "outbound/http_client.h"

namespace carbon::engine {
namespace duck {
namespace {

namespace fs = std::filesystem;

/// A statement that another commit has overtaken runs this many times in all.
constexpr int max_runs = 10;

fs::path library_path() {
  Dl_info library{};
  ::dladdr(::dlsym(RTLD_DEFAULT, "duckdb_library_version"), &library);
  return library.dli_fname;
}

std::string_view authority_of(std::string_view url) { return split(url, '/').at(2); }

std::uint16_t port_of(std::string_view url) {
  const std::int64_t usual = url.starts_with("https:") ? 443 : 80;
  return static_cast<std::uint16_t>(parse_integer(split(authority_of(url), ':').back()).value_or(usual));
}

/// With a kind that the statement API has.
Error as_fault(Error error) {
  if (error.message.contains("until v3")) error.message += "; give the table the property 'format-version' = 3";
  if (error.kind == ErrorKind::already_exists) error.kind = ErrorKind::bad_request;
  if (error.kind == ErrorKind::outcome_unknown) error.kind = ErrorKind::unavailable;
  if (error.kind == ErrorKind::commit_failed) {
    error.message =
        fmt::format("The statement ran {} times, and each time its table changed under it: {}. Send it again", max_runs,
                    error.message);
  }
  return error;
}

class DuckDbSession final : public Session {
 public:
  explicit DuckDbSession(sql::SessionSetup setup) : setup_(std::move(setup)) {}

  Result<void> probe() override {
    if (connection_) return {};
    Result<std::unique_ptr<Connection>> started = start_duckdb(setup_, files_, foreign_, inputs_);
    if (!started) return unavailable("{}", read_error(started.error()).error.message);
    connection_ = *std::move(started);
    return {};
  }

  Result<void> run(const sql::Query& query, ResultWriter& results) override {
    CARBON_TRY(probe());
    CARBON_TRY(set_time_zone(query.time_zone));
    CARBON_ASSIGN(const Request request, query.load || query.refresh
                                             ? Request()
                                             : split_request(Rewriting(with_plain_spaces(query.text)), query.purpose));
    Extent extent = Extent::samples;
    const auto run_once = [&](const Work& work) {
      if (query.load) return run_load(work, setup_, inputs_, extent);
      return query.refresh ? run_refresh(work) : run_request(work, request);
    };
    for (int runs = 1;; ++runs) {
      lake::Transaction transaction(catalog_);
      const Result<void> outcome = run_once({*connection_, files_, foreign_, transaction, query, results});
      if (outcome) return {};
      transaction.discard();
      if (!failed_with(outcome, ErrorKind::commit_failed) || runs == max_runs)
        return Failure(as_fault(outcome.error()));
      lake::back_off(runs + 2);
    }
  }

 private:
  Result<void> set_time_zone(const std::string& zone) {
    if (zone == time_zone_) return {};
    if (!connection_->run("SET GLOBAL TimeZone = " + quoted_text(zone)))
      return bad_request("There is no time zone {}", zone);
    time_zone_ = zone;
    return {};
  }

  const sql::SessionSetup setup_;
  lake::CatalogClient catalog_{setup_};
  ForeignClient foreign_{setup_};
  OpenableFiles files_;
  Inputs inputs_;
  std::unique_ptr<Connection> connection_;
  std::string time_zone_ = "UTC";
};

}  // namespace
}  // namespace duck

Result<std::unique_ptr<Session>> make_duckdb_session(const sql::SessionSetup& setup) {
  std::filesystem::current_path(setup.spill_folder);
  // Should the machine run out of memory, this process goes before the catalog.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  if (setup.confined) {
    Reach reach{.readable = {duck::library_path().parent_path()}, .writable = setup.spill_folder};
    if (const auto certificates = outbound::system_certificates()) reach.readable.emplace_back(*certificates);
    if (!setup.probe) reach.ports = {duck::port_of(setup.catalog_url), duck::port_of(setup.storage_url)};
    CARBON_TRY(confine(reach));
  }
  return std::make_unique<duck::DuckDbSession>(setup);
}

}  // namespace carbon::engine
