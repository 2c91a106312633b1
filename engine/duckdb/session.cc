#include "engine/session.h"

#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <ranges>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "engine/duckdb/confinement.h"
#include "engine/duckdb/connection.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/foreign_scan.h"
#include "engine/duckdb/rows.h"
#include "engine/duckdb/spellings.h"
#include "engine/duckdb/spill.h"
#include "engine/duckdb/translation.h"
#include "engine/duckdb/user.h"
#include "engine/results/arrow_result.h"
#include "outbound/http_client.h"

namespace carbon::engine {
namespace duck {
namespace {

namespace fs = std::filesystem;

/// Its extensions lie beside it.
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

class DuckDbSession final : public Session {
 public:
  explicit DuckDbSession(sql::SessionSetup setup) : setup_(std::move(setup)) {}

  Result<void> probe() override {
    return start().transform([](const auto&) {});
  }

  Result<void> run(const sql::Query& query, ResultWriter& results) override {
    CARBON_ASSIGN(const Translation plain, Translation::of(query, nullptr));
    if (plain.show) return show(*plain.show, query.connections, results);
    foreign_.begin_statement();
    Result<void> outcome = execute(plain, results);
    if (!failed_with(outcome, ErrorKind::not_found) || foreign_.failure()) return outcome;
    // DuckDB knows no Iceberg views, so one is a missing table to it.
    CARBON_ASSIGN(const Translation with_views, Translation::of(query, &catalog_));
    return with_views.sql == plain.sql ? outcome : execute(with_views, results);
  }

 private:
  Result<std::unique_ptr<Connection>> start() const {
    const fs::path library = library_path();
    const Properties settings{{"allow_community_extensions", "false"},
                              {"allow_persistent_secrets", "false"},
                              {"autoinstall_known_extensions", "false"},
                              {"autoload_known_extensions", "false"},
                              {"max_temp_directory_size", fmt::format("{}B", 8 * setup_.memory_bytes)},
                              {"memory_limit", fmt::format("{}B", setup_.memory_bytes)},
                              {"temp_directory", setup_.spill_folder}};
    CARBON_ASSIGN(auto connection, Connection::open(settings).transform_error(not_up));
    bound_spill(*connection, setup_);
    for (const char* name : {"avro", "httpfs", "iceberg"}) {
      const fs::path file = library.parent_path() / concat(name, ".duckdb_extension");
      CARBON_TRY(connection->run("LOAD " + quoted_text(file.native())).transform_error(not_up));
    }
    return connection;
  }

  Result<std::unique_ptr<Connection>> attach() {
    CARBON_ASSIGN(auto connection, start());
    add_foreign_function(*connection, foreign_);
    CARBON_TRY(set_user(*connection, setup_.user).transform_error(not_up));
    const std::vector<std::string> script{
        "SET errors_as_json = true", "SET GLOBAL TimeZone = 'UTC'",
        // For a suggestion it would list every schema, and remember their spellings.
        "SET GLOBAL catalog_error_max_schemas = 0",
        "SET GLOBAL ca_cert_file = " + quoted_text(outbound::system_certificates().value_or("")),
        // A table that came without a key is asked for here, and refused, rather than at AWS.
        "SET GLOBAL s3_endpoint = " + quoted_text(authority_of(setup_.storage_url)),
        fmt::format("SET GLOBAL s3_use_ssl = {}", setup_.storage_url.starts_with("https:")),
        "SET GLOBAL s3_url_style = 'path'",
        // Otherwise a path in a manifest could name another endpoint after a question mark.
        "SET GLOBAL s3_url_compatibility_mode = true",
        // By default it deletes a commit's files after any error, even if the commit has landed.
        fmt::format("ATTACH {} AS {} (TYPE iceberg, ENDPOINT {}, TOKEN {}, DEFAULT_REGION 'us-east-1',"
                    " REMOVE_FILES_ON_DELETE false)",
                    quoted_text(setup_.warehouse), catalog_name, quoted_text(setup_.catalog_url),
                    quoted_text(setup_.token)),
        fmt::format("SET allowed_directories = [{}, {}]", quoted_text(concat("s3://", setup_.bucket, "/")),
                    quoted_text(setup_.spill_folder)),
        "SET enable_external_access = false", "SET lock_configuration = true"};
    for (const std::string& statement : script) CARBON_TRY(connection->run(statement).transform_error(not_up));
    return connection;
  }

  static Error not_up(const Error& error) { return {ErrorKind::unavailable, read_error(error).error.message}; }

  /// DuckDB remembers spellings, and whether a schema exists, for as long as the catalog is attached. So this starts it
  /// afresh whenever what it remembers could be wrong for these names.
  Result<void> connect_for(const std::vector<Name>& names) {
    const auto is_schema = [](const Name& name) { return name.size() == 2; };
    const auto is_respelled = [&](const Name& name) { return spellings_.add(name).has_value(); };
    if (!connection_ || is_spent_ || std::ranges::any_of(names, is_schema) ||
        std::ranges::any_of(names, is_respelled)) {
      connection_.reset();
      spellings_ = {};
      found_schemas_.clear();
      std::ranges::for_each(names, is_respelled);
      CARBON_ASSIGN(connection_, attach());
    }
    is_spent_ = std::ranges::any_of(names, is_schema);
    for (const Name& name : names) {
      if (found_schemas_.contains(name[1])) continue;
      CARBON_ASSIGN(const bool found, catalog_.has_namespace(split(name[1], '.') | std::ranges::to<Name>()));
      if (found) found_schemas_.insert(name[1]);
      is_spent_ = is_spent_ || !found;
    }
    return {};
  }

  Result<void> execute(const Translation& statement, ResultWriter& results) {
    CARBON_TRY(connect_for(statement.names));
    const Result<void> ran = connection_->run(statement.sql, statement.values, [&](duckdb::QueryResult& rows) {
      // A definition gives a column, and no row.
      return copy_rows(rows, !statement.writes, results);
    });
    // DuckDB ends a query that was not read through only at the next one. Until then a foreign table stays locked.
    if (!ran || results.is_truncated()) std::ignore = connection_->run("SELECT 1");
    if (ran) return {};
    if (const std::optional<Error> failure = foreign_.failure()) return Failure(*failure);
    Error error = statement.explain(ran.error());
    if (!statement.writes && error.kind == ErrorKind::unprocessable) error.kind = ErrorKind::bad_request;
    return Failure(error);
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
  const CatalogClient catalog_{setup_};
  ForeignClient foreign_{setup_};
  std::unique_ptr<Connection> connection_;
  Spellings spellings_;  ///< that the connection has met
  std::set<std::string> found_schemas_;
  bool is_spent_ = false;
};

}  // namespace
}  // namespace duck

Result<std::unique_ptr<Session>> make_duckdb_session(const sql::SessionSetup& setup) {
  // DuckDB makes a folder for a CREATE TABLE AS in the current one.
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
