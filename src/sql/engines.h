#pragma once

#include <span>

#include "auth/engine_operations.h"
#include "sql/dialect.h"
#include "sql/options.h"
#include "state/model.h"

namespace carbon::sql {

/// What an engine can do, which does not depend on whether it is up.
struct Engine {
  std::string_view name;
  const Dialect& dialect;
  std::span<const std::string_view> statements;
  bool is_embedded;  ///< it runs on Carbon's own machine
  bool writes_views;
  bool replaces_tables;
  std::size_t Options::* warm_sessions;
};

/// The first is a new platform's default.
std::span<const Engine> all_engines();
/// The same, for catalog::Options.
std::vector<catalog::KnownEngine> known_engines();

Result<const Engine*> engine_named(std::string_view name);
/// The one place where an engine is chosen for a tenant's statement. Nothing else is tried if it is down.
Result<const Engine*> engine_for(const catalog::Tenant& tenant);

/// Whether the tenant's engine applies policies in its scans, and so reads no projection.
bool screens(const catalog::Tenant& tenant);

const Engine& embedded_engine();

}  // namespace carbon::sql
