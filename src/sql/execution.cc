#include "sql/execution.h"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

#include "admin/grants.h"
#include "auth/restrictions.h"
#include "base/codec.h"
#include "sql/results.h"

namespace carbon::sql {
namespace {

using access::Privilege;

constexpr std::size_t max_columns_bytes = 1 * mib;

Result<void> begin(const catalog::Context& context, const catalog::EngineOperation& operation) {
  return context.catalog().states.change(context.tenant().id, [&](catalog::Draft& draft) -> Result<void> {
    CARBON_TRY(check_unfinished(draft, operation.id));
    catalog::EngineOperations::open(draft, operation);
    draft.write({"UPDATE statements SET state = 'RUNNING', started_ms = $3 WHERE tenant_id = $1 AND id = $2",
                 {draft.tenant(), operation.id, draft.now_ms()}});
    return {};
  });
}

void store_progress(const catalog::Context& context, const json::Value& progress) {
  // It only informs, so the statement goes on without it.
  std::ignore = context.catalog().database.write(
      {{"UPDATE statements SET progress = $3 WHERE tenant_id = $1 AND id = $2",
        {context.tenant().id, context.caller().operation, json::serialize(progress)}}});
}

/// `results` is a ResultKeeper or a Relay. Gives whether the result was truncated.
Result<bool> converse(const catalog::Context& context, Worker& worker, const Query& query, auto& results,
                      const Guard& still_wanted) {
  for (const std::string& note : query.notes) results.add_note(note);
  const auto keep = [&](Channel::Message message) -> Result<void> {
    const json::Object& header = message.header.as_object();
    if (header.contains("rows")) return results.add(header.at("rows").as_int64(), std::move(message.payload));
    if (header.contains("progress")) store_progress(context, header.at("progress"));
    if (header.contains("note")) results.add_note(std::string(header.at("note").as_string()));
    const json::Value* columns = header.if_contains("columns");
    if (columns == nullptr) return {};
    if (json::serialize(*columns).size() > max_columns_bytes)
      return too_large("The names and types of the result's columns have more than {} bytes", max_columns_bytes);
    return results.begin(header);
  };
  return worker.run(query, still_wanted, keep);
}

/// Hands a result to a stream.
struct Relay {
  const catalog::Context& context;
  const catalog::EngineOperation& operation;
  ResultKeeper& keeper;
  Stream& stream;

  Result<void> begin(const json::Object& header) const {
    catalog::EngineOperations& operations = context.catalog().engine_operations;
    Stream::Head head;
    CARBON_ASSIGN(head.columns, json::read<std::vector<PgColumn>>(header.at("columns")));
    CARBON_ASSIGN(const auto parameters, json::read<std::vector<PgColumn>>(header.at("parameters")));
    for (const PgColumn& parameter : parameters) head.places[parameter.name] = parameter.type;
    identity::Caller caller = context.caller();
    caller.engine = std::make_shared<const identity::Engine>(operation.engine);
    head.tables = operations.loaded_here(caller);
    CARBON_ASSIGN(const std::vector<ObjectId> elsewhere, operations.loaded_elsewhere(operation));
    for (const ObjectId table : elsewhere) head.tables.push_back({table});
    stream.put(std::move(head));
    return {};
  }

  void add_note(std::string note) const { stream.put(Stream::Note{std::move(note)}); }

  Result<void> add(std::int64_t /*rows*/, std::string chunk) const {
    if (stream.offer(chunk)) return {};
    CARBON_ASSIGN(std::string file, keeper.put_aside(chunk));
    stream.put(Stream::StoredRows{std::move(file), chunk.size()});
    return {};
  }
};

Result<json::Array> run_step(const catalog::Context& context, Worker& worker, Query query, const Guard& still_wanted) {
  query.format = Format::json_array;
  query.for_postgres = false;
  query.row_limit = INT64_MAX;
  json::Array rows;
  CARBON_TRY(worker.run(query, still_wanted, [&](const Channel::Message& message) -> Result<void> {
    if (const json::Value* progress = message.header.as_object().if_contains("progress"))
      store_progress(context, *progress);
    if (message.payload.empty()) return {};
    CARBON_ASSIGN(const json::Value chunk, json::parse_stored(message.payload));
    rows.insert(rows.end(), chunk.as_array().begin(), chunk.as_array().end());
    return {};
  }));
  return rows;
}

Result<catalog::Context> as_engine(const catalog::Context& asked, const identity::Engine& engine,
                                   std::string_view action) {
  identity::Caller caller = asked.caller();
  caller.arrived = this_instant();
  caller.channel = "sql";
  caller.engine = std::make_shared<const identity::Engine>(engine);
  return catalog::Context::in_tenant(asked.catalog(), caller, "", {action}, Blocking::allowed);
}

/// A load succeeds with a weaker key, or none, so it is storage that refuses, in words that name no privilege. Fails
/// with the catalog's words for it, if one of the tables that were loaded explains the fault.
Result<void> find_missing_key(const catalog::Context& asked, const identity::Engine& engine,
                              std::span<const catalog::LoadedTable> loaded, const Error& fault) {
  const bool writes = fault.cause == Cause::write_refused;
  if (!writes && fault.cause != Cause::read_refused) return {};
  CARBON_ASSIGN(const auto context, as_engine(asked, engine, "table.credentials"));
  CARBON_ASSIGN(const catalog::View view, context.view());
  std::vector<catalog::TablePtr> tables;
  for (const catalog::LoadedTable& each : loaded) tables.push_back(view.state().table(each.id));
  std::erase_if(tables, [](const catalog::TablePtr& table) { return !table || table->kind != catalog::Kind::table; });
  const auto is_named = [&](const catalog::TablePtr& table) {
    return fault.message.contains(std::string_view(table->location).substr(table->location.rfind('/')));
  };
  if (std::ranges::any_of(tables, is_named)) std::erase_if(tables, std::not_fn(is_named));
  for (const catalog::TablePtr& table : tables) {
    const Privilege needed = writes ? Privilege::table_write_data : Privilege::table_read_data;
    const bool is_withheld = view.decide(table->target()).withheld.value_or({}).has(needed);
    if (!is_withheld || (writes && !catalog::applies_policies(context)))
      CARBON_TRY(view.require(table->target(), needed));
  }
  return {};
}

}  // namespace

Result<Finished> execute(const catalog::Context& context, const Options& options, Query query, const Commands& commands,
                         const RunWithin& run_within, Session& session, const Guard& still_wanted, Readings& readings,
                         Stream* stream) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  view.state().scan_foreign({}, "", [&](const catalog::ForeignPtr& connection) {
    if (view.decide(connection->target()).visible) query.connections.push_back(connection->name);
    return true;
  });
  // A namespace that had the name before it was reserved keeps it.
  const catalog::NamespacePtr own = view.space_at({std::string(catalog::system_namespace)});
  if ((!own || !view.decide(own->target()).visible) &&
      !std::ranges::contains(query.connections, catalog::system_namespace))
    query.connections.emplace_back(catalog::system_namespace);
  catalog::EngineOperations& operations = context.catalog().engine_operations;
  const catalog::EngineOperation operation{
      {std::string(session.engine->name), context.tenant().id, session.token.session},
      context.caller().operation,
      context.caller().claims};
  CARBON_TRY(begin(context, operation));
  operations.remember(operation);
  Result<Finished> outcome = without_exceptions([&] -> Result<Finished> {
    const auto run = [&](const Query& step) { return run_step(context, *session.worker, step, still_wanted); };
    const auto run_embedded = [&](const Query& step) -> Result<json::Array> {
      CARBON_ASSIGN(const auto beside, Worker::start(options, session.embedded_setup));
      return run_step(context, *beside, step, still_wanted);
    };
    ResultKeeper keeper(context, options, operation.id);
    const auto run_into = [&](Query step, Stream& into) {
      step.for_postgres = true;
      step.connections = query.connections;
      const Relay relay{context, operation, keeper, into};
      return converse(context, *session.worker, step, relay, still_wanted).transform([](bool) {});
    };
    const Command command{context,         [&] { return as_engine(context, operation.engine, "statement.run"); },
                          *session.engine, still_wanted,
                          query,           run,
                          run_embedded,    run_within,
                          run_into};
    CARBON_ASSIGN(const std::optional<Query> own_query, commands ? commands(command) : std::nullopt);
    const Query& last = own_query ? *own_query : query;
    CARBON_ASSIGN(const bool truncated, stream != nullptr
                                            ? run_into(last, *stream).transform([] { return false; })
                                            : converse(context, *session.worker, last, keeper, still_wanted));
    return std::move(keeper).finish(truncated);
  });
  if (const auto delay = operations.delay_of(operation.engine); delay && !outcome) outcome = unavailable("{}", *delay);
  std::vector<catalog::LoadedTable> loaded = operations.forget(operation.engine);
  std::erase_if(loaded, std::mem_fn(&catalog::LoadedTable::is_looked_up));
  CARBON_ASSIGN(std::vector<ObjectId> read, operations.loaded_elsewhere(operation));
  read.append_range(std::views::transform(loaded, &catalog::LoadedTable::id));
  // The state in memory has all that this replica's loads were decided on.
  CARBON_ASSIGN(const catalog::View after, context.view());
  for (const ObjectId table : read) {
    const std::string key = catalog::restriction_key(view, table);
    readings[table] = key == catalog::restriction_key(after, table) ? key : "";
  }
  // A right can have come and gone between those two looks.
  for (const catalog::LoadedTable& table : loaded) {
    if (table.restriction != readings[table.id]) readings[table.id].clear();
  }
  std::set<ObjectId> counted;
  const bool is_asked = context.caller().channel == "api" || (stream != nullptr && !query.only_describes);
  for (const catalog::LoadedTable& table : loaded) {
    if (table.with_key && session.engine->is_embedded) session.cached_tables.insert(table.id);
    if (!outcome || !is_asked || view.state().foreign(table.id)) continue;
    if (!counted.insert(table.id).second) continue;
    context.catalog().usage.count(context.tenant().id, table.id, catalog::Report::statement,
                                  context.catalog().clock.now_ms());
  }
  if (outcome) return outcome;
  Error& fault = outcome.error();
  boost::algorithm::replace_all(fault.message, session.token.text, "(its token)");
  const Result<void> explained = find_missing_key(context, operation.engine, loaded, fault);
  if (failed_with(explained, ErrorKind::forbidden)) return Failure(explained.error());
  return outcome;
}

}  // namespace carbon::sql
