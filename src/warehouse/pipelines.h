#pragma once

#include "pipelines/definition.h"
#include "warehouse/parsing.h"

/// The statements about materialized views and schedules.
namespace carbon::warehouse {

template <pipelines::IfTaken>
Result<sql::Query> create_materialized(Parsing& statement);
Result<sql::Query> refresh_materialized(Parsing& statement);
Result<sql::Query> explain_create_materialized(Parsing& statement);
Result<sql::Query> explain_refresh_materialized(Parsing& statement);
Result<sql::Query> alter_materialized(Parsing& statement);
Result<sql::Query> drop_materialized(Parsing& statement);
Result<sql::Query> show_materialized(Parsing& statement);

template <pipelines::IfTaken>
Result<sql::Query> create_schedule(Parsing& statement);
Result<sql::Query> alter_schedule(Parsing& statement);
Result<sql::Query> execute_schedule(Parsing& statement);
Result<sql::Query> drop_schedule(Parsing& statement);
Result<sql::Query> show_schedules(Parsing& statement);

}  // namespace carbon::warehouse
