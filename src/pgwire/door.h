#pragma once

#include "pgwire/answer.h"
#include "pgwire/commands.h"
#include "pgwire/options.h"
#include "pgwire/spelling/spelling.h"
#include "pgwire/variables.h"
#include "sql/open_transaction.h"

namespace carbon::pgwire {

struct Service {
  catalog::Catalog& catalog;
  sql::StatementRunner& statements;
  Options options;
  std::function<void(int by)> connections_changed;
};

/// One connection's way to the SQL door. Each statement is one of the door's, unless a transaction is held there.
class Door {
 public:
  Door(const Service& service, Client& client, std::int32_t process)
      : service_(service), client_(client), process_(process) {}
  ~Door() { roll_back(); }

  struct Ask {
    const catalog::Context& context;
    const Variables& variables;
    const ForDoor& statement;
    std::span<const Value> values;
    bool only_describes = false;
  };
  /// Gives it once its columns are known.
  Result<std::shared_ptr<Answer>> send(const Ask& ask);

  /// From now on statements are steps of one transaction, which keeps a slot and an engine.
  Result<void> hold(const catalog::Context& context);
  bool is_holding() const { return held_ != nullptr; }
  /// Whether that transaction has ended by itself, as it does when a step fails.
  bool has_lost_hold() const { return held_ && held_->stream->await_end({}); }
  /// Each does nothing unless one is held.
  Result<void> commit();
  void roll_back();

 private:
  Result<std::shared_ptr<Answer>> submit(const Ask& ask, Spelling spelling, const sql::Engine& spelled_for);
  void make_room_for_step();

  const Service& service_;
  Client& client_;
  const std::int32_t process_;
  std::shared_ptr<Sent> held_;
  std::shared_ptr<sql::OpenTransaction> steps_;
  sql::StreamPtr last_step_;
};

}  // namespace carbon::pgwire
