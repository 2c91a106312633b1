#pragma once

#include "pgwire/login.h"
#include "pgwire/transaction.h"

namespace carbon::pgwire {

/// What a Parse has made.
struct Prepared {
  std::string text;
  Command command;
  std::vector<std::int32_t> types;                         ///< of its parameters; 0 until one is known
  std::optional<Places> places;                            ///< once it has been described
  std::optional<std::vector<sql::PgColumn>> told_columns;  ///< as the client last heard of them
};

/// What is left to send of a statement that has begun.
struct Outcome {
  std::string tag;
  bool counts = false;  ///< whether the number of rows that are sent follows the tag
  std::shared_ptr<Answer> rows;
  std::int64_t most_rows = INT64_MAX;
  bool skips_rows = false;
  bool is_binary = false;  ///< unless the client says
  std::optional<CopyFormat> copy;
};

/// What a Bind or a DECLARE has made.
struct Portal {
  std::shared_ptr<Prepared> prepared;
  std::vector<Value> values;
  Formats formats;
  std::optional<Outcome> outcome;
  bool holds = false;  ///< beyond a commit
  std::size_t savepoints_before = 0;
  bool is_committed = false;  ///< and so beyond a rollback too
};

/// All that a connection has between its statements, and what each statement does to that.
class Session {
 public:
  Session(const Service& service, Login login, const Variables& variables, Client& client, std::int32_t process)
      : login_(std::move(login)), client_(client), door_(service, client, process), transaction_(door_, variables) {}

  const Transaction& transaction() const { return transaction_; }

  /// An empty name replaces the last such.
  Result<void> add_prepared(const std::string& name, std::shared_ptr<Prepared> prepared);
  Result<void> add_portal(const std::string& name, std::shared_ptr<Portal> portal);
  Result<std::shared_ptr<Prepared>> prepared(const std::string& name) const;
  Result<std::shared_ptr<Portal>> portal(const std::string& name) const;
  void close(const Target& target);

  /// Gives its columns without running it. The types of its parameters are then known, as far as they can be.
  Result<std::vector<sql::PgColumn>> describe(Prepared& prepared);
  /// Begins its statement, or checks that it may go on. After that it has an outcome.
  Result<void> run(Portal& portal, Follows follows);

  /// The client waits, so statements outside a transaction commit.
  Result<void> sync();
  void fail();

 private:
  struct Running;

  Result<void> check_not_failed(const Command& command) const;
  Result<void> infer_types(Portal& portal);
  Result<void> commit();
  /// Of a transaction that ends.
  void close_portals(bool is_committing);

  const Login login_;
  Client& client_;
  Door door_;
  Transaction transaction_;
  std::map<std::string, std::shared_ptr<Prepared>> statements_;
  std::size_t statement_bytes_ = 0;
  std::map<std::string, std::shared_ptr<Portal>> portals_;
};

}  // namespace carbon::pgwire
