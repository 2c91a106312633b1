#include "pgwire/session.h"

#include "base/text.h"
#include "pgwire/fields.h"
#include "pgwire/spelling/spelling.h"

namespace carbon::pgwire {
namespace {

using Columns = std::vector<sql::PgColumn>;
using State = Transaction::State;

constexpr std::size_t max_prepared = 1000;
constexpr std::size_t max_prepared_bytes = 16 * mib;
constexpr std::size_t max_portals = 32;
constexpr std::size_t max_portal_bytes = 24 * mib;
constexpr std::size_t max_own_name_bytes = 256;

std::size_t bytes_of(const Portal& portal) {
  const ForDoor* statement = for_door(portal.prepared->command);
  std::size_t bytes = statement != nullptr ? statement->text.size() : 0;
  for (const Value& value : portal.values) bytes += sizeof(value) + (value.text ? value.text->size() : 0);
  return bytes;
}

/// The embedded engine answers a write with one row, its count. Spark gives none, and then the tag has none.
Result<std::string> tag_of_write(Answer& answer, const Sort& sort) {
  std::string tag = sort.tag.substr(0, sort.counts ? sort.tag.find(' ') : std::string::npos);
  while (true) {
    CARBON_ASSIGN(const std::string_view row, answer.next_row());
    if (row.empty()) return tag;
    Fields count(Fields(row.substr(7)).value().value_or(""));
    if (const auto rows = count.number<std::int64_t>(); sort.counts && count.is_whole())
      tag = fmt::format("{} {}", sort.tag, rows);
  }
}

Result<std::shared_ptr<Answer>> shown(Client& client, const Variables& variables, const std::string& name) {
  using Rows = std::vector<std::vector<std::string>>;
  if (name.empty()) {
    Rows rows;
    for (const auto& [each, value] : variables.all()) rows.push_back({each, value, ""});
    return std::make_shared<Answer>(client, std::vector<std::string>{"name", "setting", "description"}, rows);
  }
  const auto* found = variables.find(name);
  if (found == nullptr) return with_state(state::no_setting, "There is no setting " + name);
  return std::make_shared<Answer>(client, std::vector{found->first}, Rows{{found->second}});
}

}  // namespace

/// Carries out each kind of command.
struct Session::Running {
  Session& session;
  const catalog::Context& context;
  const Portal& portal;
  Follows follows;

  Transaction& transaction = session.transaction_;

  Result<std::shared_ptr<Answer>> send(const ForDoor& statement) const {
    CARBON_TRY(transaction.admit(context, statement.sort, follows));
    return session.door_.send({context, transaction.variables(), statement, portal.values});
  }

  Result<Outcome> operator()(const ForDoor& statement) const {
    const Sort& sort = statement.sort;
    CARBON_ASSIGN(const auto answer, send(statement));
    if (sort.has_rows) return Outcome{sort.tag, sort.counts, answer};
    CARBON_ASSIGN(std::string tag, tag_of_write(*answer, sort));
    transaction.count_write();
    return Outcome{std::move(tag)};
  }

  Result<Outcome> operator()(const CopyOut& copy) const {
    CARBON_ASSIGN(const auto answer, send(copy.query));
    return Outcome{.tag = "COPY", .counts = true, .rows = answer, .copy = copy.format};
  }

  Result<Outcome> operator()(const Declare& cursor) const {
    if (transaction.state() == State::idle && !cursor.holds)
      return with_state(state::no_transaction, "A cursor is a part of a transaction, unless it is WITH HOLD");
    const auto made = std::make_shared<Portal>(
        Portal{.prepared = std::make_shared<Prepared>("", cursor.query), .holds = cursor.holds});
    CARBON_ASSIGN(const auto answer, send(cursor.query));
    answer->origin = {};
    made->outcome = {.tag = "SELECT", .counts = true, .rows = answer, .is_binary = cursor.is_binary};
    CARBON_TRY(session.add_portal(cursor.name, made));
    return Outcome{"DECLARE CURSOR"};
  }

  Result<Outcome> operator()(const Fetch& fetch) const {
    CARBON_ASSIGN(const auto cursor, session.portal(fetch.name));
    if (!cursor->outcome || !cursor->outcome->rows) return with_state(state::no_cursor, fetch.name + " is no cursor");
    CARBON_TRY(cursor->outcome->rows->check_rights(context));
    return Outcome{fetch.only_moves ? "MOVE" : "FETCH", true, cursor->outcome->rows, fetch.count, fetch.only_moves,
                   cursor->outcome->is_binary};
  }

  Result<Outcome> operator()(const CloseCursor& close) const {
    if (close.name) CARBON_TRY(session.portal(*close.name));
    std::erase_if(session.portals_, [&](const auto& each) { return each.first == close.name.value_or(each.first); });
    return Outcome{close.name ? "CLOSE CURSOR" : "CLOSE CURSOR ALL"};
  }

  Result<Outcome> operator()(const Deallocate& deallocate) const {
    if (deallocate.name) CARBON_TRY(session.prepared(*deallocate.name));
    for (const std::string& name : std::views::keys(session.statements_) | std::ranges::to<std::vector>()) {
      if (!name.empty() && name == deallocate.name.value_or(name)) session.close({false, name});
    }
    return Outcome{deallocate.name ? "DEALLOCATE" : "DEALLOCATE ALL"};
  }

  Result<Outcome> operator()(const DiscardAll&) const {
    if (transaction.state() != State::idle)
      return with_state(state::in_transaction, "DISCARD ALL cannot be in a transaction");
    CARBON_TRY((*this)(CloseCursor()));
    CARBON_TRY((*this)(Deallocate()));
    return (*this)(SetVariables{{{"", {}}}, false, "DISCARD ALL"});
  }

  Result<Outcome> operator()(const SetVariables& set) const {
    CARBON_TRY(transaction.set(set));
    if (!set.gives_value) return Outcome{set.tag};
    const auto* kept = transaction.variables().find(set.values.front().first);
    const std::vector<std::vector<std::string>> rows{{kept != nullptr ? kept->second : ""}};
    return Outcome{set.tag, true,
                   std::make_shared<Answer>(session.client_, std::vector<std::string>{"set_config"}, rows)};
  }

  Result<Outcome> operator()(const ShowVariable& show) const {
    CARBON_ASSIGN(const auto answer, shown(session.client_, transaction.variables(), show.name));
    return Outcome{"SHOW", false, answer};
  }

  Result<Outcome> operator()(const Begin& begin) const {
    CARBON_TRY(transaction.begin(begin.modes));
    return Outcome{"BEGIN"};
  }

  Result<Outcome> operator()(const Commit&) const {
    if (transaction.state() == State::failed) return (*this)(Rollback());
    CARBON_TRY(session.commit());
    return Outcome{"COMMIT"};
  }

  Result<Outcome> operator()(const Rollback&) const {
    session.close_portals(false);
    transaction.roll_back();
    return Outcome{"ROLLBACK"};
  }

  Result<Outcome> operator()(const Savepoint& savepoint) const {
    CARBON_ASSIGN(const std::size_t number, transaction.run(savepoint));
    if (savepoint.deed == Savepoint::Deed::return_to)
      std::erase_if(session.portals_, [&](const auto& each) { return each.second->savepoints_before >= number; });
    return Outcome{std::array{"SAVEPOINT", "RELEASE", "ROLLBACK"}.at(std::to_underlying(savepoint.deed))};
  }

  Result<Outcome> operator()(const Nothing& nothing) const { return Outcome{nothing.tag}; }
};

Result<void> Session::add_prepared(const std::string& name, std::shared_ptr<Prepared> prepared) {
  if (name.empty()) close({false, name});
  if (statements_.contains(name))
    return with_state(state::duplicate_statement, "There is a prepared statement " + name);
  if (statements_.size() == max_prepared || name.size() > max_own_name_bytes ||
      statement_bytes_ + prepared->text.size() > max_prepared_bytes)
    return too_large("A connection has at most {} prepared statements, of {} bytes in all, with names of {}",
                     max_prepared, max_prepared_bytes, max_own_name_bytes);
  statement_bytes_ += prepared->text.size();
  statements_[name] = std::move(prepared);
  return {};
}

Result<void> Session::add_portal(const std::string& name, std::shared_ptr<Portal> portal) {
  if (name.empty()) close({true, name});
  if (portals_.contains(name)) return with_state(state::duplicate_cursor, "There is a cursor " + name);
  if (!name.empty() && (portals_.size() - portals_.count("") == max_portals || name.size() > max_own_name_bytes))
    return too_large("A connection has at most {} cursors, with names of {} bytes", max_portals, max_own_name_bytes);
  std::size_t bytes = bytes_of(*portal);
  for (const auto& other : std::views::values(portals_)) bytes += bytes_of(*other);
  if (bytes > max_portal_bytes)
    return too_large("A connection's cursors have at most {} bytes of texts and parameters", max_portal_bytes);
  portal->savepoints_before = transaction_.savepoints_made();
  portals_[name] = std::move(portal);
  return {};
}

Result<std::shared_ptr<Prepared>> Session::prepared(const std::string& name) const {
  if (const auto found = statements_.find(name); found != statements_.end()) return found->second;
  return with_state(state::no_statement, concat("There is no prepared statement \"", name, "\""));
}

Result<std::shared_ptr<Portal>> Session::portal(const std::string& name) const {
  if (const auto found = portals_.find(name); found != portals_.end()) return found->second;
  return with_state(state::no_cursor, concat("There is no cursor \"", name, "\""));
}

void Session::close(const Target& target) {
  if (target.is_portal) {
    portals_.erase(target.name);
  } else if (const auto node = statements_.extract(target.name)) {
    statement_bytes_ -= node.mapped()->text.size();
  }
}

void Session::close_portals(bool is_committing) {
  std::erase_if(portals_,
                [&](const auto& each) { return !(is_committing ? each.second->holds : each.second->is_committed); });
}

Result<void> Session::check_not_failed(const Command& command) const {
  const auto* savepoint = std::get_if<Savepoint>(&command);
  const bool ends_it = std::holds_alternative<Commit>(command) || std::holds_alternative<Rollback>(command) ||
                       (savepoint != nullptr && savepoint->deed == Savepoint::Deed::return_to);
  if (ends_it || transaction_.state() != State::failed) return {};
  return with_state(state::failed_transaction, "The transaction has failed, and takes nothing until its ROLLBACK");
}

Result<Columns> Session::describe(Prepared& prepared) {
  const Command& command = prepared.command;
  CARBON_TRY(check_not_failed(command));
  CARBON_ASSIGN(const catalog::Context context, login_.enter());
  if (const auto* show = std::get_if<ShowVariable>(&command))
    return shown(client_, transaction_.variables(), show->name).transform([](const auto& answer) {
      return answer->head.columns;
    });
  if (const auto* set = std::get_if<SetVariables>(&command); set != nullptr && set->gives_value)
    return Columns{{"set_config", std::to_underlying(sql::Pg::text)}};
  if (const auto* fetch = std::get_if<Fetch>(&command); fetch != nullptr && !fetch->only_moves) {
    CARBON_ASSIGN(const auto cursor, portal(fetch->name));
    return cursor->outcome && cursor->outcome->rows ? cursor->outcome->rows->head.columns : Columns();
  }
  const ForDoor* statement = for_door(command);
  if (statement == nullptr) return Columns();
  const Sort& sort = statement->sort;
  const bool gives_rows = std::holds_alternative<ForDoor>(command) && !sort.changes();
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(context.tenant()));
  const bool can_infer = engine->is_embedded ? sort.has_places : sort.kind == Sort::Kind::catalog_query;
  if (!gives_rows && (!can_infer || !std::ranges::contains(prepared.types, 0))) return Columns();

  const std::vector<Value> nulls(std::from_range,
                                 std::views::transform(prepared.types, [](std::int32_t type) { return Value{type}; }));
  CARBON_ASSIGN(const auto answer, door_.send({context, transaction_.variables(), *statement, nulls, true}));
  CARBON_TRY(answer->next_row());
  Places& places = prepared.places.emplace(std::move(answer->head.places));
  for (std::size_t number = 1; number <= prepared.types.size(); ++number) {
    std::int32_t& type = prepared.types[number - 1];
    if (const auto item = places.find(item_name(number)); item != places.end())
      type = sql::pg_type(item->second)->array;
    const auto own = places.find(parameter_name(number));
    // Text stands for what PostgreSQL has no type for, and JSON for a struct, so those are left to their places.
    if (type == 0 && own != places.end() && sql::Pg{own->second} != sql::Pg::text &&
        sql::Pg{own->second} != sql::Pg::json)
      type = own->second;
  }
  return gives_rows ? answer->head.columns : Columns();
}

Result<void> Session::infer_types(Portal& portal) {
  Prepared& prepared = *portal.prepared;
  const ForDoor* statement = for_door(prepared.command);
  if (statement == nullptr || !statement->sort.has_places) return {};
  if (!prepared.places && std::ranges::any_of(portal.values, &Value::needs_type)) CARBON_TRY(describe(prepared));
  for (std::size_t number = 1; number <= portal.values.size(); ++number) {
    Value& value = portal.values[number - 1];
    value.type = prepared.types[number - 1];
    if (value.type == 0 && is_hex_text(value.text.value_or("")) && prepared.places &&
        !prepared.places->contains(parameter_name(number)))
      return unplaced_hex();
  }
  return {};
}

Result<void> Session::run(Portal& portal, Follows follows) {
  CARBON_TRY(check_not_failed(portal.prepared->command));
  if (!portal.outcome) CARBON_TRY(infer_types(portal));
  CARBON_ASSIGN(const catalog::Context context, login_.enter());
  if (portal.outcome && !portal.outcome->rows)
    return with_state("55000", "The portal has run; bind its statement again");
  if (portal.outcome) return portal.outcome->rows->check_rights(context);
  CARBON_ASSIGN(portal.outcome, std::visit(Running{*this, context, portal, follows}, portal.prepared->command));
  return {};
}

Result<void> Session::commit() {
  close_portals(true);
  const Result<void> committed = transaction_.commit();
  if (!committed) close_portals(false);
  for (const auto& cursor : std::views::values(portals_)) cursor->is_committed = true;
  return committed;
}

Result<void> Session::sync() { return transaction_.state() == State::idle ? commit() : Result<void>(); }

void Session::fail() {
  if (transaction_.state() == State::idle) close_portals(false);
  transaction_.fail();
}

}  // namespace carbon::pgwire
