#pragma once

#include "connections/origin.h"

namespace carbon::connections {

/// What a sync needs of PostgreSQL beyond reading tables.
class PostgresSession : public Origin {
 public:
  using Origin::query;
  using Origin::Rows;

  /// The login must be PostgreSQL's.
  static Result<std::unique_ptr<PostgresSession>> open(Login login);

  /// As it is, outside any transaction, so it may write. On a session for replication it can be one of that protocol's
  /// commands.
  virtual Result<Rows> execute(const std::string& command) = 0;
  /// Until release(), all queries are in one transaction.
  virtual Result<void> hold() = 0;
  virtual Result<void> release() = 0;
  /// Begins such a transaction, whose moment other sessions can read for as long as it lasts, and gives its name.
  virtual Result<std::string> export_snapshot() = 0;

  // After START_REPLICATION:
  /// Nothing if none has come within a tenth of a second.
  virtual Result<std::optional<std::string>> next_message() = 0;
  virtual Result<void> send_message(std::string_view message) = 0;

 protected:
  using Origin::Origin;
};

}  // namespace carbon::connections
