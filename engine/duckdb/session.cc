#include "engine/session.h"

#include <dlfcn.h>

#include <fstream>

#include "base/text.h"
#include "engine/duckdb/confinement.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/load/load.h"
#include "engine/duckdb/postgres/catalog.h"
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
Error as_fault(Error error, int runs) {
  if (error.message.contains("until v3")) error.message += "; give the table the property 'format-version' = 3";
  if (error.kind == ErrorKind::already_exists) error.kind = ErrorKind::bad_request;
  if (error.kind == ErrorKind::outcome_unknown) error.kind = ErrorKind::unavailable;
  if (error.kind == ErrorKind::commit_failed && runs == 1) {
    error.message = concat("A table has changed under the transaction: ", error.message, ". Begin it again");
  } else if (error.kind == ErrorKind::commit_failed) {
    error.message = fmt::format(
        "The statement ran {} times, and each time its table changed under it: {}. Send it again", runs, error.message);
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
    if (query.step != sql::Step::next && query.step != sql::Step::commit) roll_back();
    if (query.step == sql::Step::none) return run_alone(query, results);
    if (query.step == sql::Step::first) open_.emplace(catalog_);
    const Result<void> outcome = without_exceptions([&] { return continue_transaction(query, results); });
    if (!outcome || query.step == sql::Step::commit) roll_back();
    return outcome.transform_error([](const Error& error) { return as_fault(error, 1); });
  }

 private:
  Result<Request> prepare(const sql::Query& query) {
    CARBON_TRY(probe());
    CARBON_TRY(set_time_zone(query.time_zone));
    if (query.load || query.refresh) return Request();
    return split_request(Rewriting(with_plain_spaces(query.text)), query.purpose);
  }

  void roll_back() {
    if (open_) open_->discard();
    open_.reset();
  }

  Result<void> continue_transaction(const sql::Query& query, ResultWriter& results) {
    if (query.step == sql::Step::rollback) return {};
    if (query.step == sql::Step::commit) return open_ ? open_->commit() : Result<void>();
    if (query.pg_catalog) return pg_catalog_.run(query, results);
    CARBON_ASSIGN(const Request request, prepare(query));
    return run_step({*connection_, files_, foreign_, open_.value(), query, results}, request);
  }

  Result<void> run_alone(const sql::Query& query, ResultWriter& results) {
    if (query.pg_catalog) return pg_catalog_.run(query, results);
    CARBON_ASSIGN(const Request request, prepare(query));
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
        return Failure(as_fault(outcome.error(), runs));
      lake::back_off(runs + 2);
    }
  }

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
  std::optional<lake::Transaction> open_;  ///< between the steps of one
  postgres::Catalog pg_catalog_{setup_, foreign_};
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
