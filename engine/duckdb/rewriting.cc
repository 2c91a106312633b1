#include "engine/duckdb/rewriting.h"

#include <ranges>

namespace carbon::engine::duck {

Rewriting Rewriting::with(Edits edits) const {
  Rewriting next = *this;
  next.text_ = edits.applied_to(text_);
  next.rounds_.push_back(std::move(edits));
  return next;
}

Rewriting Rewriting::part(std::size_t from, std::size_t to, std::string before, std::string after) const {
  Edits tail;
  tail.replace(to, std::string::npos, std::move(after));
  Edits head;
  head.replace(0, from, std::move(before));
  return with(std::move(tail)).with(std::move(head));
}

std::string Rewriting::place_of(std::size_t position) const {
  for (const Edits& round : std::views::reverse(rounds_)) position = round.origin_of(position);
  return sql::place_in(*typed_, position);
}

sql::Reader Rewriting::reader(std::span<const sql::Parameter> parameters) const {
  return {text_, sql::duckdb_dialect, parameters, std::bind_front(&Rewriting::place_of, this)};
}

}  // namespace carbon::engine::duck
