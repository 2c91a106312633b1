#include "pipelines/queries.h"

#include "base/codec.h"
#include "base/text.h"
#include "pipelines/options.h"
#include "quality/check.h"

namespace carbon::pipelines {
namespace {

using quality::Gate;
using quality::OnFailure;

std::string own_rows(const Definition& definition, const sql::Dialect& dialect) {
  const std::vector names(std::from_range,
                          std::views::transform(definition.columns, std::bind_front(&sql::Dialect::quoted, dialect)));
  return concat("SELECT * FROM (", definition.query, "\n) AS v",
                names.empty() ? "" : concat("(", join(names, ", "), ")"));
}

/// Constraints go by names alone, so any type will do.
Result<catalog::Columns> columns_named(std::span<const std::string> names) {
  catalog::Outline outline;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!seen.insert(to_lower(name)).second) return bad_request("The view would have two columns {}", name);
    outline.schema.fields.push_back({static_cast<std::int32_t>(seen.size()), name, false, {iceberg::TypeKind::string}});
  }
  return catalog::Columns::of(std::move(outline));
}

Result<Gate> gate_of(const sql::Command& command, const Definition& definition, const Constraint& constraint,
                     const catalog::Columns& columns) {
  CARBON_ASSIGN(const catalog::View view, command.context.view());
  CARBON_TRY(catalog::check_name("check", constraint.name, command.context.limits(), "/"));
  CARBON_ASSIGN(const quality::Rule rule, quality::parse_rule(view, columns, constraint.request()));
  CARBON_ASSIGN(Gate gate, Gate::of(constraint.name, constraint.on_failure, rule, columns, command.engine.dialect));
  CARBON_TRY(
      inspect(command, definition, gate.failures_in(concat("(", own_rows(definition, command.engine.dialect), ")"))));
  return gate;
}

}  // namespace

Queries Queries::of(const Definition& definition, std::vector<Gate> gates, const sql::Dialect& dialect) {
  Queries queries{own_rows(definition, dialect)};
  std::vector<std::string> breaches;
  std::string reasons;
  for (Gate& gate : gates) {
    if (gate.on_failure == OnFailure::set_aside) {
      breaches.push_back(gate.breach);
      reasons += concat(", CASE WHEN ", gate.breach, " THEN ", dialect.text(gate.name), " END");
    } else if (gate.on_failure == OnFailure::block) {
      queries.blocking.push_back(std::move(gate));
    }
  }
  if (breaches.empty()) return queries;
  queries.unsorted = queries.rows;
  const auto select = [&](const std::string& columns, const std::string& condition) {
    return fmt::format("SELECT * FROM (WITH {0} AS ({1}) SELECT {2} FROM {0} AS t WHERE {3}) AS s", sql::kept_rows_name,
                       queries.unsorted, columns, condition);
  };
  queries.rejects = select(concat("*, concat_ws(', '", reasons, ") AS ", reasons_column), join(breaches, " OR "));
  queries.rows = select("*", "NOT " + join(breaches, " AND NOT "));
  return queries;
}

Result<std::vector<Gate>> gates_of(const catalog::Context& context, const catalog::Table& table,
                                   const sql::Dialect& dialect, std::span<const Constraint> except) {
  CARBON_ASSIGN(std::vector<quality::Check> checks,
                quality::read_checks(context.catalog().database, context.tenant().id, table.id));
  std::erase_if(checks, [&](const quality::Check& check) {
    return check.on_failure == OnFailure::warn || std::ranges::contains(except, check.name, &Constraint::name);
  });
  std::vector<Gate> gates;
  if (checks.empty()) return gates;
  CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(context, table));
  for (const quality::Check& check : checks) {
    CARBON_ASSIGN(gates.emplace_back(), Gate::of(check.name, check.on_failure, check.rule, columns, dialect));
  }
  return gates;
}

sql::Query step_of(const sql::Command& command, const Definition& definition, std::string text, sql::Refresh refresh) {
  return {.text = std::move(text),
          .space = definition.space,
          .connections = command.query.connections,
          .prunes = command.query.prunes,
          .time_zone = definition.time_zone,
          .refresh = std::move(refresh)};
}

Result<sql::Shape> inspect(const sql::Command& command, const Definition& definition, std::string query) {
  CARBON_ASSIGN(const json::Array rows,
                command.run(step_of(command, definition, std::move(query), {.inspects = true})));
  CARBON_ASSIGN(const json::Value shape, json::parse_stored(rows.at(0).at(0).as_string()));
  return json::read_stored<sql::Shape>(shape);
}

Result<std::vector<Read>> loaded_reads(const sql::Command& command) {
  CARBON_ASSIGN(const catalog::Context context, command.as_statement());
  return context.change<std::vector<Read>>([&](catalog::Change& change) -> Result<std::vector<Read>> {
    const catalog::State& state = change.state();
    CARBON_ASSIGN(const auto loaded, context.catalog().engine_operations.loaded_by(change.draft(), context.caller()));
    std::map<std::pair<catalog::Path, Read::Kind>, ObjectId> found;
    for (const catalog::LoadedTable& each : loaded) {
      if (state.foreign(each.id)) found[{state.coordinate_of(each.id), Read::Kind::foreign}] = each.id;
      if (const catalog::TablePtr table = state.table(each.id))
        found[{name_in(state, *table), each.is_looked_up ? Read::Kind::mapping : Read::Kind::table}] = each.id;
    }
    if (found.size() > max_view_sources)
      return too_large("A materialized view reads at most {} tables and views", max_view_sources);
    std::vector<Read> reads;
    reads.reserve(found.size());
    for (const auto& [key, id] : found) reads.push_back({key.first, key.second, id});
    return reads;
  });
}

Result<Examined> examine(const sql::Command& command, const Declaration& declared, std::vector<Gate> gates) {
  const Definition& definition = declared.definition;
  CARBON_ASSIGN(const sql::Shape own, inspect(command, definition, declared.indent + definition.query));
  if (!definition.columns.empty() && definition.columns.size() != own.columns.size())
    return bad_request("The view names {} columns, and its query has {}", definition.columns.size(),
                       own.columns.size());
  const std::vector of_query(std::from_range, std::views::transform(own.columns, &sql::Shape::Column::name));
  CARBON_ASSIGN(const catalog::Columns columns,
                columns_named(definition.columns.empty() ? of_query : definition.columns));
  for (const Constraint& constraint : definition.constraints) {
    Result<Gate> gate = gate_of(command, definition, constraint, columns);
    if (!gate) {
      const std::string& words = gate.error().message;  // whose place is in a text that nobody has typed
      return Failure({gate.error().kind, fmt::format("The check {} cannot be applied. {}", constraint.name,
                                                     words.substr(0, words.rfind(" (line ")))});
    }
    gates.push_back(*std::move(gate));
  }
  Examined examined{Queries::of(definition, std::move(gates), command.engine.dialect)};
  const bool sets_aside = !examined.queries.rejects.empty();
  if (sets_aside && columns.named(reasons_column))
    return bad_request("A view that sets rows aside cannot have a column {}", reasons_column);
  CARBON_ASSIGN(examined.shape, inspect(command, definition, examined.queries.rows));
  CARBON_TRY(check_mode(declared.clauses.mode.value_or(Mode::automatic), examined.shape, sets_aside, command.engine));
  return examined;
}

Result<void> check_mode(Mode mode, const sql::Shape& shape, bool sets_aside, const sql::Engine& engine) {
  if (sets_aside && !engine.is_embedded && !shape.repeats)
    return bad_request(
        "Spark runs the query twice to set rows aside, and this one may not give the same rows twice; put the check on "
        "another view above it");
  const Choice usual = usual_method(shape, mode, sets_aside, engine);
  if (mode != Mode::incremental || usual.method != Method::full) return {};
  return bad_request("Its REFRESH_MODE is INCREMENTAL, but each refresh would be a full one. {}", usual.reason);
}

}  // namespace carbon::pipelines
