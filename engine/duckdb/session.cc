#include "engine/session.h"

#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <ranges>

#include "base/text.h"
#include "engine/duckdb/confinement.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/rows.h"
#include "engine/duckdb/setup.h"
#include "engine/duckdb/translation.h"
#include "engine/duckdb/write/finish.h"
#include "engine/duckdb/write/repair.h"
#include "engine/lake/commit.h"
#include "engine/results/arrow_result.h"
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
    Result<std::unique_ptr<Connection>> started = start_duckdb(setup_, files_, foreign_);
    if (!started) return unavailable("{}", read_error(started.error()).error.message);
    connection_ = *std::move(started);
    return {};
  }

  Result<void> run(const sql::Query& query, ResultWriter& results) override {
    for (int runs = 1;; ++runs) {
      CARBON_ASSIGN(const Translation statement, Translation::of(query, catalog_));
      if (statement.show) return show(*statement.show, query.connections, results);
      const Result<void> outcome =
          statement.verb > Verb::repair ? change_catalog(statement) : execute(statement, query, results);
      if (outcome || is_passed_over(statement, outcome.error())) return {};
      if (!failed_with(outcome, ErrorKind::commit_failed) || runs == max_runs)
        return Failure(as_fault(outcome.error()));
      lake::back_off(runs + 2);
    }
  }

 private:
  /// By IF EXISTS or IF NOT EXISTS.
  static bool is_passed_over(const Translation& statement, const Error& error) {
    if (!statement.is_conditional) return false;
    if (statement.verb == Verb::create_table || statement.verb == Verb::create_schema)
      return error.kind == ErrorKind::already_exists;
    return error.kind == ErrorKind::not_found;
  }

  Result<void> change_catalog(const Translation& statement) const {
    if (statement.verb == Verb::create_schema) return catalog_.create_namespace(statement.target);
    return statement.verb == Verb::drop_schema ? catalog_.drop_namespace(statement.target)
                                               : catalog_.drop_table(statement.target);
  }

  Result<void> execute(const Translation& translation, const sql::Query& query, ResultWriter& results) {
    CARBON_TRY(probe());
    foreign_.begin_statement();
    Statement statement(connection_->context(), catalog_, files_);
    statement.objects = translation.objects;
    statement.command = translation.command;
    statement.shadowed_words = translation.shadowed_words;
    statement.prunes = query.prunes;
    statement.only_explains = translation.only_explains;
    const bool reads = translation.verb == Verb::read;
    const auto run_and_commit = [&] -> Result<void> {
      if (translation.verb == Verb::repair) return repair(statement, translation.target, results);
      CARBON_ASSIGN(const auto rows,
                    connection_->query(translation.sql, translation.values, Connection::Streamed{reads}));
      if (statement.write && !statement.only_explains) CARBON_TRY(finish_write(*connection_, statement));
      // A definition gives a column, and no row.
      return copy_rows(*rows, reads, results);
    };
    const Result<void> done = run_and_commit();
    if (done) return {};
    if (statement.write && !statement.only_explains) statement.write->target->table.files->discard_written();
    return Failure(translation.explain(done.error()));
  }

  Result<void> repair(Statement& statement, const Name& name, ResultWriter& results) {
    const auto* table = std::get_if<lake::Table>(&statement.objects.at(name));
    if (table == nullptr) return not_found("There is no table {}", join(name, "."));
    CARBON_ASSIGN(const Repaired done, repair_table(*connection_, statement, *table));
    const std::string counts = fmt::format(
        "FROM (VALUES ({}::BIGINT, {}::BIGINT, {}::BIGINT, {}::BIGINT)) AS t(faults, files_removed, bytes_removed, "
        "files_added)",
        done.faults, done.files_removed, done.bytes_removed, done.files_added);
    CARBON_ASSIGN(const auto rows, connection_->query(counts, {}, Connection::Streamed::no));
    return copy_rows(*rows, true, results);
  }

  Result<std::vector<std::string>> names_for(const Show& wanted, const Name& connections) const {
    if (wanted.namespaces) return catalog_.namespaces();
    if (!std::ranges::contains(connections, wanted.space.front())) return catalog_.names_in(wanted.space);
    return foreign_.names_in(wanted.space);
  }

  Result<void> show(const Show& wanted, const Name& connections, ResultWriter& results) const {
    if (!wanted.namespaces && wanted.space.empty()) {
      return bad_request("Write SHOW TABLES FROM NAMESPACE, or give the statement a namespace");
    }
    CARBON_ASSIGN(const auto names, names_for(wanted, connections));
    arrow::StringBuilder builder;
    CARBON_TRY(from_arrow(builder.AppendValues(names)));
    CARBON_ASSIGN(const auto column, from_arrow(builder.Finish()));
    const auto schema = arrow::schema({arrow::field(wanted.namespaces ? "namespace" : "name", arrow::utf8())});
    return results.add(*arrow::RecordBatch::Make(schema, std::ssize(names), {column}));
  }

  const sql::SessionSetup setup_;
  lake::CatalogClient catalog_{setup_};
  ForeignClient foreign_{setup_};
  OpenableFiles files_;
  std::unique_ptr<Connection> connection_;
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
