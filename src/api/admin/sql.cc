#include "api/admin/routes.h"
#include "base/text.h"
#include "sql/results.h"
#include "sql/statement_runner.h"

namespace carbon::api::admin {
namespace {
namespace sql_handlers {

using sql::Format;
using sql::Statement;

std::string link_to(const Statement& statement, std::size_t chunk) {
  return fmt::format("/api/v1/tenants/{}/sql/statements/{}/result/chunks/{}", statement.tenant.text(),
                     statement.id.text(), chunk);
}

json::Object manifest_of(const Statement& statement) {
  const sql::Manifest& manifest = *statement.manifest;
  json::Array chunks;
  sql::Manifest::Chunk total;
  for (const auto& [rows, bytes] : manifest.chunks) {
    chunks.emplace_back(json::Object{
        {"chunk_index", chunks.size()}, {"row_offset", total.rows}, {"row_count", rows}, {"byte_count", bytes}});
    total = {total.rows + rows, total.bytes + bytes};
  }
  return {{"format", sql::format_names[statement.format]},
          {"schema", json::Object{{"column_count", manifest.columns.size()}, {"columns", manifest.columns}}},
          {"total_row_count", total.rows},
          {"total_byte_count", total.bytes},
          {"total_chunk_count", chunks.size()},
          {"chunks", chunks},
          {"truncated", manifest.truncated}};
}

json::Object to_json(const Statement& statement, std::int64_t now_ms) {
  json::Object status{{"state", sql::state_names[statement.state]}};
  if (statement.fault)
    status[statement.state == sql::State::succeeded ? "warning" : "error"] = sql::to_json(*statement.fault);
  return {
      {"statement_id", statement.id.text()},
      {"operation_id", statement.id.text()},
      {"engine", statement.engine},
      {"status", status},
      {"principal", statement.principal},
      {"acting_for", json::nullable(statement.acting_for)},
      {"statement", statement.text},
      {"namespace", json::to_array(statement.space)},
      {"created_at", iso_time(statement.created_ms)},
      {"started_at", time_or_null(statement.started_ms)},
      {"ended_at", time_or_null(statement.ended_ms)},
      {"result_expires_at", time_or_null(statement.has_result(now_ms) ? statement.result_expires_ms : std::nullopt)},
      {"commits", statement.commits}};
}

/// The object's text with one more field, whose value is JSON already.
std::string with_field(const json::Object& object, std::string_view key, std::string_view value) {
  std::string text = json::serialize(object);
  text.pop_back();
  return concat(text, ",\"", key, "\":", value, "}");
}

/// Where the chunk lies in the result.
json::Object place_of(const Statement& statement, std::size_t index) {
  json::Object place = manifest_of(statement).at("chunks").at(index).as_object();
  place["internal_link"] = link_to(statement, index);
  if (index + 1 < statement.manifest->chunks.size()) {
    place["next_chunk_index"] = index + 1;
    place["next_chunk_internal_link"] = link_to(statement, index + 1);
  }
  return place;
}

Answer statement_answer(const Call& call, const Statement& statement) {
  const std::int64_t now_ms = call.service.catalog.clock.now_ms();
  json::Object body = to_json(statement, now_ms);
  if (!statement.manifest || !statement.has_result(now_ms)) return http::json_response(body);
  body["manifest"] = manifest_of(statement);
  const json::Object place = place_of(statement, 0);
  // The statement's outcome is told even if storage is down. The chunk's own route then says why.
  if (statement.format == Format::json_array) {
    if (const Result<std::string> rows = sql::read_chunk(call.context, statement, 0)) {
      return http::json_response(with_field(body, "result", with_field(place, "data_array", *rows)));
    }
  }
  body["result"] = place;
  return http::json_response(body);
}

Answer answer_within(Call& call, const Statement& statement, std::chrono::seconds timeout) {
  if (statement.ended_ms || timeout.count() == 0) return statement_answer(call, statement);
  sql::StatementRunner& statements = call.service.statements;
  call.pause = {[&statements, statement, timeout](const auto& resume) { statements.await(statement, timeout, resume); },
                [statement](Call& later) {
                  // Whoever sent it must learn its id, even if the database has gone meanwhile.
                  return statement_answer(
                      later, sql::read_again(later.service.catalog.database, statement).value_or(statement));
                }};
  return statement_answer(call, statement);
}

Result<Statement> statement_in_path(const Call& call) {
  CARBON_ASSIGN(const std::string id, call.parameter("id"));
  return sql::find_statement(call.context, id);
}

Answer submit(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(
      fields.allow_only({"statement", "namespace", "parameters", "row_limit", "wait_timeout", "format", "pruning"}));
  CARBON_ASSIGN(sql::Query query, sql::parse_query(fields));
  CARBON_ASSIGN(const auto timeout, fields.value_or<std::string>("wait_timeout", "10s").and_then(parse_wait));
  CARBON_ASSIGN(const Statement statement, call.service.statements.submit(call.context, std::move(query)));
  return answer_within(call, statement, timeout);
}

Answer poll(Call& call) {
  CARBON_ASSIGN(const auto asked, call.query("wait_timeout"));
  CARBON_ASSIGN(const auto timeout, parse_wait(asked.value_or("0s")));
  CARBON_ASSIGN(const Statement statement, statement_in_path(call));
  return answer_within(call, statement, timeout);
}

Answer chunk(Call& call) {
  CARBON_ASSIGN(const Statement statement, statement_in_path(call));
  CARBON_ASSIGN(const std::string typed, call.parameter("chunk"));
  const std::int64_t number = parse_integer(typed).value_or(-1);
  if (number < 0) return bad_request("A chunk's index is a whole number from 0, not \"{}\"", typed);
  const auto index = static_cast<std::size_t>(number);
  CARBON_ASSIGN(std::string bytes, sql::read_chunk(call.context, statement, index));
  const json::Object place = place_of(statement, index);
  if (statement.format == Format::json_array) return http::json_response(with_field(place, "data_array", bytes));
  http::Response response{.body = std::move(bytes)};
  response.add_header("Content-Type", statement.format == Format::csv ? "text/csv; charset=utf-8"
                                                                      : "application/vnd.apache.arrow.stream");
  response.add_header("X-Content-Type-Options", "nosniff");
  if (place.contains("next_chunk_index"))
    response.add_header("Link", concat("<", link_to(statement, index + 1), ">; rel=\"next\""));
  return response;
}

Answer cancel(Call& call) {
  CARBON_ASSIGN(const std::string id, call.parameter("id"));
  CARBON_TRY(call.service.statements.cancel(call.context, id));
  return http::json_response(json::Object());
}

Answer discard(Call& call) {
  CARBON_ASSIGN(const Statement statement, statement_in_path(call));
  return no_content(sql::discard_result(call.context, statement));
}

Answer history(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto asked, call.query("all"));
  const std::optional<bool> all = parse_boolean(asked.value_or("false"));
  if (!all) return bad_request("The parameter all must be true or false, not \"{}\"", *asked);
  CARBON_ASSIGN(const auto page, sql::list_statements(call.context, sql::Whose{*all}, request));
  const std::int64_t now_ms = call.service.catalog.clock.now_ms();
  return page_answer("statements", page, [&](const Statement& statement) { return to_json(statement, now_ms); });
}

json::Object describe(const sql::Engine& engine, const Result<void>& found) {
  const json::Object capabilities{{"statements", json::Array(engine.statements.begin(), engine.statements.end())},
                                  {"embedded", engine.is_embedded},
                                  {"writes_views", engine.writes_views},
                                  {"replaces_tables", engine.replaces_tables}};
  const json::Object status{{"up", found.has_value()},
                            {"missing", json::unless_empty(found ? "" : found.error().message)}};
  return {{"name", engine.name}, {"capabilities", capabilities}, {"status", status}};
}

Answer engines(Call& call) {
  const auto findings = std::make_shared<sql::Probes::Findings>();
  const auto start = [&probes = call.service.statements.probes(), findings](const std::function<void()>& resume) {
    probes.look([findings, resume](const sql::Probes::Findings& found) {
      *findings = found;
      resume();
    });
  };
  call.pause = {start, [findings](Call&) {
                  json::Array items;
                  for (const sql::Engine& engine : sql::all_engines())
                    items.emplace_back(describe(engine, findings->at(engine.name)));
                  return http::json_response(json::Object{{"engines", items}});
                }};
  return http::busy_response();
}

}  // namespace sql_handlers
}  // namespace

void add_sql_routes(const RouteGroup& platform, const RouteGroup& tenant) {
  using namespace sql_handlers;
  const std::string all = "/sql/statements";
  const std::string one = all + "/{id}";
  platform.add({"GET", "/engines", "engine.list", engines});
  tenant.add({"POST", all, "statement.submit", submit});
  tenant.add({"GET", all, "statement.list", history});
  tenant.add({"GET", one, "statement.get", poll});
  tenant.add({"POST", one + "/cancel", "statement.cancel", cancel});
  tenant.add({"GET", one + "/result/chunks/{chunk}", "statement.result", chunk});
  tenant.add({"DELETE", one + "/result", "statement.discard", discard});
}

}  // namespace carbon::api::admin
