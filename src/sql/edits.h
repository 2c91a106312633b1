#pragma once

#include <map>
#include <string>

#include "sql/lexer.h"

namespace carbon::sql {

/// Changes to a text, by its bytes. They must not overlap, or start at the same place.
class Edits {
 public:
  void replace(std::size_t start, std::size_t end, std::string with) { edits_[start] = {end, std::move(with)}; }
  void replace(const Token& token, std::string with) { replace(token.start, token.end(), std::move(with)); }
  /// Before whatever else is put there.
  void insert(std::size_t at, std::string_view text) { edits_.try_emplace(at, at).first->second.with.insert(0, text); }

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

}  // namespace carbon::sql
