#include "syncs/pgoutput.h"

namespace carbon::syncs::pgoutput {
namespace {

constexpr std::int64_t year_2000_ms = 946'684'800'000;

/// Past the end it gives zeros, and remembers that.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  bool is_damaged = false;

  std::string_view take(std::size_t size) {
    is_damaged = is_damaged || size > rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class Number>
  Number number() {
    std::uint64_t value = 0;
    for (const char byte : take(sizeof(Number))) value = (value << 8U) | static_cast<unsigned char>(byte);
    return static_cast<Number>(value);
  }

  std::string name() {
    std::string text(take(rest_.find('\0')));
    take(1);
    return text;
  }

  Tuple tuple() {
    Tuple cells;
    for (auto left = number<std::uint16_t>(); left > 0 && !is_damaged; --left) {
      const char kind = number<char>();
      is_damaged = is_damaged || !std::string_view("nut").contains(kind);
      if (!is_damaged)
        cells.emplace_back(static_cast<Cell::Kind>(kind), kind == 't' ? take(number<std::uint32_t>()) : "");
    }
    return cells;
  }

 private:
  std::string_view rest_;
};

Commit read_commit(Fields& in) {
  in.take(9);  // flags, and where its record starts
  const auto end_lsn = in.number<std::int64_t>();
  return {end_lsn, year_2000_ms + (in.number<std::int64_t>() / 1000)};
}

Relation read_relation(Fields& in) {
  Relation relation{in.number<std::uint32_t>()};
  in.name();  // its schema's
  in.name();
  relation.has_full_identity = in.number<char>() == 'f';
  for (auto left = in.number<std::uint16_t>(); left > 0 && !in.is_damaged; --left) {
    const bool is_key = in.number<char>() != 0;
    relation.columns.push_back(in.name());
    if (is_key) relation.key.push_back(relation.columns.back());
    in.take(8);  // its type and modifier
  }
  return relation;
}

RowChange read_change(Fields& in, char kind) {
  RowChange change{in.number<std::uint32_t>(), kind == 'I'};
  char part = in.number<char>();
  if (kind != 'I' && (part == 'K' || part == 'O')) {
    change.before = in.tuple();
    if (kind == 'D') return change;
    part = in.number<char>();
  }
  in.is_damaged = in.is_damaged || part != 'N' || kind == 'D';
  change.after = in.tuple();
  return change;
}

Truncate read_truncate(Fields& in) {
  Truncate truncate;
  auto left = in.number<std::uint32_t>();
  for (in.take(1); left > 0 && !in.is_damaged; --left) truncate.relations.push_back(in.number<std::uint32_t>());
  return truncate;
}

Message read_message(Fields& in) {
  const char envelope = in.number<char>();
  if (envelope == 'k') return Keepalive{in.number<std::int64_t>()};
  in.take(24);  // two positions and a time
  const char kind = envelope == 'w' ? in.number<char>() : '\0';
  switch (kind) {
    case 'B': return Begin();
    case 'C': return read_commit(in);
    case 'R': return read_relation(in);
    case 'I':
    case 'U':
    case 'D': return read_change(in, kind);
    case 'T': return read_truncate(in);
    default:
      in.is_damaged = in.is_damaged || (kind != 'O' && kind != 'Y');  // a transaction's origin, and a type's name
      return {};
  }
}

}  // namespace

Result<Message> parse(std::string_view bytes) {
  Fields in(bytes);
  Message message = read_message(in);
  if (in.is_damaged)
    return unprocessable("The origin has sent a message that is no part of PostgreSQL's stream of changes");
  return message;
}

std::string status_update(std::int64_t lsn, bool wants_reply) {
  std::string message = "r";
  // What has been written, flushed and applied, and a time that only the server's statistics would show.
  for (const std::int64_t number : {lsn, lsn, lsn, std::int64_t{0}}) {
    for (unsigned shift = 64; shift > 0; shift -= 8)
      message += static_cast<char>(static_cast<std::uint64_t>(number) >> (shift - 8));
  }
  return message + static_cast<char>(wants_reply);
}

std::string lsn_text(std::int64_t lsn) {
  return fmt::format("{:X}/{:X}", static_cast<std::uint64_t>(lsn) >> 32U, static_cast<std::uint32_t>(lsn));
}

}  // namespace carbon::syncs::pgoutput
