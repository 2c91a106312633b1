#pragma once

#include <optional>

#include "access/decision.h"
#include "identity/caller.h"
#include "state/state.h"

/// What someone who has been authenticated counts as in one tenant, or in the platform. Pure.
namespace carbon::catalog {

/// As a member of the tenant whose state this is; nothing for a stranger. Fails with unauthenticated for a principal
/// of this tenant that has been disabled, deleted or given a new secret.
Result<std::optional<access::Holder>> as_member(const State& state, TenantId tenant, const identity::Identity& who);

/// Whether it is an operator who manages tenants, and so holds the role `admin` in each.
bool manages_tenants(const State& platform, const identity::Identity& who);

/// Fails with forbidden unless the caller, whose own rights are those of `service`, may act for others.
Result<void> check_may_act(const State& state, const access::Actor& service, const identity::Caller& caller);

/// Whose rights count for the caller there; nothing if it is a stranger, or the tenant has been removed. Fails with
/// forbidden for a service that acts for a person without ACT_AS.
Result<std::optional<access::Actor>> actor_in(const State& state, TenantId tenant, const State& platform,
                                              const identity::Caller& caller);

}  // namespace carbon::catalog
