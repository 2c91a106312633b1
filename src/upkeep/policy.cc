#include "upkeep/policy.h"

#include "base/codec.h"

namespace carbon::upkeep {
namespace {

Policy inherited(const Policies& policies, const catalog::State& state, ObjectId object, const Policy& defaults) {
  Policy above = object.is_nil() ? defaults : inherited(policies, state, state.parent(object), defaults);
  const auto own = policies.find(object);
  if (own == policies.end()) return above;
  // Whoever switches upkeep off means all of it, unless they say otherwise.
  if (const json::Value* enabled = own->second.if_contains("enabled"); enabled != nullptr && *enabled == false)
    above.auto_compact = false;
  return json::read_stored(own->second, above);
}

}  // namespace

Policy policy_for(const Policies& policies, const catalog::State& state, ObjectId object, const Options& options) {
  const catalog::TablePtr table = state.table(object);
  Policy policy = inherited(policies, state, object, {.auto_compact = !table || table->has_default_upkeep});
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
