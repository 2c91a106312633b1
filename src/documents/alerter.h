#pragma once

#include "documents/result_cache.h"

namespace carbon::documents {

/// Adds the job that checks each alert when it is due. A query whose sources have not changed does not run again.
void add_alerter(catalog::Catalog& catalog, sql::StatementRunner& statements, ResultCache& cache);

}  // namespace carbon::documents
