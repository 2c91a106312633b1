#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace carbon::identity {

/// What a token says: a principal, as it was when it last proved who it is.
struct Claims {
  TenantId home;  ///< nil for an operator
  SubjectId principal;
  std::int64_t generation = 0;
  std::int64_t expires_ms = 0;
};

/// Who is asking, and as part of what.
struct Caller {
  struct Person {
    SubjectId id;
    std::string name;
  };

  Claims claims;
  std::string name;  ///< the client id, which stamps and the audit show
  std::optional<Person> acting_for;
  std::string_view channel;  ///< a literal: the door that the request came through
  OperationId operation;     ///< nil on an I/O thread, where nothing can change

  bool is_operator() const { return claims.home.is_nil(); }
  std::optional<std::string> acting_for_name() const {
    return acting_for.transform([](const Person& person) { return person.name; });
  }
};

}  // namespace carbon::identity
