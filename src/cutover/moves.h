#pragma once

#include "cutover/session.h"

/// See the methods of catalog::Authority that have these names.
namespace carbon::cutover {

Result<void> move(const Session& session, const TableName& name, const Edit& edit);
Result<void> edit_namespace(const Session& session, const Path& path, const Edit& edit);

}  // namespace carbon::cutover
