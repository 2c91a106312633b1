#pragma once

#include "auth/context.h"

namespace carbon::catalog {

/// A principal is named by its client id or by its bare name.
struct SubjectName {
  identity::SubjectType type;
  std::string name;
};

/// Authorizes nothing, and its failure shows that the name is free: decide first.
Result<SubjectPtr> find_subject(const View& view, const SubjectName& name);

/// With no secret, and checked for nothing.
identity::Subject new_subject(const SubjectName& name, std::int64_t now_ms);

}  // namespace carbon::catalog
