#include "api/admin/routes.h"
#include "api/admin/shown_statement.h"
#include "base/text.h"
#include "loading/copy_into.h"
#include "sql/results.h"
#include "sql/statement_runner.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace sql_handlers {

using sql::Statement;

struct QueryFields {
  sql::Query query;

  static About about() {
    return {.flat = "query",
            .omitted =
                "namespace connections purpose load load_plan refresh notes for_postgres "
                "only_describes only_reads is_generated step pg_catalog"};
  }
};

struct NewStatement {
  QueryFields given;
  SqlNamespace space;
  Wait wait_timeout = 10;

  static About about() {
    return {.name = "NewStatement",
            .flat = "given",
            .defaults = "namespace wait_timeout",
            .notes = {
                {"namespace", "Of the tables that are named without one: its levels, or a text with dots between them"},
                {"wait_timeout", "How long to wait for its end, from 0s to 50s"}}};
  }
};

Described<ShownStatement> submit(Call& call, const NewStatement& request) {
  sql::Query asked = request.given.query;
  CARBON_ASSIGN(asked.space, levels_of(request.space));
  CARBON_TRY(asked.validate());
  CARBON_ASSIGN(const sql::Engine* engine, loading::engine_for(call.context.tenant(), asked));
  CARBON_ASSIGN(const Statement statement, call.service.statements.submit(call.context, std::move(asked), *engine));
  return answer_within(call, statement, request.wait_timeout.seconds);
}

Answer submit_again(Call& call, const json::Object& outcome) {
  CARBON_ASSIGN(const json::Value* body, call.body());
  CARBON_ASSIGN(const NewStatement request, json::read<NewStatement>(*body));
  CARBON_ASSIGN(const Statement statement, sql::find_statement(call.context, outcome.at("statement_id").as_string()));
  return answer_within(call, statement, request.wait_timeout.seconds);
}

Described<ShownStatement> poll(Call& call, const std::string& id, const Parameters<Waiting>& waiting) {
  CARBON_ASSIGN(const Statement statement, sql::find_statement(call.context, id));
  return answer_within(call, statement, waiting.wait_timeout.seconds);
}

Described<ResultChunk> chunk(const Context& context, const std::string& id, const std::string& typed) {
  CARBON_ASSIGN(const Statement statement, sql::find_statement(context, id));
  const std::int64_t index = parse_integer(typed).value_or(-1);
  if (index < 0) return bad_request("A chunk's index is a whole number from 0, not \"{}\"", typed);
  return chunk_response(context, statement, static_cast<std::size_t>(index));
}

struct Nothing {};

Result<Nothing> cancel(Call& call, const std::string& id) {
  CARBON_TRY(call.service.statements.cancel(call.context, id));
  return Nothing();
}

Result<void> discard(const Context& context, const std::string& id) {
  CARBON_ASSIGN(const Statement statement, sql::find_statement(context, id));
  return sql::discard_result(context, statement);
}

struct Whose {
  bool all = false;
  bool generated = true;

  static About about() {
    return {.defaults = "all generated",
            .notes = {{"all", "Everyone's; needs AUDIT_READ"},
                      {"generated", "If false, without those of the ontology, documents and alerts"}}};
  }
};

Result<Page<ShownStatement>> history(const Context& context, const PageRequest& request,
                                     const Parameters<Whose>& whose) {
  CARBON_ASSIGN(const auto page,
                sql::list_statements(context, sql::Whose{whose.all}, request, sql::Generated{whose.generated}));
  const std::int64_t now_ms = context.catalog().clock.now_ms();
  return page.map([&](const Statement& statement) { return shown_statement(statement, now_ms); });
}

struct Engine {
  struct Capabilities {
    Strings statements;
    bool embedded = false;
    bool writes_views = false;
    bool replaces_tables = false;
  };

  struct Status {
    bool up = false;
    Text missing;

    static About about() { return {.notes = {{"missing", "Why it is not up"}}}; }
  };

  std::string name;
  Capabilities capabilities;
  Status status;

  static About about() { return {.name = "Engine"}; }
};

struct Engines {
  std::vector<Engine> engines;
};

Engine shown(const sql::Engine& engine, const Result<void>& found) {
  return {std::string(engine.name),
          {Strings(engine.statements.begin(), engine.statements.end()), engine.is_embedded, engine.writes_views,
           engine.replaces_tables},
          {found.has_value(), found ? "" : found.error().message}};
}

Described<Engines> engines(Call& call) {
  const auto findings = std::make_shared<sql::Probes::Findings>();
  const auto start = [&probes = call.service.statements.probes(), findings](const std::function<void()>& resume) {
    probes.look([findings, resume](const sql::Probes::Findings& found) {
      *findings = found;
      resume();
    });
  };
  call.pause = {start, [findings](Call&) -> Described<Engines> {
                  Engines all;
                  for (const sql::Engine& engine : sql::all_engines())
                    all.engines.push_back(shown(engine, findings->at(engine.name)));
                  return all;
                }};
  return http::busy_response();
}

}  // namespace sql_handlers
// NOLINTEND(misc-use-internal-linkage)

Result<Strings> levels_of(const SqlNamespace& given) {
  const json::Value& value = given.value;
  if (value.is_null() || value == "") return Strings();
  if (!value.is_string()) return json::read<Strings>(value, "the namespace");
  const std::vector<std::string_view> levels = split(value.get_string(), '.');
  return Strings(levels.begin(), levels.end());
}

void add_sql_routes(const Scope& platform, const Scope& tenant) {
  using namespace sql_handlers;
  const std::string all = "/sql/statements";
  const std::string one = all + "/{id}";
  platform.add({"GET", "/engines", "engine.list", "listEngines", "The engines, each started to see whether it is up"},
               engines);
  tenant.add({"POST", all, "statement.submit", "submitStatement", "Run a SQL statement on the tenant's engine"}, submit)
      .answer_again = submit_again;
  tenant.add({"GET", all, "statement.list", "listStatements", "The caller's statements, newest first", "statements"},
             history);
  tenant.add({"GET", one, "statement.get", "getStatement", "One of the caller's statements, with its first chunk"},
             sql_handlers::poll);
  tenant.add({"POST", one + "/cancel", "statement.cancel", "cancelStatement",
              "End it; for its owner, or with CATALOG_MANAGE_ACCESS"},
             cancel);
  tenant.add({"GET", one + "/result/chunks/{chunk}", "statement.result", "getResultChunk",
              "A chunk of its result, in the statement's format", "",
              "application/json text/csv application/vnd.apache.arrow.stream application/vnd.apache.parquet"},
             chunk);
  tenant.add({"DELETE", one + "/result", "statement.discard", "discardResult", "Let its result expire now"}, discard);
}

}  // namespace carbon::api::admin
