#pragma once

#include "pgwire/replies.h"
#include "sql/edits.h"
#include "sql/statement_runner.h"

namespace carbon::pgwire {

/// What a running statement has of its connection.
struct Client {
  Replies replies;
  Guard still_waits;  ///< fails once the statement is canceled or out of time, or the client has gone
  std::optional<std::size_t> error_byte;  ///< of the last failure, in the text that the client sent
};

/// A statement at the SQL door. When nobody has it any more it is canceled, and what it has stored is freed.
class Sent {
 public:
  static Result<std::shared_ptr<Sent>> submit(sql::StatementRunner& runner, const catalog::Context& context,
                                              sql::Query query, const sql::Engine& engine,
                                              const sql::Commands& commands = nullptr);
  Sent(sql::StatementRunner& runner, sql::Statement statement, sql::StreamPtr of, catalog::Context in)
      : stream(std::move(of)), context(std::move(in)), runner_(runner), statement_(std::move(statement)) {}
  Sent(const Sent&) = delete;
  ~Sent();

  /// Unless it ends by itself in a moment.
  void cancel(const Failure& why) const;
  Result<sql::Statement> read() const { return sql::read_again(context.catalog().database, statement_); }

  const sql::StreamPtr stream;
  const catalog::Context context;

 private:
  sql::StatementRunner& runner_;
  const sql::Statement statement_;
};

/// A statement's columns and rows, read from first to last. Its notes go to the client as they come.
class Answer {
 public:
  /// How a place in the text that the door was given leads back to the client's.
  struct Origin {
    std::string spelled;
    sql::Edits edits;
    std::size_t start = std::string::npos;
  };

  /// `stream` is the statement's own, or a step's. One that `changes` something is waited for even when it is canceled,
  /// since it may have landed.
  Answer(Client& client, std::shared_ptr<Sent> sent, sql::StreamPtr stream, bool changes);
  /// Rows of text, which are at hand.
  Answer(Client& client, const std::vector<std::string>& names, const std::vector<std::vector<std::string>>& rows);
  Answer(const Answer&) = delete;
  ~Answer() { stream_->drop_rows(); }

  Origin origin;
  /// Once begin() has succeeded.
  sql::Stream::Head head;

  /// Waits for its columns. `asker` is who sent it, as they were then.
  Result<void> begin(const catalog::Context& asker);
  /// A whole DataRow with binary values, which lasts until the next call; empty after the last.
  Result<std::string_view> next_row();
  /// Fails if the caller, as they are `now`, may no longer read what it has.
  Result<void> check_rights(const catalog::Context& now) const;

 private:
  Result<sql::Stream::Piece> next_piece();
  Result<void> take_piece();
  Result<void> take_ending(sql::Stream::Ending ending);

  Client& client_;
  std::shared_ptr<Sent> sent_;
  sql::StreamPtr stream_;
  bool changes_ = false;
  bool has_begun_ = false;
  bool has_ended_ = false;
  std::optional<catalog::Context> asker_;
  std::optional<catalog::View> rights_;
  std::string chunk_;
  std::size_t taken_ = 0;
};

}  // namespace carbon::pgwire
