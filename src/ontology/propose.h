#pragma once

#include "auth/object_name.h"
#include "connections/origin.h"
#include "ontology/model.h"

namespace carbon::ontology {

struct Mirrored {
  Properties types;  ///< by column
  std::vector<std::string> columns;
  std::vector<connections::Key> keys;
};

/// What a foreign table was last seen to have.
using ReadMirror = std::function<Result<Mirrored>(ObjectId table)>;

/// PendingFiles a model, as YAML, of the tables at or below these objects that the caller can see. Comments say what
/// was left out. It changes nothing.
Result<std::string> propose(const catalog::Context& context, std::span<const catalog::ObjectName> objects,
                            const ReadMirror& mirror);

}  // namespace carbon::ontology
