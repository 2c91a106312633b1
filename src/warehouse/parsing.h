#pragma once

#include "auth/object_name.h"
#include "sql/command.h"
#include "sql/composer.h"
#include "sql/reader.h"

namespace carbon::warehouse {

/// One of Carbon's own statements, of which the first words have been read. Failures have their place.
class Parsing : public sql::Reader {
 public:
  explicit Parsing(const sql::Command& of)
      : Reader(of.query.text, of.engine.dialect, of.query.parameters), command(of), composer(of.engine.dialect) {}

  const sql::Command& command;
  sql::Composer composer;

  /// Each reads a name, and finds what the caller can see under it.
  Result<catalog::TablePtr> table(const catalog::View& view);
  Result<catalog::TablePtr> table(const catalog::View& view, const catalog::TypedName& typed,
                                  std::size_t position) const;
  Result<catalog::Path> space(const catalog::View& view);
  /// With its kind before it, as in `SCHEMA shop`. One without a kind is a table or a view.
  Result<catalog::ObjectName> object(const catalog::View& view);

  /// Reads the `[IN schema]` that ends a SHOW, and gives it as a condition on `table_schema`.
  Result<std::string> schema_condition();
  /// The marker of a parameter with that text.
  std::string bound(std::string text);
  /// The table by its id, in the engine's dialect.
  std::string sql_of(const catalog::Table& table) const { return composer.table(command.context.tenant(), table.id); }
  /// What the engine is to run in the statement's place.
  sql::Query answer(std::string text);
};

/// With dots between its parts; empty for the tenant.
std::string dotted(const catalog::ObjectName& on);
/// As an Iceberg request can name it, whatever is renamed meanwhile.
catalog::TableName name_by_id(const catalog::Context& context, ObjectId table);

}  // namespace carbon::warehouse
