#pragma once

#include "access/derivation.h"
#include "auth/view.h"

namespace carbon::lineage {

/// Gives a table the protection of the data that has been written to it, so that it shows nobody more than its sources
/// do. Whatever has come once and been taken off by an access manager does not come again. `screened` are the sources
/// that the change's caller has read under the policies that now restrict them.
Result<void> carry_protection(catalog::Change& change, const catalog::Table& target,
                              const access::Derivation& derivation, const std::set<ObjectId>& screened);

}  // namespace carbon::lineage
