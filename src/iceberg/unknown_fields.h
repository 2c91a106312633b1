#pragma once

#include <string>

namespace carbon::iceberg {

/// The members of a JSON object that this version does not know. They are written back, so that a commit through
/// Carbon loses nothing that a newer writer stored.
struct UnknownFields {
  std::string members;  ///< JSON text without the braces: `"a":1,"b":[]`

  bool operator==(const UnknownFields&) const = default;
};

}  // namespace carbon::iceberg
