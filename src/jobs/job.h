#pragma once

#include "base/enum_names.h"
#include "base/ids.h"
#include "base/json.h"

namespace carbon::jobs {

enum class State : std::uint8_t { pending, running, succeeded, failed, canceled, interrupted };
inline constexpr EnumNames<State, 6> state_names{
    {"pending", "running", "succeeded", "failed", "canceled", "interrupted"}};
constexpr const auto& names_of(State) { return state_names; }

/// A piece of background work, as the database has it.
struct Job {
  TenantId tenant;  ///< nil for the server's own
  std::string kind;
  std::string key;  ///< a tenant has one unfinished job for each kind and key
  ObjectId object;  ///< what it works on, which decides who sees it; nil for the tenant
  std::optional<std::string> requested_by;
  json::Object input;  ///< never shown
  OperationId id = OperationId::random();
  State state = State::pending;
  std::int64_t created_ms = 0;
  /// When it is to start. A running job has this only if it is wanted again.
  std::optional<std::int64_t> due_ms;
  /// The latest that further requests can put it off to. A job that has only set itself a time has none.
  std::optional<std::int64_t> deadline_ms;
  std::optional<std::int64_t> started_ms;
  std::optional<std::int64_t> ended_ms;
  std::int64_t failures = 0;  ///< in a row
  std::optional<std::string> error;
  json::Object progress;
};

}  // namespace carbon::jobs
