#pragma once

#include "sql/settle.h"

/// A result's chunks are files in its tenant's storage, unless it is one small chunk, which the statement's row holds.
namespace carbon::sql {

/// Stores a running statement's chunks as they come.
class ResultKeeper {
 public:
  ResultKeeper(const catalog::Context& context, const Options& options, OperationId statement)
      : context_(context), options_(options), statement_(statement) {}

  /// Takes the engine's message with the columns.
  Result<void> begin(const json::Object& header);
  void add_note(std::string note) { finished_.manifest.notes.push_back(std::move(note)); }
  /// Fails with too_large beyond the tenant's quota, and with canceled if the statement has ended.
  Result<void> add(std::int64_t rows, std::string chunk);
  /// The same for a chunk that a Stream's reader is not ready for, and that no manifest lists. Gives its file.
  Result<std::string> put_aside(std::string_view chunk);
  Finished finish(bool truncated) &&;

 private:
  Result<std::string> store(std::size_t index, std::string_view chunk) const;
  /// Before the file is written, so that none is left without a row that names it.
  Result<void> claim_room(const std::string& location, std::size_t bytes) const;

  const catalog::Context& context_;
  const Options& options_;
  const OperationId statement_;
  Finished finished_;
};

/// Fails with gone once the result has expired.
Result<std::string> read_chunk(const catalog::Context& context, const Statement& statement, std::size_t index);
/// It expires now, which frees its part of the quota.
Result<void> discard_result(const catalog::Context& context, const Statement& statement);

}  // namespace carbon::sql
