#pragma once

#include <map>
#include <string>
#include <vector>

#include "sql/reader.h"

namespace carbon::engine::duck {

/// Changes to a text, by its bytes. They must not overlap, or start at the same place.
class Edits {
 public:
  void replace(std::size_t start, std::size_t end, std::string with) { edits_[start] = {end, std::move(with)}; }
  void replace(const sql::Token& token, std::string with) { replace(token.start, token.end(), std::move(with)); }

  std::string applied_to(std::string_view text) const;
  /// Where a position in that came from.
  std::size_t origin_of(std::size_t position) const;

 private:
  struct Edit {
    std::size_t end;
    std::string with;
  };

  std::map<std::size_t, Edit> edits_;  ///< by start
};

/// A statement's text after some rounds of edits, which still knows where each place in it was typed.
class Rewriting {
 public:
  explicit Rewriting(std::string typed) : typed_(std::make_shared<const std::string>(typed)), text_(std::move(typed)) {}

  const std::string& text() const { return text_; }
  Rewriting with(Edits edits) const;
  /// Only that part of the text, between two others.
  Rewriting part(std::size_t from, std::size_t to, std::string before = "", std::string after = "") const;

  /// As sql::place_in() words it, of what was typed.
  std::string place_of(std::size_t position) const;
  /// It borrows this.
  sql::Reader reader(std::span<const sql::Parameter> parameters = {}) const;

 private:
  std::shared_ptr<const std::string> typed_;
  std::string text_;
  std::vector<Edits> rounds_;
};

}  // namespace carbon::engine::duck
