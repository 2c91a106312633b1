#include "pgwire/door.h"

#include "base/text.h"
#include "loading/copy_into.h"

namespace carbon::pgwire {
namespace {

/// What the caller sees is the same while this is.
std::string version_of(const catalog::View& view) {
  std::string version = fmt::format("{} {}", view.state().revision.seq, view.state().revision.token.hex());
  for (const access::Holder& holder : {view.actor().self, view.actor().acting_for.value_or({})}) {
    version += ' ' + holder.subject.hex();
    for (const SubjectId group : holder.groups) version += group.hex();
  }
  return version;
}

bool sees_schema(const catalog::View& view, const std::string& name) {
  const catalog::NamespacePtr space = view.space_at({name});
  return space && view.decide(space->target()).visible;
}

/// As in PostgreSQL, a schema that is not there is passed over.
catalog::Path namespace_for(const catalog::View& view, const Variables& variables) {
  catalog::Path path = variables.schema();
  return path != catalog::Path{"public"} || sees_schema(view, "public") ? path : catalog::Path();
}

/// The tenant's name, unless that could also begin a name of Carbon's.
std::string_view database_in(const catalog::View& view) {
  const std::string& name = view.context().tenant().name;
  const catalog::ForeignPtr connection = view.nearest_foreign({name});
  return sees_schema(view, name) || (connection && view.decide(connection->target()).visible) ? std::string_view()
                                                                                              : name;
}

}  // namespace

Result<std::shared_ptr<Answer>> Door::send(const Ask& ask) {
  const bool is_catalog = ask.statement.sort.kind == Sort::Kind::catalog_query;
  CARBON_ASSIGN(const sql::Engine* engine,
                is_catalog || held_ ? &sql::embedded_engine() : sql::engine_for(ask.context.tenant()));
  CARBON_ASSIGN(const catalog::View view, ask.context.view());
  const bool can_probe = engine->is_embedded && ask.statement.sort.has_places;
  const auto spell = [&](const Places* places) {
    return Spelling::of({ask.statement.text, ask.values, engine->dialect, is_catalog, database_in(view),
                         ask.only_describes, can_probe, places});
  };
  CARBON_ASSIGN(Spelling spelling, spell(nullptr));
  if (!spelling.is_probe) return submit(ask, std::move(spelling), *engine);
  // It is a statement of its own, and so another operation.
  identity::Caller caller = ask.context.caller();
  caller.operation = OperationId::random();
  const catalog::Context asker = ask.context.on_behalf_of(std::move(caller));
  CARBON_ASSIGN(const auto probe,
                submit({asker, ask.variables, ask.statement, ask.values, true}, std::move(spelling), *engine));
  CARBON_TRY(probe->next_row());
  CARBON_ASSIGN(spelling, spell(&probe->head.places));
  return submit(ask, std::move(spelling), *engine);
}

Result<std::shared_ptr<Answer>> Door::submit(const Ask& ask, Spelling spelling, const sql::Engine& spelled_for) {
  const Sort& sort = ask.statement.sort;
  CARBON_ASSIGN(const catalog::View view, ask.context.view());
  sql::Query query{.text = spelling.text,
                   .space = namespace_for(view, ask.variables),
                   .parameters = std::move(spelling.parameters),
                   .time_zone = ask.variables["TimeZone"],
                   .only_describes = ask.only_describes && sort.kind != Sort::Kind::listing,
                   .only_reads = !sort.changes()};
  if (ask.only_describes && !query.only_describes) query.row_limit = 0;
  for (sql::Parameter& parameter : query.parameters) CARBON_TRY(parameter.validate());
  CARBON_TRY(query.validate());
  if (sort.kind == Sort::Kind::catalog_query)
    query.pg_catalog = {ask.context.tenant().name, process_, ask.variables.all(), version_of(view)};

  std::shared_ptr<Answer> answer;
  if (held_) {
    make_room_for_step();
    last_step_ = held_->stream->for_step();
    steps_->add(std::move(query), last_step_);
    answer = std::make_shared<Answer>(client_, held_, last_step_, false);
  } else {
    CARBON_ASSIGN(const sql::Engine* engine,
                  sort.kind == Sort::Kind::alone ? loading::engine_for(ask.context.tenant(), query) : &spelled_for);
    CARBON_ASSIGN(const auto sent, Sent::submit(service_.statements, ask.context, std::move(query), *engine));
    answer = std::make_shared<Answer>(client_, sent, sent->stream, sort.changes() && !ask.only_describes);
  }
  answer->origin = {std::move(spelling.text), std::move(spelling.edits), ask.statement.start};
  CARBON_TRY(answer->begin(ask.context));
  return answer;
}

void Door::make_room_for_step() {
  if (last_step_) std::exchange(last_step_, nullptr)->stop_waiting();
}

Result<void> Door::hold(const catalog::Context& context) {
  if (held_) return {};
  steps_ = std::make_shared<sql::OpenTransaction>(std::chrono::seconds(service_.options.pg_idle_transaction_seconds));
  const sql::Query first{.text = std::string(sql::OpenTransaction::first_text)};
  CARBON_ASSIGN(held_, Sent::submit(service_.statements, context, first, sql::embedded_engine(),
                                    std::bind_front(&sql::OpenTransaction::carry_out, steps_)));
  return {};
}

Result<void> Door::commit() {
  const std::shared_ptr<Sent> held = std::exchange(held_, nullptr);
  if (!held) return {};
  make_room_for_step();
  steps_->commit();
  return Answer(client_, held, held->stream, true).next_row().transform([](std::string_view) {});
}

void Door::roll_back() {
  const std::shared_ptr<Sent> held = std::exchange(held_, nullptr);
  if (!held) return;
  if (last_step_) std::exchange(last_step_, nullptr)->drop_rows();
  steps_->roll_back();
  // Its engine deletes what it has written, unless it is stopped.
  if (!held->stream->await_end(std::chrono::seconds(2))) held->cancel(canceled("The transaction was rolled back"));
}

}  // namespace carbon::pgwire
