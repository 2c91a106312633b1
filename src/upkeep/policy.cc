#include "upkeep/policy.h"

#include "base/codec.h"

namespace carbon::upkeep {
namespace {

Policy inherited(const Policies& policies, const catalog::State& state, ObjectId object) {
  const Policy above = object.is_nil() ? Policy() : inherited(policies, state, state.parent(object));
  const auto own = policies.find(object);
  return own != policies.end() ? json::read_stored(own->second, above) : above;
}

}  // namespace

Policy policy_for(const Policies& policies, const catalog::State& state, ObjectId object, const Options& options) {
  Policy policy = inherited(policies, state, object);
  policy.orphan_age_seconds = std::max(policy.orphan_age_seconds, options.min_orphan_age_seconds);
  return policy;
}

Result<void> change_fields(json::Object& fields, const json::Patch<Policy>& changes, const Options& options) {
  if (changes.has("orphan_age_seconds") &&
      json::patched({}, changes).orphan_age_seconds < options.min_orphan_age_seconds) {
    return bad_request(
        "A writer's files look like orphans until it commits, so orphan_age_seconds must be at least {}, which is the "
        "limit min_orphan_age_seconds",
        options.min_orphan_age_seconds);
  }
  for (const auto& [name, value] : changes.given) {
    if (value.is_null()) {
      fields.erase(name);
    } else {
      fields[name] = value;
    }
  }
  return {};
}

}  // namespace carbon::upkeep
