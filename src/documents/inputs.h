#pragma once

#include "documents/content.h"
#include "sql/protocol.h"

namespace carbon::documents {

/// By the inputs' names. One that is absent has its default.
using Inputs = std::map<std::string, InputValue>;

/// An input's value as parameters: `:NAME`, or for a range of dates `:NAME_from` and `:NAME_to`. An empty value is
/// NULL. Without `given` it has its default.
Result<std::vector<sql::Parameter>> parameters_of(const Cell& input, const InputValue* given);

/// Those of all the document's inputs, each with its cell. Fails if `given` has a name that is no input's.
struct Bound {
  const Cell* cell;
  sql::Parameter parameter;
};
Result<std::vector<Bound>> bind_inputs(const Content& content, const Inputs& given);

}  // namespace carbon::documents
