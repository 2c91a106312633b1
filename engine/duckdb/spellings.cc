#include "engine/duckdb/spellings.h"

#include "base/text.h"

namespace carbon::engine::duck {

std::optional<std::string> Spellings::add(const Name& name) {
  Name lower;
  for (const std::string& part : name) {
    lower.push_back(to_lower(part));
    const std::string& first = known_.try_emplace(lower, part).first->second;
    if (first != part) return first;
  }
  return std::nullopt;
}

}  // namespace carbon::engine::duck
