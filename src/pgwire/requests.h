#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "base/result.h"

/// The messages that a client sends, in version 3 of PostgreSQL's protocol.
namespace carbon::pgwire {

struct AskForTls {};
struct AskForGss {};
struct Cancel {
  std::int32_t process = 0;
  std::string secret;
};
struct Startup {
  std::uint16_t minor_version = 0;
  std::map<std::string, std::string> parameters;
};
/// A connection's first, which has no type.
using Opening = std::variant<AskForTls, AskForGss, Cancel, Startup>;

/// Whether each value is binary: none says no for all, and one speaks for all.
struct Formats {
  std::vector<bool> are_binary;

  bool is_binary(std::size_t place) const {
    return !are_binary.empty() && are_binary[are_binary.size() == 1 ? 0 : place];
  }
  bool fit(std::size_t count) const { return are_binary.size() <= 1 || are_binary.size() == count; }
};

struct SimpleQuery {
  std::string text;
};
struct Parse {
  std::string name;
  std::string text;
  std::vector<std::int32_t> types;
};
struct Bind {
  std::string portal;
  std::string statement;
  Formats value_formats;
  std::vector<std::optional<std::string>> values;
  Formats result_formats;
};
struct Target {
  bool is_portal = false;
  std::string name;
};
struct Describe : Target {};
struct Close : Target {};
struct Execute {
  std::string portal;
  std::int32_t max_rows = 0;  ///< 0 for all
};
struct Sync {};
struct Flush {};
struct Terminate {};
/// Of a COPY FROM, which a client may go on sending after its refusal.
struct CopyIn {};
using Request = std::variant<SimpleQuery, Parse, Bind, Describe, Close, Execute, Sync, Flush, Terminate, CopyIn>;

/// Each takes what follows the length.
Result<Opening> read_opening(std::string_view body);
Result<Request> read_request(char type, std::string_view body);

}  // namespace carbon::pgwire
