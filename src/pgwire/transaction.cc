#include "pgwire/transaction.h"

#include "base/text.h"

namespace carbon::pgwire {
namespace {

constexpr std::size_t max_savepoints = 100;
/// Each makes a snapshot, and files of its own.
constexpr std::size_t max_transaction_writes = 1000;

void take_defaults(Variables& variables) {
  for (const std::string name : {"transaction_isolation", "transaction_read_only"})
    variables.set(name, variables["default_" + name]).value();
}

}  // namespace

Result<void> Transaction::set(const SetVariables& command) {
  Settings next = settings_;
  for (const auto& [name, given] : command.values) {
    if (name.empty()) next = {initial_, initial_};
    const auto* first = initial_.find(name);
    if (name.empty() || (!given && first == nullptr && next.current.find(name) == nullptr)) continue;
    const std::string value = given.value_or(first != nullptr ? first->second : "");
    CARBON_TRY(next.current.set(name, value));
    if (!command.is_local) CARBON_TRY(next.lasting.set(name, value));
  }
  if (has_queried_ && next.current["transaction_isolation"] != variables()["transaction_isolation"])
    return with_state(state::in_transaction, "A transaction's isolation level is set before its first query");
  if (state_ == State::idle) next.current = next.lasting;
  if (state_ == State::idle) take_defaults(next.current);
  settings_ = std::move(next);
  return {};
}

Result<void> Transaction::begin(const SetVariables& modes) {
  if (state_ != State::idle) return set(modes);
  at_begin_ = settings_.lasting;
  state_ = State::open;
  const Result<void> done = set(modes);
  if (!done) roll_back();
  return done;
}

void Transaction::end_with(Variables variables) {
  take_defaults(variables);
  settings_ = {variables, variables};
  state_ = State::idle;
  marks_.clear();
}

Result<void> Transaction::commit() {
  if (state_ == State::failed) roll_back();
  const Result<void> committed = door_.commit();
  if (!committed) roll_back();
  if (state_ != State::idle) end_with(settings_.lasting);
  writes_ = 0;
  has_queried_ = false;
  return committed;
}

void Transaction::roll_back() {
  door_.roll_back();
  if (state_ != State::idle) end_with(at_begin_.value());
  writes_ = 0;
  has_queried_ = false;
}

void Transaction::fail() {
  if (state_ == State::idle) return roll_back();
  state_ = State::failed;
  // Only a savepoint could bring it back.
  if (marks_.empty()) door_.roll_back();
}

Result<void> Transaction::return_to(const Mark& mark) {
  if (!mark.was_held) {
    door_.roll_back();
  } else if (mark.writes != writes_ || !door_.is_holding() || door_.has_lost_hold()) {
    return with_state(
        state::not_supported,
        "Carbon cannot undo a part of a transaction that had written before the savepoint; roll it all back");
  }
  settings_ = mark.settings;
  writes_ = mark.writes;
  state_ = State::open;
  return {};
}

Result<void> Transaction::run(const Savepoint& command) {
  if (state_ == State::idle)
    return with_state(state::no_transaction, "A savepoint is a part of a transaction; BEGIN one");
  if (command.deed == Savepoint::Deed::make) {
    if (marks_.size() == max_savepoints) return too_large("A transaction has at most {} savepoints", max_savepoints);
    marks_.push_back({command.name.substr(0, kib), settings_, door_.is_holding(), writes_});
    return {};
  }
  const auto found = std::ranges::find_last(marks_, command.name, &Mark::name).begin();
  if (found == marks_.end()) return with_state(state::no_savepoint, "There is no savepoint " + command.name);
  const bool stays = command.deed == Savepoint::Deed::return_to;
  if (stays) CARBON_TRY(return_to(*found));
  marks_.erase(found + (stays ? 1 : 0), marks_.end());
  return {};
}

Result<void> Transaction::admit(const catalog::Context& context, const Sort& sort, Follows follows) {
  if (sort.changes() && variables().is_on("transaction_read_only"))
    return with_state(state::read_only, "The transaction is read-only");
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(context.tenant()));
  const bool is_open = state_ == State::open;
  has_queried_ = is_open;
  if (sort.kind == Sort::Kind::write && engine->is_embedded) {
    if (writes_ == max_transaction_writes)
      return too_large("A transaction has at most {} writes. Give each INSERT many rows, or use `carbon load`",
                       max_transaction_writes);
    return is_open || follows != Follows::nothing ? door_.hold(context) : Result<void>();
  }
  if (sort.changes() && (is_open || door_.is_holding() || follows == Follows::more)) {
    return with_state(state::in_transaction,
                      concat(engine->is_embedded ? "This statement" : "On Spark each write",
                             " commits by itself, and could not be rolled back. Send it alone, with autocommit on"));
  }
  if (sort.kind == Sort::Kind::query && is_open && variables()["transaction_isolation"] == "repeatable read") {
    if (!engine->is_embedded) return with_state(state::not_supported, "On Spark a transaction is only read committed");
    return door_.hold(context);
  }
  return {};
}

}  // namespace carbon::pgwire
