#pragma once

#include <functional>

#include "admin/platform.h"
#include "admin/tenants.h"
#include "auth/authentication.h"
#include "database/migrations.h"
#include "database/sqlite.h"
#include "sql/engines.h"
#include "storage/builtin_store.h"
#include "support.h"
#include "tables/commit.h"
#include "tables/core.h"
#include "tables/create.h"
#include "tables/namespaces.h"

namespace carbon::testing {

/// A real SQLite database, one of whose calls a test can break or hold up.
class FaultyDatabase final : public database::Database {
 public:
  explicit FaultyDatabase(const std::filesystem::path& file) : real_(must(database::open_sqlite(file))) {
    must(database::migrate(*real_));
  }

  bool is_shared() const override { return false; }

  Result<std::unique_ptr<database::Transaction>> begin(database::Mode mode) override {
    if (down) return unavailable("The database is down");
    if (mode == database::Mode::read) return real_->begin(mode);
    if (before_next_write) std::exchange(before_next_write, nullptr)();
    return std::make_unique<Writing>(*this, must(real_->begin(mode)));
  }

  bool down = false;
  std::string failing_sql;                  ///< statements that contain it fail
  std::function<void()> before_next_write;  ///< runs once
  /// Runs once, in place of a commit. It may make the real one.
  std::function<Result<void>(database::Transaction&)> next_commit;
  std::atomic<int> commits = 0;

 private:
  class Writing final : public database::Transaction {
   public:
    Writing(FaultyDatabase& faults, std::unique_ptr<Transaction> real) : faults_(faults), real_(std::move(real)) {}

    Result<std::vector<database::Rows>> run_all(std::span<const database::Statement> statements) override {
      CARBON_TRY(pass_on(take_deferred()));
      return pass_on(statements);
    }
    Result<void> run_script(const char* sql) override { return real_->run_script(sql); }

   private:
    Result<std::vector<database::Rows>> pass_on(std::span<const database::Statement> statements) {
      std::vector<database::Statement> passed(statements.begin(), statements.end());
      for (database::Statement& statement : passed) {
        const std::string& failing = faults_.failing_sql;
        if (!failing.empty() && std::string_view(statement.sql).contains(failing))
          statement = {"SELECT [The disk failed]"};
      }
      return real_->run_all(passed);
    }

    Result<void> commit_with(std::span<const database::Statement> last) override {
      CARBON_TRY(pass_on(last));
      ++faults_.commits;
      return faults_.next_commit ? std::exchange(faults_.next_commit, nullptr)(*real_) : real_->commit();
    }

    FaultyDatabase& faults_;
    std::unique_ptr<Transaction> real_;
  };

  std::unique_ptr<database::Database> real_;
};

class OneMasterKey final : public identity::MasterKeys {
 public:
  Result<std::vector<std::string>> all() const override { return std::vector{std::string(32, 'k')}; }
  Result<std::string> next() override { return bad_request("There is no other key"); }
  Result<void> settle(const std::string&) override { return {}; }
};

/// A catalog with the tenant `default`, its namespace `sales`, and the table `sales.orders`.
class CatalogTest : public ::testing::Test {
 protected:
  static constexpr std::string_view secret = "a secret of the tests";

  CatalogTest() {
    must(catalog::set_up_platform(*server, {std::string(secret)}));
    must(catalog::create_namespace(admin(), {"sales"}, {}));
    table = must(create("orders")).table;
  }

  /// Another process's view of the same database and store.
  std::unique_ptr<catalog::Catalog> start(catalog::Options options = {}) {
    options.engines = sql::known_engines();
    auto made = std::make_unique<catalog::Catalog>(options, db, clock, master_keys, store);
    catalog::add_core(*made);
    return made;
  }

  static catalog::Context as(catalog::Catalog& on, std::string_view client_id, std::string_view client_secret) {
    identity::Caller caller = must(catalog::authenticate_client(on, client_id, client_secret, this_instant()));
    caller.operation = OperationId::random();
    return must(catalog::Context::in_tenant(on, caller, "default", {"test"}, Blocking::allowed));
  }

  catalog::Context admin() { return as(*server, "admin", secret); }

  static iceberg::CreateTable new_table(std::string_view name, std::optional<std::string> location = {}) {
    iceberg::CreateTable request = must(iceberg::parse_create_table(parsed(
        R"({"name": "t", "schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}})")));
    request.name = name;
    request.location = std::move(location);
    return request;
  }

  Result<catalog::Loaded> create(std::string_view name) {
    return catalog::create_table(admin(), {"sales"}, new_table(name));
  }

  /// Adds the snapshot `id` to main, which must be at `id - 1`.
  catalog::NamedCommit append(int id, std::string_view to = "orders") const {
    const std::string text = fmt::format(
        R"({{"requirements": [{{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": {1}}}], "updates": [
          {{"action": "add-snapshot", "snapshot": {{"snapshot-id": {0}, "sequence-number": {0}, "timestamp-ms": {2},
            "manifest-list": "s3://x/{0}", "summary": {{"operation": "append", "total-records": "{0}"}}}}}},
          {{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": {0}}}]}})",
        id, id == 1 ? "null" : std::to_string(id - 1), clock.now_ms());
    return {{{"sales"}, std::string(to)}, must(iceberg::parse_table_commit(parsed(text))), text};
  }

  /// What a freshly started server finds of the table: snapshots, rows by the facts, and commits in the ledger.
  std::tuple<std::size_t, std::int64_t, std::int64_t> stored() {
    const auto fresh = start();
    const auto loaded =
        must(catalog::load(as(*fresh, "admin", secret), catalog::Kind::table, orders, catalog::WantKey::no));
    return {must(catalog::parse_table(*loaded.metadata)).snapshots.size(), loaded.table->facts.rows.value(),
            must(db.read({"SELECT count(*) FROM ledger WHERE type = 'table.committed'"}))[0][0].integer()};
  }

  std::ptrdiff_t files_in_store() const {
    return std::ranges::count_if(std::filesystem::recursive_directory_iterator(folder.path() / "store/lakehouse"),
                                 [](const auto& entry) { return entry.is_regular_file(); });
  }

  TemporaryFolder folder;
  ManualClock clock;
  FaultyDatabase db{folder.path() / "carbon.db"};
  OneMasterKey master_keys;
  catalog::BuiltinPtr store = must(storage::BuiltinStore::open({folder.path() / "store", "s"}, clock));
  std::unique_ptr<catalog::Catalog> server = start();
  const catalog::TableName orders{{"sales"}, "orders"};
  catalog::TablePtr table;
};

}  // namespace carbon::testing
