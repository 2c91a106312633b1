#pragma once

#include "pipelines/commits.h"
#include "pipelines/queries.h"

namespace carbon::pipelines {

/// What a full refresh does to a table.
enum class Making : std::uint8_t { create, replace, overwrite };

struct Writing {
  const Definition& definition;
  const Queries& queries;
  const Pending& pending;
  const Choice& choice;
  Making view = Making::overwrite;
  Making rejects = Making::overwrite;
};

/// Has the statement's engine write and commit the refresh, unless a check blocks it. Gives each blocking check's count
/// of failures.
Result<std::vector<std::int64_t>> write_refresh(const sql::Command& command, const Writing& writing);

/// The run, with its table, its snapshot and its counts, if the statement has published it.
Result<std::optional<Run>> find_published(const catalog::Context& context, Run run);

}  // namespace carbon::pipelines
