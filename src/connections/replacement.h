#pragma once

#include "auth/context.h"
#include "connections/origin.h"

namespace carbon::connections {

/// For a caller whom `view` has given the privilege on `table`. The check fails, as if the table's own grants were not
/// there, if the origin has something else under its name; it also suspends those grants for everyone. It is empty
/// if no grant is at stake, and may outlive the view.
Origin::TableCheck check_for_replacement(const catalog::View& view, const catalog::ForeignPtr& table,
                                         access::Privilege needed);

}  // namespace carbon::connections
