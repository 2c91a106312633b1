#pragma once

#include "ontology/scopes.h"

/// An object set is a condition on the rows of its type. So union, intersect and subtract are OR, AND and NOT, and need
/// no key, which may be masked. Each failure says how to correct the request.
namespace carbon::ontology {

Result<const ObjectType*> type_of_set(const Lens& lens, const json::Value& set);

/// `scope` is of the set's type. An object is in the set where the condition is true. Call it once for a scope, and
/// first.
Result<std::string> set_sql(Scope& scope, const json::Value& set);
Result<std::string> where_sql(Scope& scope, const json::Value& where);

}  // namespace carbon::ontology
