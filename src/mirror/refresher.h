#pragma once

#include "mirror/refresh.h"
#include "sql/reader.h"

namespace carbon::mirror {

/// Refreshes start when asked, by a statement, and on schedule. Asking needs CONNECTION_MANAGE.

/// Registers the mirror's tables and jobs.
void add_refresher(catalog::Catalog& catalog);

/// It goes on in the background.
Result<Run> start_refresh(const catalog::Context& context, const catalog::Path& coordinate, bool with_details);

/// Reads and carries out what follows `REFRESH FOREIGN`, and gives a SELECT of its outcome.
Result<std::string> run_refresh_statement(const catalog::Context& context, sql::Reader& reader,
                                          const Guard& still_wanted);

}  // namespace carbon::mirror
