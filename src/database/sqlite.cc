#include "database/sqlite.h"

#include <sqlite3.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <mutex>

#include "base/files.h"
#include "base/string_map.h"

namespace carbon::database {
namespace {

constexpr std::chrono::milliseconds lock_timeout{10'000};
constexpr std::size_t max_idle_readers = 4;

class Connection {
 public:
  static Result<std::unique_ptr<Connection>> open(const std::filesystem::path& file) {
    auto connection = std::make_unique<Connection>();
    sqlite3* handle = nullptr;
    const int code = sqlite3_open_v2(file.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection->handle_.reset(handle);
    if (code != SQLITE_OK) return connection->failure();
    sqlite3_busy_timeout(handle, static_cast<int>(lock_timeout.count()));
    CARBON_TRY(connection->run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"));
    return connection;
  }

  Result<void> run_script(const char* sql) {
    if (sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) return failure();
    return {};
  }

  Result<Rows> run(const Statement& statement) {
    CARBON_ASSIGN(sqlite3_stmt* const prepared, prepare(statement.sql));
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> reset(prepared, &sqlite3_reset);
    int index = 0;
    for (const Value& parameter : statement.parameters) {
      if (bind(prepared, ++index, parameter.data()) != SQLITE_OK) return failure();
    }
    Rows rows;
    int code = SQLITE_OK;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
      Row& row = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(prepared); ++column) row.push_back(read(prepared, column));
    }
    if (code != SQLITE_DONE) return failure();
    return rows;
  }

  bool in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

 private:
  using Prepared = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  Failure failure() const { return unavailable("The database failed: {}", sqlite3_errmsg(handle_.get())); }

  Result<sqlite3_stmt*> prepare(const char* sql) {
    if (const auto known = prepared_.find(std::string_view(sql)); known != prepared_.end()) return known->second.get();
    std::string text = sql;
    std::ranges::replace(text, '$', '?');  // SQLite would number `$2` by its position
    sqlite3_stmt* made = nullptr;
    if (sqlite3_prepare_v3(handle_.get(), text.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &made, nullptr) != SQLITE_OK) {
      return failure();
    }
    prepared_.emplace(sql, Prepared(made, &sqlite3_finalize));
    return made;
  }

  static int bind(sqlite3_stmt* prepared, int index, const Value::Data& data) {
    if (const auto* number = std::get_if<std::int64_t>(&data)) return sqlite3_bind_int64(prepared, index, *number);
    if (const auto* text = std::get_if<std::string>(&data)) {
      return sqlite3_bind_text64(prepared, index, text->data(), text->size(), nullptr, SQLITE_UTF8);
    }
    if (const auto* blob = std::get_if<Blob>(&data)) {
      return sqlite3_bind_blob64(prepared, index, blob->bytes.data(), blob->bytes.size(), nullptr);
    }
    return sqlite3_bind_null(prepared, index);
  }

  static Value read(sqlite3_stmt* prepared, int column) {
    const int type = sqlite3_column_type(prepared, column);
    if (type == SQLITE_NULL) return {};
    if (type == SQLITE_INTEGER) return sqlite3_column_int64(prepared, column);
    const auto* start = static_cast<const char*>(sqlite3_column_blob(prepared, column));
    std::string bytes(start, start + sqlite3_column_bytes(prepared, column));
    if (type == SQLITE_BLOB) return Blob{std::move(bytes)};
    return bytes;
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, &sqlite3_close};
  StringMap<Prepared> prepared_;
};

class SqliteTransaction final : public Transaction {
 public:
  /// `release` is called last, and frees the connection for its next user.
  static Result<std::unique_ptr<Transaction>> begin(Connection& connection, const char* sql,
                                                    std::move_only_function<void()> release) {
    auto transaction = std::make_unique<SqliteTransaction>(connection, std::move(release));
    CARBON_TRY(connection.run({sql}));
    return transaction;
  }

  SqliteTransaction(Connection& connection, std::move_only_function<void()> release)
      : connection_(connection), release_(std::move(release)) {}

  ~SqliteTransaction() override {
    if (connection_.in_transaction()) std::ignore = connection_.run({"ROLLBACK"});
    release_();
  }

  Result<std::vector<Rows>> run_all(std::span<const Statement> statements) override {
    // After some failures SQLite rolls back by itself, and would commit each later statement at once.
    if (std::exchange(failed_, true) || !connection_.in_transaction()) {
      return unavailable("The database has ended the transaction");
    }
    for (const Statement& statement : take_deferred()) CARBON_TRY(connection_.run(statement));
    std::vector<Rows> results;
    for (const Statement& statement : statements) {
      CARBON_ASSIGN(results.emplace_back(), connection_.run(statement));
    }
    failed_ = false;
    return results;
  }

  Result<void> run_script(const char* sql) override {
    CARBON_TRY(run_all({}));
    return connection_.run_script(sql);
  }

 private:
  Result<void> commit_with(std::span<const Statement> last) override {
    CARBON_TRY(run_all(last));
    const Result<Rows> committed = connection_.run({"COMMIT"});
    if (!committed) return outcome_unknown("{}{}", committed.error().message, unknown_outcome);
    return {};
  }

  Connection& connection_;
  std::move_only_function<void()> release_;
  bool failed_ = false;
};

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(std::filesystem::path file, std::unique_ptr<Connection> writer)
      : file_(std::move(file)), writer_(std::move(writer)) {}

  bool is_shared() const override { return false; }

  Result<std::unique_ptr<Transaction>> begin(Mode mode) override {
    if (mode == Mode::read) return begin_read();
    if (!writing_.try_lock_for(lock_timeout)) return unavailable("The database is busy: its write lock was not free");
    return SqliteTransaction::begin(*writer_, "BEGIN IMMEDIATE", [this] { writing_.unlock(); });
  }

  Result<bool> scrub() override {
    const std::scoped_lock lock(writing_);
    CARBON_TRY(writer_->run_script("VACUUM"));
    CARBON_ASSIGN(const Rows outcome, writer_->run({"PRAGMA wal_checkpoint(TRUNCATE)"}));
    if (outcome.at(0)[0].boolean()) return unavailable("A long read keeps the database's log from being emptied");
    return true;
  }

 private:
  Result<std::unique_ptr<Transaction>> begin_read() {
    CARBON_ASSIGN(std::unique_ptr<Connection> reader, take_reader());
    Connection& connection = *reader;
    return SqliteTransaction::begin(connection, "BEGIN", [this, held = std::move(reader)]() mutable {
      const std::scoped_lock lock(readers_mutex_);
      if (idle_readers_.size() < max_idle_readers) idle_readers_.push_back(std::move(held));
    });
  }

  Result<std::unique_ptr<Connection>> take_reader() {
    std::unique_lock lock(readers_mutex_);
    if (idle_readers_.empty()) {
      lock.unlock();
      return Connection::open(file_);
    }
    std::unique_ptr<Connection> reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
    return reader;
  }

  std::filesystem::path file_;
  std::timed_mutex writing_;
  std::unique_ptr<Connection> writer_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
};

}  // namespace

Result<std::unique_ptr<Database>> open_sqlite(const std::filesystem::path& file) {
  std::error_code error;
  if (!std::filesystem::exists(file, error) && !error) CARBON_TRY(write_private_file(file, ""));
  auto writer = Connection::open(file);
  if (!writer) return unavailable("Cannot open {}. {}", file.native(), writer.error().message);
  return std::make_unique<SqliteDatabase>(file, *std::move(writer));
}

Result<std::unique_ptr<Database>> open_scratch_sqlite() {
  CARBON_ASSIGN(auto only, Connection::open(":memory:"));
  return std::make_unique<SqliteDatabase>("", std::move(only));
}

}  // namespace carbon::database
