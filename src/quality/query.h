#pragma once

#include "access/condition.h"
#include "quality/rule.h"
#include "quality/subject.h"
#include "sql/protocol.h"

namespace carbon::quality {

/// Which rows break a rule about single values. Only `not_null` minds a null.
Result<access::Condition> breach_of(const Rule& rule, const iceberg::SchemaIndex& schema);

/// Whether the statement names the subject's snapshot. Engines read that with the schema of its time, so after a change
/// of schema it reads the table as it then is, and counts only if no commit has come between.
bool is_pinned(const Subject& subject);

/// A statement that gives the check's count, as the column `n`. `parent` is null unless the rule references a table.
Result<sql::Query> query_for(const Rule& rule, const catalog::Tenant& tenant, const Subject& subject,
                             const Subject* parent);

}  // namespace carbon::quality
