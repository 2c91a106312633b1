#pragma once

#include <functional>
#include <span>

#include "base/files.h"
#include "connections/settings.h"
#include "connections/wire.h"
#include "outbound/destinations.h"

namespace carbon::connections {

struct Listed {
  std::string schema;
  std::string name;
  bool is_view = false;
  std::string identity;  ///< another once it is recreated, becomes another kind of thing, or a view is redefined
  bool is_readable = true;
  bool hides_text = false;  ///< a view whose identity would not show a redefinition
};

/// Of a decimal in the engines.
constexpr std::int64_t max_precision = 38;

struct Column {
  std::string name;
  std::string origin_type;
  std::string base_type;  ///< in PostgreSQL, as choose_postgres_type() takes it
  bool is_nullable = true;
  std::string comment;
  Type type = Type::unsupported;
  std::int64_t precision = 0;
  std::int64_t scale = 0;

  // In the origin's SQL.
  std::string value;    ///< gives it as wire.h has it, or in hex if `is_hex`
  std::string equated;  ///< is equal to a literal wherever an engine would find it so; empty if there is none
  std::string ordered;  ///< compares exactly as in an engine; empty if there is none
  bool is_hex = false;
  bool is_uuid = false;           ///< the origin would refuse any other literal
  bool has_no_precision = false;  ///< a decimal whose values may have any number of digits

  /// As in `decimal(9,2)`.
  std::string type_text() const;
};

struct Shape {
  Listed table;
  std::string comment;
  std::vector<Column> columns;
};

struct Key {
  std::string name;
  std::string kind;  ///< primary, unique or foreign
  std::vector<std::string> columns;
  std::vector<std::string> target;  ///< a foreign key's schema and table
  std::vector<std::string> target_columns;

  bool operator==(const Key&) const = default;
};

/// Who may come to read a failure to connect. Only one with CONNECTION_MANAGE is told the cause, which may name the
/// host, the port, the user or the database. No later failure names those.
enum class Audience : bool { anyone, manager };

/// For anyone.
Failure cannot_reach(std::string_view connection);

/// A read-only session in a foreign database. Every call blocks. A failure is unavailable if the database did not
/// answer, and unprocessable if it refused. One thread at a time may use it, but for interrupt().
class Origin {
 public:
  using Cell = std::optional<std::string_view>;
  using Visit = std::function<Result<void>(std::span<const Cell>)>;
  /// Whether the caller may use what a table's name turns out to mean.
  using TableCheck = std::function<Result<void>(const Listed&)>;

  /// Only one for the catalog may not be silent for more than a minute.
  enum class Use : std::uint8_t { catalog, scan, replication };

  struct Login {
    std::string name;  ///< of the connection, for errors
    Settings settings;
    std::string password;
    Use use = Use::catalog;
    Audience audience = Audience::anyone;
    TableCheck check_table;  ///< may be empty
    outbound::Resolver resolver = outbound::resolve;
    // For a sync from PostgreSQL:
    std::string snapshot;         ///< one that another session has exported, and that this one is to read
    bool reads_any_type = false;  ///< as its text, if Carbon has no type for it
    Guard still_wanted;           ///< if set, it is asked ten times a second while the origin is silent
  };

  static Result<std::unique_ptr<Origin>> open(Login login);
  virtual ~Origin() = default;

  /// One query. It leaves out the database's own schemas, such as pg_catalog.
  virtual Result<std::vector<std::string>> schemas() = 0;
  /// One query, over the same schemas. Names match exactly.
  Result<std::vector<Listed>> tables(const std::optional<std::string>& schema, const std::optional<std::string>& name);
  /// For one that tables() has left out: whether it is certain not to exist, rather than hidden from this user.
  virtual Result<bool> is_gone(const std::string& schema, const std::string& name) = 0;
  virtual Result<Shape> shape_of(const Listed& table) = 0;
  Result<std::vector<Key>> keys_of(const Listed& table);

  const TableCheck& table_check() const { return login_.check_table; }
  /// Until the session ends, nobody can drop, rename or alter what has that name now.
  virtual Result<void> lock(const Listed& table) = 0;
  /// A condition that holds while the locked table's name leads to it; nothing if the lock is enough for that.
  virtual std::optional<std::string> still_named_sql(const Listed& table) const = 0;

  virtual std::string quoted_name(std::string_view name) const = 0;
  std::string full_name(const Listed& table) const { return quoted_name(table.schema) + '.' + quoted_name(table.name); }
  virtual std::string quoted_text(std::string_view text) const = 0;
  virtual std::string double_literal(std::string_view digits) const = 0;

  /// One statement. After a failure of `visit`, the session is of no more use.
  virtual Result<void> run(const std::string& sql, const Visit& visit) = 0;
  /// From any thread, without blocking: run() then fails soon, and stops its statement at the origin.
  virtual void interrupt() = 0;

 protected:
  /// Null is empty text.
  using Rows = std::vector<std::vector<std::string>>;

  static constexpr std::chrono::seconds connect_timeout{10};
  static constexpr std::chrono::seconds catalog_timeout{60};

  explicit Origin(Login login) : login_(std::move(login)) {}

  /// To the first of these IP addresses that answers.
  virtual Result<void> connect(const std::vector<std::string>& addresses) = 0;
  /// Gives the fields of Listed, in order. It may match names loosely.
  virtual std::string tables_sql(const std::optional<std::string>& schema,
                                 const std::optional<std::string>& name) const = 0;
  /// Gives a row for each column of each key: name, kind, column, and the target's schema, table and column.
  virtual std::string keys_sql(const Listed& table) const = 0;

  const Login& login() const { return login_; }
  Result<Rows> query(const std::string& sql);
  /// A file with the certificates to trust.
  Result<std::string> trusted_file();
  Failure unreachable(std::string_view reason) const;
  /// `code` is the origin's own for the error.
  Failure refusal(std::string_view reason, std::string_view code) const;

 private:
  bool names_the_login(std::string_view text) const;

  const Login login_;
  bool is_connected_ = false;
  Descriptor certificates_;
};

std::unique_ptr<Origin> make_postgres_origin(Origin::Login login);
std::unique_ptr<Origin> make_mysql_origin(Origin::Login login);

}  // namespace carbon::connections
