#pragma once

#include <functional>
#include <span>

#include "sql/lexer.h"
#include "sql/protocol.h"
#include "tables/typed_names.h"

namespace carbon::sql {

/// For parsing the statements that are Carbon's own. It borrows all that it is given. Failures are bad_request, with
/// their place.
class Reader {
 public:
  /// Words a position in the text, as place_in() does.
  using Place = std::function<std::string(std::size_t)>;

  /// A `:name` of the parameters can stand for a text or a number.
  Reader(std::string_view text, const Dialect& dialect, std::span<const Parameter> parameters = {},
         Place place = nullptr);

  const Token& peek() const { return next_; }
  Token next();
  /// Where the last token that was taken ends.
  std::size_t taken_end() const { return taken_end_; }
  /// Whether these words or symbols, with spaces between them, come next.
  bool is_at(std::string_view words) const;
  /// Takes them all, or none.
  bool take(std::string_view words);
  /// The first of several such that comes next.
  bool take_any(std::initializer_list<std::string_view> choices);
  /// Only semicolons are left.
  bool is_at_end() const;

  Result<void> expect(std::string_view words);
  Result<void> expect_end() const;
  /// With dots between its parts.
  Result<catalog::TypedName> name(std::string_view what);
  Result<std::string> text(std::string_view what);
  Result<std::int64_t> integer(std::string_view what);

  /// At the next token.
  Failure refuse(std::string_view message) const;
  Failure expected(std::string_view what) const;

 private:
  /// Nothing unless a marker comes next.
  Result<std::optional<std::string>> take_parameter();

  Lexer lexer_;
  Token next_;
  std::size_t taken_end_ = 0;
  std::span<const Parameter> parameters_;
  Place place_;
};

}  // namespace carbon::sql
