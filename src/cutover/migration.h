#pragma once

#include "cutover/removal.h"
#include "cutover/tables.h"

namespace carbon::cutover {

/// A step of a migration that goes through many tables, as a job of the server's. It runs with the rights of the
/// operator who asked, and is harmless to repeat. Its progress has what it is `doing`, `counts` of tables, the
/// `problems` of those that were refused, and for a check those that have `moved`.

class Front;

enum class Step : std::uint8_t { front, apply, rollback, check, forget, detach };
inline constexpr EnumNames<Step, 6> step_names{{"front", "apply", "rollback", "check", "forget", "detach"}};
constexpr const auto& names_of(Step) { return step_names; }

/// A row of a mapping: one of the upstream's tables, and whose it is.
struct MappedTable {
  std::string place;  ///< how problems name it
  std::string tenant;
  Linking linking;
  Grants grants;
};

struct Migration {
  Step step = Step::front;
  std::string tenant;               ///< not with a mapping, whose rows name theirs
  std::vector<std::string> tables;  ///< by dotted name or id; empty for all
  std::optional<Keep> keep;
  bool without_rollback = false;
  std::vector<MappedTable> mapping;
};

Result<Migration> parse_migration(const json::Fields& fields);

/// In the platform, for those who manage tenants.
Result<jobs::Job> start_migration(const Context& platform, const json::Value& request);

void add_migrations(catalog::Catalog& catalog, Front& front);

}  // namespace carbon::cutover
