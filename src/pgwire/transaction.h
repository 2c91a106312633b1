#pragma once

#include "pgwire/door.h"

namespace carbon::pgwire {

/// What comes after a statement and before the client waits: the rest of its message, or the messages up to a Sync.
/// PostgreSQL makes one transaction of them all.
enum class Follows : std::uint8_t { nothing, perhaps_more, more };

/// A connection's transaction, and its settings, which a rollback restores.
///
/// Until its first write it holds nothing, and each query reads the newest tables. From then on, or from its first
/// query if it is `repeatable read`, it is held at the door.
class Transaction {
 public:
  Transaction(Door& door, const Variables& initial);

  enum class State : char { idle = 'I', open = 'T', failed = 'E' };
  State state() const { return state_; }
  const Variables& variables() const { return settings_.current; }

  Result<void> set(const SetVariables& command);
  Result<void> begin(const SetVariables& given_modes);
  /// Not for one that has failed. Without a BEGIN, it is of the statements since the client last waited.
  Result<void> commit();
  void roll_back();
  /// Called on any error.
  void fail();
  /// Gives that savepoint's number among all that the connection has made.
  Result<std::size_t> run(const Savepoint& command);
  std::size_t savepoints_made() const { return savepoints_made_; }

  /// Before a statement is sent. Refuses one that could not be rolled back with the rest.
  Result<void> admit(const catalog::Context& context, const Sort& sort, Follows follows);
  /// Once a write has succeeded.
  void count_write() { writes_ += door_.is_holding() ? 1 : 0; }

 private:
  struct Settings {
    Variables current;
    Variables lasting;  ///< without what was set for the transaction alone
  };
  struct Mark {
    std::string name;
    std::size_t number = 0;
    Settings settings;
    bool was_held = false;
    std::size_t writes = 0;
  };

  void end();
  Result<void> return_to(const Mark& mark);

  Door& door_;
  const Variables initial_;
  Settings settings_;
  State state_ = State::idle;
  std::optional<Variables> at_begin_;  ///< once a setting has changed
  std::size_t savepoints_made_ = 0;
  std::vector<Mark> marks_;
  std::size_t writes_ = 0;
  bool has_queried_ = false;
};

}  // namespace carbon::pgwire
