#include "pgwire/answer.h"

#include "pgwire/fields.h"
#include "sql/open_transaction.h"
#include "sql/results.h"

namespace carbon::pgwire {
namespace {

using sql::Stream;
using namespace std::chrono_literals;

/// A cancellation ends the caller's engine, which takes longer to start than a small statement takes to finish.
constexpr auto cancel_grace = 50ms;

}  // namespace

Result<std::shared_ptr<Sent>> Sent::submit(sql::StatementRunner& runner, const catalog::Context& context,
                                           sql::Query query, const sql::Engine& engine, const sql::Commands& commands) {
  const auto stream = std::make_shared<Stream>();
  CARBON_ASSIGN(sql::Statement statement, runner.submit(context, std::move(query), engine, commands, stream));
  return std::make_shared<Sent>(runner, std::move(statement), stream, context);
}

void Sent::cancel(const Failure& why) const {
  // If the database is down, the statement ends as any other does.
  if (!stream->await_end(cancel_grace)) std::ignore = runner_.end(statement_, why);
}

Sent::~Sent() {
  cancel(canceled("The client did not want the rest of the result"));
  // Failing this, its files expire.
  if (stream->has_stored())
    std::ignore = read().and_then([&](const sql::Statement& ended) { return sql::discard_result(context, ended); });
}

Answer::Answer(Client& client, std::shared_ptr<Sent> sent, sql::StreamPtr stream, bool changes)
    : client_(client), sent_(std::move(sent)), stream_(std::move(stream)), changes_(changes) {}

Answer::Answer(Client& client, const std::vector<std::string>& names, const std::vector<std::vector<std::string>>& rows)
    : client_(client), stream_(std::make_shared<Stream>()), has_begun_(true), has_ended_(true) {
  for (const std::string& name : names) head.columns.push_back({name, std::to_underlying(sql::Pg::text)});
  Replies messages;
  for (const std::vector<std::string>& row : rows) {
    const std::size_t start = messages.begin('D');
    messages.append(static_cast<std::int16_t>(row.size()));
    for (const std::string& cell : row) {
      messages.append(static_cast<std::int32_t>(cell.size()));
      messages.bytes += cell;
    }
    messages.end(start);
  }
  chunk_ = std::move(messages.bytes);
}

Result<Stream::Piece> Answer::next_piece() {
  while (true) {
    if (const Result<void> waits = client_.still_waits(); !waits) {
      sent_->cancel(Failure(waits.error()));
      if (!changes_) return Failure(waits.error());
    }
    if (std::optional<Stream::Piece> piece = stream_->take(100ms)) return *std::move(piece);
  }
}

Result<void> Answer::take_ending(Stream::Ending ending) {
  has_begun_ = has_ended_ = true;
  if (ending == Stream::Ending::succeeded) return {};
  const Result<sql::Statement> stored = sent_->read();
  if (!stored || !stored->ended_ms) {
    return changes_ ? outcome_unknown("Carbon cannot tell yet whether the statement has landed; its history will")
                    : unavailable("The statement was stopped; send it again");
  }
  if (!stored->fault) return {};
  Error fault = *stored->fault;
  if (stored->state == sql::State::succeeded) {
    client_.replies.add_notice("The write has landed, and then: " + fault.message);
    return {};
  }
  if (const auto place = take_place(fault.message, origin.spelled); place && origin.start != std::string::npos)
    client_.error_byte = origin.start + origin.edits.origin_of(*place);
  return Failure(std::move(fault));
}

Result<void> Answer::take_piece() {
  CARBON_ASSIGN(Stream::Piece piece, next_piece());
  if (const auto* ending = std::get_if<Stream::Ending>(&piece)) return take_ending(*ending);
  if (const auto* note = std::get_if<Stream::Note>(&piece)) client_.replies.add_notice(note->text);
  if (auto* given = std::get_if<Stream::Head>(&piece)) {
    head = std::move(*given);
    has_begun_ = true;
  }
  if (auto* rows = std::get_if<Stream::Rows>(&piece)) chunk_ = std::move(rows->messages);
  if (const auto* stored = std::get_if<Stream::StoredRows>(&piece)) {
    CARBON_ASSIGN(const storage::StorePtr store, sent_->context.store());
    Result<std::string> read = store->get(stored->file, stored->bytes);
    if (failed_with(read, ErrorKind::not_found)) return with_state("72000", "The rest of the result has expired");
    CARBON_ASSIGN(chunk_, std::move(read));
  }
  return {};
}

Result<void> Answer::begin(const catalog::Context& asker) {
  CARBON_ASSIGN(const catalog::View view, asker_.emplace(asker).view());
  rights_.emplace(view);
  while (!has_begun_) CARBON_TRY(take_piece());
  return {};
}

Result<std::string_view> Answer::next_row() {
  while (taken_ == chunk_.size()) {
    chunk_ = std::string();
    taken_ = 0;
    if (has_ended_) return "";
    CARBON_TRY(take_piece());
  }
  Fields rest(std::string_view(chunk_).substr(taken_));
  const std::size_t bytes = 1UZ + Fields(rest.rest().substr(1)).number<std::uint32_t>();
  const std::string_view row = rest.take(bytes);
  if (row.size() < 7 || row.front() != 'D') return internal_error("A chunk of the result is damaged");
  taken_ += bytes;
  return row;
}

Result<void> Answer::check_rights(const catalog::Context& now) const {
  CARBON_ASSIGN(const catalog::View view, now.view());
  return rights_ ? sql::check_rights_stand(*rights_, view, head.tables) : Result<void>();
}

}  // namespace carbon::pgwire
