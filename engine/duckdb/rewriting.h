#pragma once

#include <string>
#include <vector>

#include "sql/edits.h"
#include "sql/reader.h"

namespace carbon::engine::duck {

using sql::Edits;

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
