#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <variant>

#include "auth/engine_operations.h"
#include "sql/pg_types.h"

namespace carbon::sql {

/// A result in PostgreSQL's form, on its way to a reader in this process. It holds two chunks at most. What the reader
/// is too slow for goes to storage, so that no reader keeps a slot or an engine. Safe to share between threads.
class Stream {
 public:
  struct Head {
    std::vector<PgColumn> columns;
    std::map<std::string, std::int32_t> places;  ///< the types that parameters have been found to need
    std::vector<catalog::LoadedTable> tables;
  };
  struct Rows {
    std::string messages;
  };
  struct StoredRows {
    std::string file;
    std::size_t bytes = 0;
  };
  struct Note {
    std::string text;
  };
  /// The last piece. With `as_stored`, the statement's row says how it went.
  enum class Ending : std::uint8_t { succeeded, as_stored };
  using Piece = std::variant<Head, Rows, StoredRows, Note, Ending>;

  /// For one step of the same statement. Unless it is given an Ending of its own, it ends as the statement does.
  std::shared_ptr<Stream> for_step() const;

  void put(Piece piece);
  /// Takes the chunk, once there is room. False if it is to be stored. A reader who was once late is not waited for.
  bool offer(std::string& chunk);
  /// The statement has ended. Only the first call counts.
  void end(Ending ending);

  /// Nothing if no piece comes in time.
  std::optional<Piece> take(std::chrono::milliseconds timeout);
  /// The reader will not ask for some time.
  void stop_waiting();
  /// The reader wants no more rows.
  void drop_rows();
  /// Whether the statement has ended within that time.
  bool await_end(std::chrono::milliseconds timeout) const;
  /// Whether any of its steps has stored rows.
  bool has_stored() const;

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::optional<Ending> ending;
    bool has_stored = false;
  };
  enum class Reader : std::uint8_t { keeps_up, is_behind, has_left };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::deque<Piece> pieces_;
  std::size_t chunks_ = 0;  ///< in memory
  Reader reader_ = Reader::keeps_up;
};

using StreamPtr = std::shared_ptr<Stream>;

}  // namespace carbon::sql
