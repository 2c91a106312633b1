#pragma once

#include "cli/client.h"
#include "cli/dotted_names.h"
#include "cutover/inventory.h"

/// The commands of `carbon cutover`, and what they share.
namespace carbon::cli {

Result<void> plan_alone(const Arguments& arguments);
Result<void> plan_for_tenant(const Session& session);
Result<void> front(const Session& session);
Result<void> apply_cutover(const Session& session);
Result<void> roll_back(const Session& session);
Result<void> shadow(const Session& session);
Result<void> abandon(const Session& session);
Result<void> forget(const Session& session);
Result<void> detach(const Session& session);

std::vector<Parameter> upstream_flags();
/// The fields that those give.
Result<json::Object> upstream_in(const Arguments& arguments);
/// Gives the tenant's upstream, after setting what the flags say, and `if_new` if it has had none.
Result<json::Value> connect_upstream(const Client& client, const Arguments& arguments, const json::Object& if_new);
/// Has the server take a step of the migration, for the tables that the parameter TABLE names or for all, and gives the
/// job once it has ended.
Result<json::Value> run_step(const Session& session, std::string_view step, json::Object request = {});

}  // namespace carbon::cli
