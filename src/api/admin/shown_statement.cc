#include "api/admin/shown_statement.h"

#include "base/text.h"
#include "sql/results.h"
#include "sql/statement_runner.h"

namespace carbon::api::admin {
namespace {

std::string link_to(const sql::Statement& statement, std::size_t chunk) {
  return fmt::format("/api/v1/tenants/{}/sql/statements/{}/result/chunks/{}", statement.tenant.text(),
                     statement.id.text(), chunk);
}

ResultManifest manifest_of(const sql::Statement& statement) {
  const sql::Manifest& stored = statement.manifest.value();
  ResultManifest manifest{statement.format, {stored.columns.size(), stored.columns}, stored.truncated};
  for (const auto& [rows, bytes] : stored.chunks) {
    manifest.chunks.emplace_back(manifest.total_chunk_count++, manifest.total_row_count, rows, bytes);
    manifest.total_row_count += rows;
    manifest.total_byte_count += bytes;
  }
  manifest.notes = stored.notes;
  return manifest;
}

ResultChunk chunk_of(const sql::Statement& statement, const ResultManifest& manifest, std::size_t index) {
  ResultChunk chunk{manifest.chunks.at(index), link_to(statement, index)};
  if (index + 1 == manifest.chunks.size()) return chunk;
  chunk.next_chunk_index = index + 1;
  chunk.next_chunk_internal_link = link_to(statement, index + 1);
  return chunk;
}

std::string_view media_type_of(sql::Format format) {
  if (!is_typed(format)) return "text/csv; charset=utf-8";
  return format == sql::Format::parquet ? "application/vnd.apache.parquet" : "application/vnd.apache.arrow.stream";
}

/// The object's text with one more field, whose value is JSON already.
std::string with_field(const json::Object& object, std::string_view key, std::string_view value) {
  std::string text = json::serialize(object);
  text.pop_back();
  return concat(text, ",\"", key, "\":", value, "}");
}

}  // namespace

ShownStatement shown_statement(const sql::Statement& statement, std::int64_t now_ms) {
  ShownStatement::Status status{statement.state};
  if (statement.fault)
    (statement.state == sql::State::succeeded ? status.warning : status.error) = sql::shown(*statement.fault);
  return {statement.id,         statement.id,
          statement.engine,     status,
          statement.principal,  statement.acting_for,
          statement.text,       statement.space,
          statement.created_ms, statement.started_ms,
          statement.ended_ms,   statement.has_result(now_ms) ? statement.result_expires_ms : std::nullopt,
          statement.commits,    statement.ended_ms ? std::nullopt : statement.progress};
}

http::Response statement_response(const Context& context, const sql::Statement& statement, const json::Object& more) {
  const std::int64_t now_ms = context.catalog().clock.now_ms();
  ShownStatement body = shown_statement(statement, now_ms);
  const auto fields = [&] {
    json::Object all = json::write_object(body);
    all.insert(more.begin(), more.end());
    return all;
  };
  if (!statement.manifest || !statement.has_result(now_ms)) return http::json_response(fields());
  body.manifest = manifest_of(statement);
  const ResultChunk first = chunk_of(statement, *body.manifest, 0);
  // The statement's outcome is told even if storage is down. The chunk's own route then says why.
  if (statement.format == sql::Format::json_array) {
    if (const Result<std::string> rows = sql::read_chunk(context, statement, 0)) {
      const std::string result = with_field(json::write_object(first), "data_array", *rows);
      return http::json_response(with_field(fields(), "result", result));
    }
  }
  body.result = first;
  return http::json_response(fields());
}

Answer chunk_response(const Context& context, const sql::Statement& statement, std::size_t index) {
  CARBON_ASSIGN(std::string bytes, sql::read_chunk(context, statement, index));
  const ResultChunk chunk = chunk_of(statement, manifest_of(statement), index);
  if (statement.format == sql::Format::json_array)
    return http::json_response(with_field(json::write_object(chunk), "data_array", bytes));
  http::Response response{.body = std::move(bytes)};
  response.add_header("Content-Type", media_type_of(statement.format));
  response.add_header("X-Content-Type-Options", "nosniff");
  if (chunk.next_chunk_internal_link)
    response.add_header("Link", concat("<", *chunk.next_chunk_internal_link, ">; rel=\"next\""));
  return response;
}

Answer answer_within(Call& call, const sql::Statement& statement, std::chrono::seconds timeout) {
  if (!statement.ended_ms && timeout.count() > 0) {
    sql::StatementRunner& statements = call.service.statements;
    call.pause = {
        [&statements, statement, timeout](const auto& resume) { statements.await(statement, timeout, resume); },
        [statement](Call& later) {
          // Whoever sent it must learn its id, even if the database has gone meanwhile.
          return statement_response(later.context,
                                    sql::read_again(later.service.catalog.database, statement).value_or(statement));
        }};
  }
  return statement_response(call.context, statement);
}

}  // namespace carbon::api::admin
