#pragma once

#include "api/admin/endpoint.h"
#include "sql/statement.h"

namespace carbon::api::admin {

struct ResultManifest {
  struct Schema {
    std::size_t column_count = 0;
    Raw<std::vector<sql::ResultColumn>> columns;
  };

  struct Chunk {
    std::size_t chunk_index = 0;
    std::int64_t row_offset = 0;
    std::int64_t row_count = 0;
    std::int64_t byte_count = 0;
  };

  sql::Format format{};
  Schema schema;
  bool truncated = false;
  std::int64_t total_row_count = 0;
  std::int64_t total_byte_count = 0;
  std::size_t total_chunk_count = 0;
  std::vector<Chunk> chunks;
  Strings notes;

  static About about() {
    return {.name = "ResultManifest",
            .notes = {{"truncated", "Whether row_limit cut it"}, {"notes", "What a load has noticed in its files"}}};
  }
};

struct ResultChunk {
  ResultManifest::Chunk place;
  std::string internal_link;
  std::optional<std::size_t> next_chunk_index;
  std::optional<std::string> next_chunk_internal_link;
  std::optional<std::vector<std::vector<Text>>> data_array;  ///< never set: the stored text is spliced in unparsed

  static About about() {
    return {.name = "ResultChunk",
            .flat = "place",
            .notes = {{"next_chunk_index", "Absent on the last"}, {"data_array", "Only in the format JSON_ARRAY"}}};
  }
};

struct ShownStatement {
  struct Status {
    sql::State state{};
    std::optional<sql::ShownFault> error;
    std::optional<sql::ShownFault> warning;

    static About about() {
      return {.notes = {{"warning", "What befell it after its write had landed; it has no result then"}}};
    }
  };

  OperationId statement_id;
  OperationId operation_id;
  std::string engine;
  Status status;
  std::string principal;
  Nullable<std::string> acting_for;
  std::string statement;
  Strings space;
  Time created_at;
  Nullable<Time> started_at;
  Nullable<Time> ended_at;
  Nullable<Time> result_expires_at;
  Raw<std::vector<sql::Commit>> commits;
  std::optional<sql::Progress> progress;
  std::optional<ResultManifest> manifest;
  std::optional<ResultChunk> result;

  static About about() {
    return {.name = "Statement",
            .notes = {{"operation_id", "As in its snapshots' stamps, the ledger and the access events"},
                      {"statement", "In a listing, its first 4,096 characters"},
                      {"result_expires_at", "Null unless it has a result now"},
                      {"commits", "Its entries in the ledger"},
                      {"progress", "While a load runs"}}};
  }
};

/// Without its result.
ShownStatement shown_statement(const sql::Statement& statement, std::int64_t now_ms);

/// With its manifest and its first chunk, if it has a result, and with the fields of `more`.
http::Response statement_response(const Context& context, const sql::Statement& statement,
                                  const json::Object& more = {});

/// In the statement's format.
Answer chunk_response(const Context& context, const sql::Statement& statement, std::size_t index);

/// The same, once it has ended or the time is over. The call is parked meanwhile.
Answer answer_within(Call& call, const sql::Statement& statement, std::chrono::seconds timeout);

}  // namespace carbon::api::admin
