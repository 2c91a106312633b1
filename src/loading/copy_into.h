#pragma once

#include "sql/engines.h"
#include "sql/load.h"
#include "sql/protocol.h"
#include "sql/reader.h"

namespace carbon::loading {

/// What to do with the rows. In a statement these are its COPY_OPTIONS and PATTERN.
struct CopyOptions {
  std::optional<sql::LoadMode> mode;
  std::optional<bool> add_columns;
  std::optional<std::string> rejects_table;
  std::optional<std::string> pattern;
  std::optional<bool> force;

  static json::About about() {
    return {.notes = {{"add_columns", "Whether an append adds the columns that the table lacks"},
                      {"rejects_table", "A table in which bad rows are set aside; without one they fail the load"},
                      {"pattern", "Of the files below a prefix, as in *.csv"},
                      {"force", "Whether files that have been loaded are loaded again"}}};
  }
};

/// A `COPY INTO`, as it is written.
struct CopyInto {
  catalog::TypedName table;
  std::vector<std::string> from;  ///< one prefix, or uploads
  sql::FormatOptions format;
  CopyOptions options;
  std::optional<std::int64_t> preview_rows;
};

/// In `from`, it stands before an upload's id.
inline constexpr std::string_view upload_mark = "upload:";

/// What follows the words COPY INTO.
Result<CopyInto> parse_copy_into(sql::Reader& reader);
/// The statement, in that engine's dialect.
std::string text_of(const CopyInto& copy, const sql::Dialect& dialect);

/// The tenant's engine; but uploads and previews are read only in the confined one.
Result<const sql::Engine*> engine_for(const catalog::Tenant& tenant, const CopyInto& copy);
/// The same for any statement.
Result<const sql::Engine*> engine_for(const catalog::Tenant& tenant, const sql::Query& query);

}  // namespace carbon::loading
