#include "pgwire/conversation.h"

#include "base/text.h"
#include "pgwire/fields.h"
#include "pgwire/rows.h"
#include "pgwire/spelling/spelling.h"

namespace carbon::pgwire {
namespace {

constexpr std::size_t flush_bytes = 128 * kib;

bool is_for_change(const Command& command) {
  const ForDoor* statement = for_door(command);
  return statement != nullptr && statement->sort.changes();
}

std::span<const sql::PgColumn> columns_of(const Outcome& outcome) {
  const bool sends_rows = outcome.rows && !outcome.copy && !outcome.skips_rows;
  return sends_rows ? std::span<const sql::PgColumn>(outcome.rows->head.columns) : std::span<const sql::PgColumn>();
}

}  // namespace

Result<Message> read_message(Socket& socket, std::size_t max_bytes) {
  CARBON_ASSIGN(const std::string_view head, socket.read(5));
  const char type = head.front();
  const auto length = Fields(head.substr(1)).number<std::uint32_t>();
  if (length < 4) return with_state(state::protocol_violation, "A message's length counts its own four bytes");
  if (length - 4 > max_bytes)
    return too_large("A message is too large: the limit max_pg_message_bytes is {}", max_bytes);
  CARBON_ASSIGN(const std::string_view body, socket.read(length - 4));
  return Message{type, body};
}

Conversation::Conversation(const Service& service, Socket& socket, Login login, const Variables& variables,
                           std::int32_t process, std::atomic<bool>& is_canceled)
    : service_(service),
      socket_(socket),
      is_canceled_(is_canceled),
      client_{.still_waits = [this] { return still_waits(); }},
      session_(service, std::move(login), variables, client_, process) {}

Result<void> Conversation::run() {
  CARBON_TRY(say_ready());
  while (true) {
    CARBON_TRY(peek());
    Request request = *std::exchange(next_, std::nullopt);
    if (std::holds_alternative<Terminate>(request)) return {};
    if (skips_to_sync_ && !std::holds_alternative<Sync>(request)) continue;
    const bool waits = std::holds_alternative<SimpleQuery>(request) || std::holds_alternative<Sync>(request);
    const Result<void> done =
        without_exceptions([&] { return std::visit([this](auto& each) { return this->on(each); }, request); });
    if (failed_with(done, ErrorKind::unauthenticated) || failed_with(done, ErrorKind::no_such_tenant))
      fatal_ = done.error();
    if (!done && !fatal_) report(done.error());
    skips_to_sync_ = !done && !waits;
    if (waits && !fatal_) CARBON_TRY(say_ready());
    if (!done || replies_.bytes.size() > flush_bytes) CARBON_TRY(flush());
    if (fatal_) return Failure(*fatal_);
  }
}

Result<const Request*> Conversation::peek() {
  if (next_) return &*next_;
  Result<Request> request =
      read_message(socket_, service_.options.max_pg_message_bytes).and_then([](const Message& message) {
        return read_request(message.type, message.body);
      });
  if (!request) return Failure(fatal_.emplace(request.error()));
  return &next_.emplace(*std::move(request));
}

Result<void> Conversation::flush() {
  const Result<void> written = socket_.write(replies_.bytes);
  replies_.bytes.clear();
  if (!written) fatal_ = written.error();
  return written;
}

Result<void> Conversation::say_ready() {
  for (const auto& [name, value] : session_.transaction().variables().all()) {
    const auto told = reported_.find(name);
    if (told != reported_.end() ? told->second == value : !Variables::is_reported(name)) continue;
    replies_.add('S', name, value);
    reported_[name] = value;
  }
  replies_.add('Z', std::to_underlying(session_.transaction().state()));
  CARBON_TRY(flush());
  // An idle connection keeps little.
  if (replies_.bytes.capacity() > 16 * kib) replies_.bytes.shrink_to_fit();
  text_ = std::string();
  return {};
}

void Conversation::report(const Error& error) {
  session_.fail();
  Fault fault(error);
  std::optional<std::size_t> byte = std::exchange(client_.error_byte, std::nullopt);
  if (!byte) byte = take_place(fault.message, text_);
  const auto starts_a_character = [](unsigned char c) { return (c & 0xC0U) != 0x80; };
  const auto before = std::ranges::count_if(std::string_view(text_).substr(0, byte.value_or(0)), starts_a_character);
  replies_.add_error("ERROR", fault, byte ? static_cast<std::size_t>(before) + 1 : 0);
}

void Conversation::begin_statement(std::string_view text) {
  text_ = text;
  is_canceled_ = false;
  const auto timeout = session_.transaction().variables().statement_timeout();
  deadline_ = timeout.count() > 0 ? this_instant() + timeout : Instant::max();
}

Result<void> Conversation::still_waits() const {
  if (is_canceled_) return canceled("The client canceled the statement");
  if (this_instant() > deadline_) return canceled("The statement took longer than its statement_timeout");
  if (socket_.has_hung_up()) return canceled("The client has gone");
  return {};
}

Result<void> Conversation::on(const SimpleQuery& query) {
  begin_statement(query.text);
  session_.close({true, ""});
  session_.close({false, ""});
  CARBON_ASSIGN(std::vector<Command> commands, read_commands(query.text));
  for (Command& command : commands) {
    const Follows follows = &command == &commands.back() ? Follows::nothing : Follows::more;
    Portal portal{std::make_shared<Prepared>("", std::move(command))};
    CARBON_TRY(session_.run(portal, follows));
    if (portal.outcome->is_binary) portal.formats = {{true}};
    if (!columns_of(*portal.outcome).empty()) CARBON_TRY(tell_columns(portal, true));
    CARBON_TRY(send_outcome(portal, 0));
  }
  return session_.sync();
}

Result<void> Conversation::on(Parse& parse) {
  text_ = parse.text;
  if (parse.name.empty()) session_.close({false, ""});
  CARBON_ASSIGN(std::vector<Command> commands, read_commands(parse.text));
  if (commands.size() > 1) return with_state("42601", "A prepared statement is one statement");
  CARBON_ASSIGN(parse.types, parameter_types(parse.text, std::move(parse.types)));
  CARBON_TRY(session_.add_prepared(
      parse.name,
      std::make_shared<Prepared>(std::move(parse.text), std::move(commands.front()), std::move(parse.types))));
  replies_.add('1');
  return {};
}

Result<void> Conversation::on(const Bind& bind) {
  CARBON_ASSIGN(const auto prepared, session_.prepared(bind.statement));
  if (bind.values.size() != prepared->types.size()) {
    return with_state(state::protocol_violation, fmt::format("The statement has {} parameters, and was given {}",
                                                             prepared->types.size(), bind.values.size()));
  }
  const auto portal = std::make_shared<Portal>(Portal{.prepared = prepared, .formats = bind.result_formats});
  for (std::size_t place = 0; place < bind.values.size(); ++place) {
    const bool is_binary = bind.value_formats.is_binary(place);
    // Bytes mean nothing until their type is known.
    if (is_binary && bind.values[place] && prepared->types[place] == 0 && !prepared->places) {
      begin_statement(prepared->text);
      CARBON_TRY(session_.describe(*prepared));
    }
    CARBON_ASSIGN(portal->values.emplace_back(), read_value(prepared->types[place], bind.values[place], is_binary));
  }
  CARBON_TRY(session_.add_portal(bind.portal, portal));
  replies_.add('2');
  return {};
}

Result<void> Conversation::on(const Describe& describe) {
  if (!describe.is_portal) {
    CARBON_ASSIGN(const auto prepared, session_.prepared(describe.name));
    begin_statement(prepared->text);
    CARBON_ASSIGN(prepared->told_columns, session_.describe(*prepared));
    std::vector<std::int32_t> types = prepared->types;
    std::ranges::replace(types, 0, std::to_underlying(sql::Pg::text));
    replies_.add_parameter_types(types);
    replies_.add_columns(*prepared->told_columns, {});
    return {};
  }
  CARBON_ASSIGN(const auto portal, session_.portal(describe.name));
  if (portal->outcome) return tell_columns(*portal, true);
  // A client gets no answer before it asks for one. So if it is about to run the statement, one run serves both.
  CARBON_ASSIGN(const Request* next, peek());
  if (const auto* execute = std::get_if<Execute>(next); execute != nullptr && execute->portal == describe.name)
    return run_portal(std::get<Execute>(*std::exchange(next_, std::nullopt)), true);
  begin_statement(portal->prepared->text);
  CARBON_ASSIGN(portal->prepared->told_columns, session_.describe(*portal->prepared));
  if (!portal->formats.fit(portal->prepared->told_columns->size())) portal->formats = {};
  replies_.add_columns(*portal->prepared->told_columns, portal->formats);
  return {};
}

Result<Follows> Conversation::what_follows(const Command& command) {
  if (!is_for_change(command)) return Follows::nothing;
  CARBON_ASSIGN(const Request* next, peek());
  if (std::holds_alternative<Sync>(*next)) return Follows::nothing;
  return std::holds_alternative<Flush>(*next) || std::holds_alternative<Close>(*next) ? Follows::perhaps_more
                                                                                      : Follows::more;
}

Result<void> Conversation::run_portal(const Execute& execute, bool describes) {
  CARBON_ASSIGN(const auto portal, session_.portal(execute.portal));
  CARBON_ASSIGN(const Follows follows, what_follows(portal->prepared->command));
  begin_statement(portal->prepared->text);
  CARBON_TRY(session_.run(*portal, follows));
  CARBON_TRY(tell_columns(*portal, describes));
  return send_outcome(*portal, execute.max_rows);
}

Result<void> Conversation::tell_columns(Portal& portal, bool describes) {
  std::optional<std::vector<sql::PgColumn>>& told = portal.prepared->told_columns;
  const std::vector<sql::PgColumn> columns(std::from_range, columns_of(*portal.outcome));
  const bool formats_fit = columns.empty() || portal.formats.fit(columns.size());
  const bool is_as_told =
      describes || !told || std::ranges::equal(*told, columns, {}, &sql::PgColumn::type, &sql::PgColumn::type);
  if (!formats_fit || !is_as_told) {
    // One that has changed something must not fail now. The columns of OPTIMIZE and its like are known only once it has
    // run.
    if (!is_for_change(portal.prepared->command)) {
      return formats_fit
                 ? with_state(state::not_supported,
                              "cached plan must not change result type; prepare the statement again")
                 : with_state(state::protocol_violation, "A Bind has neither one format nor one for each column");
    }
    portal.outcome->skips_rows = true;
    replies_.add_notice("The statement has run. Its rows are left out, since they are not those that were described");
  }
  if (describes) replies_.add_columns(told.emplace(std::from_range, columns_of(*portal.outcome)), portal.formats);
  return {};
}

Result<void> Conversation::send_outcome(Portal& portal, std::int32_t max_rows) {
  Outcome& outcome = *portal.outcome;
  std::int64_t count = 0;
  if (outcome.rows) {
    const Variables& variables = session_.transaction().variables();
    RowWriter writer(replies_, outcome.rows->head.columns, portal.formats, outcome.copy ? &*outcome.copy : nullptr,
                     TextWriter(variables.zone(), variables["IntervalStyle"] == "iso_8601"));
    // A change is told of only once it has landed.
    const bool can_pause = max_rows > 0 && !columns_of(outcome).empty() && !is_for_change(portal.prepared->command);
    writer.begin();
    for (; outcome.most_rows > 0; --outcome.most_rows, ++count) {
      if (can_pause && count == max_rows) {
        replies_.add('s');
        return {};
      }
      CARBON_ASSIGN(const std::string_view row, outcome.rows->next_row());
      if (row.empty()) break;
      if (!outcome.skips_rows && !writer.add(row)) return internal_error("A row of the result is damaged");
      if (replies_.bytes.size() > flush_bytes) CARBON_TRY(flush());
    }
    writer.end();
    outcome.copy.reset();
  }
  if (outcome.tag.empty()) {
    replies_.add('I');
  } else {
    replies_.add('C', outcome.counts ? fmt::format("{} {}", outcome.tag, count) : outcome.tag);
  }
  return {};
}

Result<void> Conversation::on(const Close& close) {
  session_.close(close);
  replies_.add('3');
  return {};
}

Result<void> Conversation::on(const Sync&) {
  begin_statement("");
  return session_.sync();
}

Result<void> Conversation::on(const Flush&) { return flush(); }

}  // namespace carbon::pgwire
