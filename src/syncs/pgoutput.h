#pragma once

#include "base/result.h"

/// The messages of PostgreSQL's logical replication, in version 1 of the plugin `pgoutput`. That has only committed
/// transactions, each whole and in the order of their commits. Texts borrow the message.
namespace carbon::syncs::pgoutput {

struct Cell {
  enum class Kind : char { null = 'n', unchanged = 'u', text = 't' };
  Kind kind = Kind::null;
  std::string_view text;
};
using Tuple = std::vector<Cell>;

/// The server has sent all that committed before `lsn`, unless a transaction is under way.
struct Keepalive {
  std::int64_t lsn = 0;
};
struct Begin {};
struct Commit {
  std::int64_t end_lsn = 0;
  std::int64_t time_ms = 0;
};
/// It comes before a table's first change, and again after the table has been altered.
struct Relation {
  std::uint32_t id = 0;
  bool has_full_identity = false;
  std::vector<std::string> columns;
  std::vector<std::string> key;
};
/// An insert has only `after`, and a delete only `before`. An update has `before` if the key has changed, or if the
/// table has a full identity; without one, `before` has only the key.
struct RowChange {
  std::uint32_t relation = 0;
  bool is_insert = false;
  std::optional<Tuple> before;
  std::optional<Tuple> after;
};
struct Truncate {
  std::vector<std::uint32_t> relations;
};

/// The first is for one that says nothing of rows.
using Message = std::variant<std::monostate, Keepalive, Begin, Commit, Relation, RowChange, Truncate>;

/// Fails with unprocessable if it is damaged, or of a kind that this version lacks.
Result<Message> parse(std::string_view bytes);

/// Lets the server forget all before `lsn`.
std::string status_update(std::int64_t lsn, bool wants_reply);

/// As in `16/B374D848`.
std::string lsn_text(std::int64_t lsn);

}  // namespace carbon::syncs::pgoutput
