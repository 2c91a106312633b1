#pragma once

#include "mirror/refresh.h"

namespace carbon::mirror {

/// Refreshes start when asked, by a statement, and on schedule. Asking needs CONNECTION_MANAGE.

/// Registers the mirror's tables and jobs.
void add_refresher(catalog::Catalog& catalog);

/// It goes on in the background.
Result<Run> start_refresh(const catalog::Context& context, const catalog::Path& coordinate, bool with_details);

/// As sql::StatementRunner::Commands, for `REFRESH FOREIGN {DATABASE|SCHEMA|TABLE} NAME [NAMES]`.
Result<std::optional<std::string>> run_refresh_statement(const catalog::Context& context, const std::string& text,
                                                         const Guard& still_wanted);

}  // namespace carbon::mirror
