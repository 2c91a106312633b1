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
  std::string place;
  std::string tenant;
  LinkRequest link;

  static json::About about() {
    return {.flat = "link", .notes = {{"place", "How problems name it, as by a file and a line"}}};
  }
};

struct Migration {
  Step step = Step::front;
  std::string tenant;
  std::vector<std::string> tables;
  std::optional<Keep> keep;
  bool without_rollback = false;
  std::vector<MappedTable> mapping;

  static json::About about() {
    return {.name = "NewCutover",
            .defaults = "tenant tables without_rollback mapping",
            .notes = {{"tenant", "Not with a mapping, whose rows name theirs"},
                      {"tables", "By dotted name or id; empty for all"},
                      {"keep", "Whose version counts if the upstream's has moved"}}};
  }
};

/// In the platform, for those who manage tenants.
Result<jobs::Job> start_migration(const Context& platform, const Migration& asked);

void add_migrations(catalog::Catalog& catalog, Front& front);

}  // namespace carbon::cutover
