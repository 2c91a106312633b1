#include "sql/results.h"

namespace carbon::sql {
namespace {

using database::Rows;

constexpr std::size_t small_result_bytes = 64 * kib;

std::string file_of(std::string_view location, std::size_t index) { return fmt::format("{}/{}", location, index); }

}  // namespace

Result<void> ResultKeeper::begin(const json::Object& header) {
  finished_.manifest.columns = header.at("columns").as_array();
  return {};
}

Result<std::string> ResultKeeper::put_aside(std::string_view chunk) { return store(finished_.chunks_aside++, chunk); }

Result<void> ResultKeeper::add(std::int64_t rows, std::string chunk) {
  std::vector<Manifest::Chunk>& chunks = finished_.manifest.chunks;
  chunks.push_back({rows, std::ssize(chunk)});
  // Only a last chunk is small, so this is the whole.
  if (chunks.size() == 1 && chunk.size() <= small_result_bytes) {
    finished_.small_result = std::move(chunk);
    return {};
  }
  return store(chunks.size() - 1, chunk).transform([](const std::string&) {});
}

Result<std::string> ResultKeeper::store(std::size_t index, std::string_view chunk) const {
  const std::string location =
      context_.tenant().coordinates().results(context_.address().bucket) + '/' + statement_.hex();
  CARBON_ASSIGN(const storage::StorePtr files, context_.store());
  CARBON_TRY(claim_room(location, chunk.size()));
  std::string file = file_of(location, index);
  CARBON_TRY(files->put(file, chunk));
  return file;
}

Result<void> ResultKeeper::claim_room(const std::string& location, std::size_t bytes) const {
  const catalog::Tenant& tenant = context_.tenant();
  return context_.catalog().states.change(tenant.id, [&](catalog::Draft& draft) -> Result<void> {
    CARBON_TRY(check_unfinished(draft, statement_));
    const database::Statement sum{
        "SELECT CAST(coalesce(sum(result_bytes), 0) AS BIGINT) FROM statements WHERE tenant_id = $1 AND result_bytes > "
        "0"
        " AND coalesce(result_expires_ms, $2) >= $2",
        {tenant.id, draft.now_ms()}};
    CARBON_ASSIGN(const Rows used, draft.transaction().run(sum));
    if (std::cmp_greater(bytes, options_.max_tenant_result_bytes - used[0][0].integer())) {
      return too_large(
          "The tenant's results would be too large: the limit max_tenant_result_bytes is {}. "
          "Ask for fewer rows, or delete results that have been read",
          options_.max_tenant_result_bytes);
    }
    draft.write(
        {"UPDATE statements SET result_bytes = result_bytes + $3, result_storage = $4, result_location = $5"
         " WHERE tenant_id = $1 AND id = $2",
         {tenant.id, statement_, bytes, tenant.storage, location}});
    return {};
  });
}

Finished ResultKeeper::finish(bool truncated) && {
  finished_.manifest.truncated = truncated;
  return std::move(finished_);
}

Result<std::string> read_chunk(const catalog::Context& context, const Statement& statement, std::size_t index) {
  if (statement.fault || !statement.ended_ms) return not_found("The statement has no result");
  if (statement.is_withheld) return gone("A policy has changed on a table that the statement read; send it again");
  if (!statement.manifest || !statement.has_result(context.catalog().clock.now_ms())) {
    return gone("The statement's result has expired");
  }
  const std::vector<Manifest::Chunk>& chunks = statement.manifest->chunks;
  if (index >= chunks.size()) return not_found("The result's last chunk is number {}", chunks.size() - 1);
  if (statement.small_result) return *statement.small_result;
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  return store->get(file_of(statement.result_location.value(), index), static_cast<std::size_t>(chunks[index].bytes));
}

Result<void> discard_result(const catalog::Context& context, const Statement& statement) {
  if (!statement.ended_ms) return bad_request("The statement has not ended; cancel it");
  // Long past, so that it has expired by every replica's clock.
  return context.catalog().database.write(
      {{"UPDATE statements SET result_bytes = 0, result_expires_ms = 0"
        " WHERE tenant_id = $1 AND id = $2 AND fault IS NULL AND result_expires_ms IS NOT NULL",
        {statement.tenant, statement.id}}});
}

}  // namespace carbon::sql
