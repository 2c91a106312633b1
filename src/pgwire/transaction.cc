#include "pgwire/transaction.h"

#include "base/text.h"

namespace carbon::pgwire {
namespace {

constexpr std::size_t max_savepoints = 100;
/// Each makes a snapshot, and files of its own.
constexpr std::size_t max_transaction_writes = 1000;

constexpr std::array modes{"transaction_isolation", "transaction_read_only"};

void take_defaults(Variables& variables) {
  for (const char* mode : modes) variables.set(mode, variables[concat("default_", mode)]).value();
}

}  // namespace

Transaction::Transaction(Door& door, const Variables& initial)
    : door_(door), initial_(initial), settings_{initial, initial} {
  take_defaults(settings_.current);
}

Result<void> Transaction::set(const SetVariables& command) {
  Settings next = settings_;
  for (const auto& [name, given] : command.values) {
    if (name.empty()) {
      next = {initial_, initial_};
      for (const char* mode : modes) CARBON_TRY(next.current.set(mode, variables()[mode]));
      continue;
    }
    const auto* first = initial_.find(name);
    if (!given && first == nullptr && next.current.find(name) == nullptr) continue;
    const std::string value = given.value_or(first != nullptr ? first->second : "");
    CARBON_TRY(next.current.set(name, value));
    if (!command.is_local) CARBON_TRY(next.lasting.set(name, value));
    if (state_ == State::idle && to_lower(name).starts_with("default_transaction_")) take_defaults(next.current);
  }
  if (has_queried_ && next.current["transaction_isolation"] != variables()["transaction_isolation"])
    return with_state(state::in_transaction, "A transaction's isolation level is set before its first query");
  if (!at_begin_) at_begin_ = settings_.lasting;
  settings_ = std::move(next);
  return {};
}

Result<void> Transaction::begin(const SetVariables& given_modes) {
  if (!given_modes.values.empty()) CARBON_TRY(set(given_modes));
  state_ = State::open;
  return {};
}

void Transaction::end() {
  if (std::exchange(at_begin_, std::nullopt)) {
    settings_.current = settings_.lasting;
    take_defaults(settings_.current);
  }
  state_ = State::idle;
  marks_.clear();
  writes_ = 0;
  has_queried_ = false;
}

Result<void> Transaction::commit() {
  const Result<void> committed = door_.commit();
  committed ? end() : roll_back();
  return committed;
}

void Transaction::roll_back() {
  door_.roll_back();
  if (at_begin_) settings_.lasting = *at_begin_;
  end();
}

void Transaction::fail() {
  if (state_ == State::idle) return roll_back();
  state_ = State::failed;
  // Only a savepoint could bring it back.
  if (marks_.empty()) door_.roll_back();
}

Result<void> Transaction::return_to(const Mark& mark) {
  // With nothing written since, it goes on as it is. Otherwise all that is held goes, and with that the moment it
  // reads.
  const bool is_intact = mark.writes == writes_ && door_.is_holding() && !door_.has_lost_hold();
  const bool keeps_moment = door_.is_holding() && variables()["transaction_isolation"] == "repeatable read";
  if (!is_intact && (mark.was_held || keeps_moment))
    return with_state(state::not_supported, "Carbon cannot undo only this part of the transaction; roll it all back");
  if (!is_intact) door_.roll_back();
  settings_ = mark.settings;
  writes_ = mark.writes;
  state_ = State::open;
  return {};
}

Result<std::size_t> Transaction::run(const Savepoint& command) {
  if (state_ == State::idle)
    return with_state(state::no_transaction, "A savepoint is a part of a transaction; BEGIN one");
  if (command.deed == Savepoint::Deed::make) {
    if (marks_.size() == max_savepoints) return too_large("A transaction has at most {} savepoints", max_savepoints);
    marks_.push_back({command.name.substr(0, kib), ++savepoints_made_, settings_, door_.is_holding(), writes_});
    return savepoints_made_;
  }
  const auto found = std::ranges::find_last(marks_, command.name, &Mark::name).begin();
  if (found == marks_.end()) return with_state(state::no_savepoint, "There is no savepoint " + command.name);
  const bool stays = command.deed == Savepoint::Deed::return_to;
  if (stays) CARBON_TRY(return_to(*found));
  const std::size_t number = found->number;
  marks_.erase(found + (stays ? 1 : 0), marks_.end());
  return number;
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
                             " cannot be rolled back, so no transaction takes it. Try it alone, with autocommit on"));
  }
  if (sort.kind == Sort::Kind::query && is_open && variables()["transaction_isolation"] == "repeatable read") {
    if (!engine->is_embedded) return with_state(state::not_supported, "On Spark a transaction is only read committed");
    return door_.hold(context);
  }
  return {};
}

}  // namespace carbon::pgwire
