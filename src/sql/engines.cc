#include "sql/engines.h"

#include <algorithm>
#include <array>

namespace carbon::sql {
namespace {

constexpr auto statement_kinds = std::to_array<std::string_view>(
    {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER", "DROP", "SHOW", "DESCRIBE", "EXPLAIN",
     "COMMENT", "GRANT", "REVOKE", "UNDROP", "RESTORE", "OPTIMIZE", "COPY", "REFRESH"});

constexpr auto engines = std::to_array<Engine>({
    {.name = "duckdb",
     .dialect = duckdb_dialect,
     .statements = statement_kinds,
     .is_embedded = true,
     .writes_views = true,
     .replaces_tables = true,
     .warm_sessions = &Options::duckdb_sessions},
    {.name = "spark",
     .dialect = spark_dialect,
     .statements = statement_kinds,
     .writes_views = true,
     .replaces_tables = true,
     .warm_sessions = &Options::spark_sessions},
});

}  // namespace

std::span<const Engine> all_engines() { return engines; }

std::vector<catalog::KnownEngine> known_engines() {
  std::vector<catalog::KnownEngine> known;
  known.reserve(engines.size());
  for (const Engine& engine : engines) known.push_back({std::string(engine.name), engine.is_embedded});
  return known;
}

Result<const Engine*> engine_named(std::string_view name) {
  const auto* found = std::ranges::find(engines, name, &Engine::name);
  if (found == engines.end()) return unavailable("This Carbon has no engine {}; run a newer one", name);
  return found;
}

Result<const Engine*> engine_for(const catalog::Tenant& tenant) { return engine_named(tenant.engine); }

bool screens(const catalog::Tenant& tenant) {
  return engine_for(tenant).transform([](const Engine* engine) { return engine->is_embedded; }).value_or(false);
}

const Engine& embedded_engine() { return *std::ranges::find_if(engines, &Engine::is_embedded); }

}  // namespace carbon::sql
