#pragma once

#include "iceberg/scan/value.h"
#include "iceberg/schema_index.h"
#include "sql/dialect.h"
#include "sql/protocol.h"
#include "state/model.h"

namespace carbon::sql {

/// For writing a statement of Carbon's own in an engine's dialect, such that no name or value in it can become SQL.
class Composer {
 public:
  /// SQL that becomes a part of someone else's query cannot have parameters.
  enum class Values : bool { bound, written_out };
  explicit Composer(const Dialect& dialect, Values values = Values::bound) : dialect_(dialect), values_(values) {}
  /// For the tenant's engine. Fails with unavailable if this Carbon does not have it.
  static Result<Composer> of(const catalog::Tenant& tenant);

  const Dialect& dialect() const { return dialect_; }
  std::string quoted(const std::string& name) const { return dialect_.quoted(name); }
  std::string dotted(const catalog::Path& name) const;
  /// By its id, so that a rename does not matter.
  std::string table(const catalog::Tenant& tenant, ObjectId id) const;
  /// Fails with unprocessable if a sibling differs in letter case alone: DuckDB would take either without a word.
  Result<std::string> path_of(const iceberg::Schema& schema, const iceberg::SchemaIndex::Column& column) const;
  /// Binds the value, and gives its marker. A type that parameters do not have is bound as the text of its JSON form.
  std::string parameter(const iceberg::Type& type, const iceberg::Value& value);

  Query finish(std::string text) && { return {.text = std::move(text), .parameters = std::move(parameters_)}; }

 private:
  const Dialect& dialect_;
  Values values_;
  std::vector<Parameter> parameters_;
};

}  // namespace carbon::sql
