#pragma once

#include "cutover/session.h"

namespace carbon::cutover {

/// Why a rollback would fail; empty where it would not.
struct Rehearsal {
  std::string names;      ///< for any table that has had a commit since its cutover
  std::string locations;  ///< for one that Carbon has placed
  std::string drops;      ///< why no entry may be dropped, which also stands in the way of a cutover
};

/// Does what a rollback does, to probe tables in a namespace of their own, and drops them again.
Result<Rehearsal> rehearse(const Session& session);

}  // namespace carbon::cutover
