#pragma once

#include "access/condition.h"

/// A row filter as people type and read it.
namespace carbon::access {

/// From a SQL predicate, whose meaning it keeps: a row for which that is null does not pass. Fails with bad_request,
/// naming the place.
Result<Condition> parse_condition_text(std::string_view sql);

/// SQL that parse_condition_text() reads back with the same meaning.
std::string condition_text(const Condition& condition, const NameOfField& name_of);

}  // namespace carbon::access
