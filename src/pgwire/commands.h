#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "base/result.h"
#include "pgwire/kinds.h"

/// A client's statement, as far as a connection reads it. Most are for the SQL door; the others are about the
/// connection.
namespace carbon::pgwire {

struct ForDoor {
  std::string text;
  Sort sort;
  std::size_t start = 0;  ///< of the text, in what the client sent
};

struct SetVariables {
  /// A name, and its value or nothing for its first one. An empty name stands for all.
  std::vector<std::pair<std::string, std::optional<std::string>>> values;
  bool is_local = false;  ///< to the transaction
  std::string tag = "SET";
  bool gives_value = false;  ///< as `set_config()` does
};
struct ShowVariable {
  std::string name;  ///< empty for all
};

struct Begin {
  SetVariables modes;
};
struct Commit {};
struct Rollback {};
struct Savepoint {
  enum class Deed : std::uint8_t { make, release, return_to };
  Deed deed;
  std::string name;
};

struct Declare {
  std::string name;
  bool is_binary = false;
  bool holds = false;  ///< beyond its transaction
  ForDoor query;
};
struct Fetch {
  std::string name;
  std::int64_t count = 1;
  bool only_moves = false;
};
/// Without a name, each of these two is for all.
struct CloseCursor {
  std::optional<std::string> name;
};
struct Deallocate {
  std::optional<std::string> name;
};
struct DiscardAll {};

struct CopyFormat {
  enum class Style : std::uint8_t { text, csv, binary };
  Style style = Style::text;
  char delimiter = '\t';
  char quote = '"';
  std::string null = "\\N";
  bool has_header = false;
  bool quotes_all = false;
};
struct CopyOut {
  ForDoor query;
  CopyFormat format;
};

/// With an empty tag it is the empty statement.
struct Nothing {
  std::string tag;
};

using Command = std::variant<ForDoor, SetVariables, ShowVariable, Begin, Commit, Rollback, Savepoint, Declare, Fetch,
                             CloseCursor, Deallocate, DiscardAll, CopyOut, Nothing>;

/// Those of a message's text; at least one. A failure has its place in that.
Result<std::vector<Command>> read_commands(std::string_view text);

/// What it has for the door, or null.
const ForDoor* for_door(const Command& command);

}  // namespace carbon::pgwire
