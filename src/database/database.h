#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "base/result.h"

namespace carbon::database {

struct Blob {
  std::string bytes;
};

/// A parameter or a column. Ids are stored as hex text, and booleans as 0 or 1.
class Value {
 public:
  using Data = std::variant<std::monostate, std::int64_t, std::string, Blob>;

  Value() = default;
  Value(std::integral auto number) : data_(static_cast<std::int64_t>(number)) {}
  Value(std::string text) : data_(std::move(text)) {}
  Value(std::string_view text) : data_(std::string(text)) {}
  Value(Blob blob) : data_(std::move(blob)) {}
  Value(const Uuid& id) : data_(id.hex()) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}

  const Data& data() const { return data_; }

  // Reading a column as another type than the schema gives it is a fault in Carbon, and throws.
  bool is_null() const { return data_.index() == 0; }
  std::int64_t integer() const { return std::get<std::int64_t>(data_); }
  bool boolean() const { return integer() != 0; }
  const std::string& text() const { return std::get<std::string>(data_); }
  const std::string& bytes() const { return std::get<Blob>(data_).bytes; }
  template <class Id>
  Id id() const {
    return Id::parse(text()).value();
  }
  std::optional<std::int64_t> optional_integer() const { return is_null() ? std::nullopt : std::optional(integer()); }
  std::optional<std::string> optional_text() const { return is_null() ? std::nullopt : std::optional(text()); }

 private:
  Data data_;
};

using Row = std::vector<Value>;
using Rows = std::vector<Row>;

/// SQL in the dialect that SQLite and PostgreSQL share, with `$1` for parameters. The text is a literal, so users' text
/// cannot become SQL. Text parameters must be UTF-8 without NUL, which is all that PostgreSQL takes.
struct Statement {
  const char* sql;
  std::vector<Value> parameters;
};

/// A piece of SQL that is in the source code.
struct Literal {
  consteval Literal(const char* sql) : text(sql) {}
  std::string_view text;
};

/// Keeps SQL that was put together from literals for the life of the process, so that a Statement can have it.
const char* intern(std::string sql);

/// How the message of a commit ends that may have been stored.
inline constexpr std::string_view unknown_outcome = "; the change may or may not be stored";

/// Rolls back unless committed. Belongs to the thread that began it. After any failure it cannot commit.
class Transaction {
 public:
  virtual ~Transaction() = default;

  /// In order, and in one round trip. A failure is `unavailable`.
  virtual Result<std::vector<Rows>> run_all(std::span<const Statement> statements) = 0;
  /// Several statements without parameters, for migrations.
  virtual Result<void> run_script(const char* sql) = 0;
  /// Durable on success. A failure is `unavailable` if nothing was stored, and `outcome_unknown` if it may have been.
  Result<void> commit();

  Result<Rows> run(const Statement& statement);
  /// Leaves a write to go with the next run or the commit, which then reports its failure.
  void defer(Statement statement) { deferred_.push_back(std::move(statement)); }

 protected:
  std::vector<Statement> take_deferred() { return std::exchange(deferred_, {}); }

 private:
  virtual Result<void> commit_with(std::span<const Statement> last) = 0;

  std::vector<Statement> deferred_;
};

enum class Mode : std::uint8_t {
  read,   ///< sees one consistent state, which has everything committed before its first statement
  write,  ///< each statement sees all that is committed; lock a row to keep other writers away
  alone,  ///< a write that waits for, and keeps out, every other of this mode; it has no time limit
};

/// Every call but is_shared() may block, and all are safe from any thread.
class Database {
 public:
  virtual ~Database() = default;

  /// Whether other processes may change it.
  virtual bool is_shared() const = 0;
  virtual Result<std::unique_ptr<Transaction>> begin(Mode mode) = 0;

  /// Overwrites what deleted and replaced rows have left in the files, and gives true; or gives false if that is out of
  /// Carbon's hands. Writers wait meanwhile.
  virtual Result<bool> scrub() { return false; }

  /// Each in a transaction of its own.
  virtual Result<Rows> read(const Statement& statement);
  Result<void> write(std::vector<Statement> statements);
  /// For a write that gives a row for each that it changes, and is safe to repeat: any failure is `unavailable`.
  Result<Rows> write_returning(const Statement& statement);
};

}  // namespace carbon::database
