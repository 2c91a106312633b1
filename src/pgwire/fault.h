#pragma once

#include <optional>

#include "base/result.h"

namespace carbon::pgwire {

/// The SQLSTATEs that this folder gives to failures of its own.
namespace state {
inline constexpr std::string_view protocol_violation = "08P01";
inline constexpr std::string_view not_supported = "0A000";
inline constexpr std::string_view bad_value = "22023";
inline constexpr std::string_view bad_text = "22P02";
inline constexpr std::string_view bad_binary = "22P03";
inline constexpr std::string_view bad_encoding = "22021";
inline constexpr std::string_view in_transaction = "25001";
inline constexpr std::string_view read_only = "25006";
inline constexpr std::string_view no_transaction = "25P01";
inline constexpr std::string_view failed_transaction = "25P02";
inline constexpr std::string_view no_statement = "26000";
inline constexpr std::string_view not_authorized = "28000";
inline constexpr std::string_view bad_password = "28P01";
inline constexpr std::string_view no_cursor = "34000";
inline constexpr std::string_view no_savepoint = "3B001";
inline constexpr std::string_view no_setting = "42704";
inline constexpr std::string_view no_parameter = "42P02";
inline constexpr std::string_view duplicate_cursor = "42P03";
inline constexpr std::string_view duplicate_statement = "42P05";
inline constexpr std::string_view too_many_connections = "53300";
inline constexpr std::string_view shutting_down = "57P01";
}  // namespace state

/// A failure that names its SQLSTATE. Any other gets one by its kind and its engine's words.
Failure with_state(std::string_view sqlstate, std::string_view message, ErrorKind kind = ErrorKind::bad_request);

/// An error as the protocol has it.
struct Fault {
  explicit Fault(const Error& error);

  std::string sqlstate;
  std::string message;
};

/// Takes off a message the place that sql::place_in() or Spark has put at its end, and gives that as a byte of the
/// text.
std::optional<std::size_t> take_place(std::string& message, std::string_view text);

}  // namespace carbon::pgwire
