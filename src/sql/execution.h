#pragma once

#include "sql/command.h"
#include "sql/sessions.h"
#include "sql/settle.h"

namespace carbon::sql {

/// Runs one statement in a session, as the context's caller, whose operation is the statement's id. Gives up with the
/// failure of `still_wanted`. It leaves the operation open, and the statement to be settled with
/// the `readings` that it fills in.
/// Its result goes to `stream`, unless that is null.
Result<Finished> execute(const catalog::Context& context, const Options& options, Query query, const Commands& commands,
                         const RunWithin& run_within, Session& session, const Guard& still_wanted, Readings& readings,
                         Stream* stream);

}  // namespace carbon::sql
