#include "pgwire/fault.h"

#include "base/text.h"

namespace carbon::pgwire {
namespace {

/// No engine's message has this byte, since those are made printable.
constexpr char state_mark = '\x01';
constexpr std::size_t state_bytes = 5;

/// The first that a message has.
constexpr auto states_of_words = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Parser Error", "42601"},
    {"Referenced column", "42703"},
    {"does not have a column", "42703"},
    {"There is no function", "42883"},
    {"No function matches", "42883"},
    {"Conversion Error", "22P02"},
    {"Out of Range Error", "22003"},
    {"cannot hold", "22000"},
    {"NOT NULL constraint", "23502"},
    {"Ambiguous reference", "42702"},
    {"the GROUP BY clause", "42803"},
    {"already exists", "42P07"},
    {"Expected ", "42601"},
    {"Invalid Input Error", "22023"},
    {"Not implemented Error", "0A000"},
});

std::string state_of(const Error& error) {
  const std::string& message = error.message;
  constexpr std::string_view by_spark = "SQLSTATE: ";
  if (const std::size_t at = message.rfind(by_spark); at != std::string::npos && message.starts_with('[')) {
    std::string said = message.substr(at + by_spark.size(), state_bytes);
    if (said.size() == state_bytes && std::ranges::all_of(said, is_ascii_alnum)) return said;
  }
  switch (error.kind) {
    case ErrorKind::unauthenticated: return std::string(state::not_authorized);
    case ErrorKind::forbidden: return "42501";
    case ErrorKind::no_such_tenant: return "3D000";
    case ErrorKind::not_found:
      return message.starts_with("The schema ") || message.starts_with("The namespace ") ? "3F000" : "42P01";
    case ErrorKind::commit_failed: return "40001";
    case ErrorKind::canceled: return "57014";
    case ErrorKind::too_large: return message.contains("pg_idle_transaction_seconds") ? "25P03" : "54000";
    case ErrorKind::unavailable: return "53000";
    case ErrorKind::outcome_unknown: return "40003";
    case ErrorKind::internal: return "XX000";
    default: break;
  }
  for (const auto& [words, sqlstate] : states_of_words) {
    if (message.contains(words)) return std::string(sqlstate);
  }
  return error.kind == ErrorKind::unprocessable ? "22000" : "42000";
}

}  // namespace

Failure with_state(std::string_view sqlstate, std::string_view message, ErrorKind kind) {
  return Failure({kind, concat(std::string(1, state_mark), sqlstate, message)});
}

Fault::Fault(const Error& error) {
  const bool names_it = error.message.starts_with(state_mark);
  sqlstate = names_it ? error.message.substr(1, state_bytes) : state_of(error);
  message = printable_lines(std::string_view(error.message).substr(names_it ? 1 + state_bytes : 0, 8192));
}

std::optional<std::size_t> take_place(std::string& message, std::string_view text) {
  // Spark counts columns from 0.
  const bool is_sparks = !message.ends_with(')');
  const std::string_view start = is_sparks ? "; line " : " (line ";
  const std::size_t at = message.rfind(start);
  if (at == std::string::npos) return std::nullopt;
  const auto words = split(without_trailing(std::string_view(message).substr(at + start.size()), ')'), ' ');
  auto line = parse_integer(without_trailing(words.front(), ','));
  auto column = parse_integer(words.back());
  if (words.size() != 3 || !line || !column || *column < 0) return std::nullopt;
  message.resize(at);
  std::size_t byte = 0;
  for (; byte < text.size() && *line > 1; ++byte) *line -= text[byte] == '\n' ? 1 : 0;
  for (; byte < text.size(); ++byte) {
    if ((static_cast<unsigned char>(text[byte]) & 0xC0U) != 0x80 && --*column < (is_sparks ? 0 : 1)) break;
  }
  return byte;
}

}  // namespace carbon::pgwire
