#include "cutover/settings.h"

#include "admin/tenants.h"
#include "admin/upstream_settings.h"
#include "base/codec.h"
#include "cutover/discovery.h"
#include "cutover/intents.h"
#include "cutover/stale_entries.h"
#include "tenancy/locations.h"

namespace carbon::cutover {
namespace {

using catalog::Draft;
using catalog::Tenant;

void save(Change& platform, Draft& inside, const Tenant& tenant, const std::string& type, const json::Object& detail) {
  for (Draft* draft : {&platform.draft(), &inside}) {
    draft->put(tenant);
    draft->record(platform.context().caller(), {.type = type, .object_id = tenant.id.text(), .detail = detail});
  }
}

Result<void> leave_upstream(Draft& inside, Entries entries = Entries::must_be_gone) {
  TablePtr fronted;
  inside.state().scan_all_tables({}, [&](const TablePtr& table) {
    if (table->is_fronted() || table->is_held(inside.now_ms())) fronted = table;
    return !fronted;
  });
  if (fronted)
    return not_empty(
        "The upstream still has tables, such as {}; first run `carbon cutover apply`, or `carbon cutover forget`",
        catalog::TableName{inside.state().path_of(fronted->parent), fronted->name}.text());
  CARBON_ASSIGN(const bool in_doubt, has_intent(inside, ""));
  if (in_doubt) return not_empty("The upstream has not answered a commit; see `carbon cutover shadow`");
  CARBON_ASSIGN(const std::vector<StaleEntry> remains, all_stale_entries(inside));
  const auto standing = std::ranges::find_if_not(remains, &StaleEntry::is_gone);
  if (standing != remains.end() && entries == Entries::must_be_gone) {
    return not_empty(
        "The upstream may still have entries, such as {}, whose drop there can delete Carbon's files; first run "
        "`carbon cutover apply`. If the upstream is gone for good, run `carbon cutover detach --abandon-entries`",
        standing->source.text());
  }
  inside.write({"DELETE FROM remains WHERE tenant_id = $1", {inside.tenant()}});
  return {};
}

/// Takes the place from the tenants that once had a table there, and have none any more.
Result<void> reclaim(Change& platform, TenantId claimant, const std::string& place) {
  std::vector<catalog::TenantPtr> holders;
  platform.state().scan_tenants("", [&](const catalog::TenantPtr& tenant) {
    if (tenant->id != claimant && (std::ranges::contains(tenant->table_locations, place) ||
                                   std::ranges::contains(tenant->ceded_locations, place)))
      holders.push_back(tenant);
    return true;
  });
  for (const catalog::TenantPtr& holder : holders) {
    CARBON_ASSIGN(Draft* const theirs, platform.draft().enter(holder->id));
    const TablePtr table = theirs->state().overlapping(place);
    if (table && table->stage == catalog::Stage::released) {
      return bad_request("The location {} is the tenant {}'s until its last storage key has expired, at {}", place,
                         holder->name, iso_time(table->expires_ms.value_or(0)));
    }
    Tenant without = *holder;
    if (table || std::erase(without.table_locations, place) == 0) continue;
    save(platform, *theirs, without, "tenant.locations-ceded", {{"locations", json::to_array(std::span(&place, 1))}});
  }
  return {};
}

/// The other tenant in whose paths the place lies, or null.
Result<catalog::TenantPtr> find_neighbour(const catalog::State& platform, const Tenant& own, const std::string& place) {
  Result<catalog::TenantPtr> neighbour = nullptr;
  platform.scan_tenants("", [&](const catalog::TenantPtr& stored) {
    const Tenant& tenant = stored->id == own.id ? own : *stored;
    const std::vector<std::string> theirs = catalog::places_of(platform.setup(), tenant);
    const auto holds = [&](const std::string& path) { return tenancy::is_within(path, place); };
    if (std::ranges::any_of(theirs, holds) || tenancy::overlap(place, theirs.back())) {
      neighbour =
          bad_request("The location {} is not one table's own: it holds a path of the tenant {}", place, tenant.name);
    } else if (std::ranges::any_of(tenant.table_locations, std::bind_front(tenancy::overlap, place))) {
      neighbour = bad_request("The location {} overlaps that of a table of the tenant {}", place, tenant.name);
    } else if (tenant.id != own.id && tenancy::is_within_any(place, theirs)) {
      neighbour = stored;
    }
    return neighbour.has_value();
  });
  return neighbour;
}

}  // namespace

Result<catalog::TenantPtr> set_upstream(Front& front, const Context& context,
                                        const json::Patch<catalog::Upstream>& update) {
  CARBON_ASSIGN(const Context platform, context.step_out());
  CARBON_TRY(catalog::as_manager(platform));
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  const std::optional<catalog::Upstream>& old = context.tenant().upstream;
  Tenant wanted = context.tenant();
  const catalog::Upstream kept = old.value_or(catalog::Upstream());
  catalog::Upstream bare = kept;
  bare.credential = bare.token = "";
  CARBON_ASSIGN(catalog::Upstream next, catalog::sealed_upstream(json::patched(bare, update), keyring.get()));
  if (next.credential.empty() && next.token.empty())
    std::tie(next.credential, next.token) = std::tie(kept.credential, kept.token);
  wanted.upstream = next;
  const bool is_another = old && (old->uri != next.uri || old->oauth_uri != next.oauth_uri);
  if (is_another && !(old->credential + old->token).empty() && old->credential == next.credential &&
      old->token == next.token) {
    return bad_request("A secret is not sent to another address than it was given for; give it again");
  }
  if (old && old->mapped && !next.mapped)
    return bad_request("Without its mapping the tenant would see every table of the upstream");
  CARBON_TRY(catalog::check_may_call_upstream(context.catalog(), wanted));
  CARBON_ASSIGN(const auto remote, connect(context, next));
  CARBON_TRY(remote->list_namespaces({}));
  if (old && !old->fronting && wanted.shares_names()) CARBON_TRY(front.open(context).and_then(push_namespaces));

  return catalog::manage_tenant(context, [&](Change& change, Draft& inside, Tenant tenant) -> Result<void> {
    if (tenant.upstream != old) return commit_failed("The upstream was changed meanwhile; try again");
    if (old && (old->warehouse != next.warehouse || old->mapped != next.mapped)) CARBON_TRY(leave_upstream(inside));
    tenant.upstream = next;
    if (old != next)
      save(change, inside, tenant, "tenant.upstream-set", {{"upstream", json::write(catalog::without_secrets(next))}});
    return {};
  });
}

Result<void> remove_upstream(const Context& context, Entries entries) {
  CARBON_TRY(catalog::manage_tenant(context, [&](Change& change, Draft& inside, Tenant tenant) -> Result<void> {
    if (!std::exchange(tenant.upstream, std::nullopt)) return {};
    CARBON_TRY(leave_upstream(inside, entries));
    save(change, inside, tenant, "tenant.upstream-removed", {{"abandon_entries", entries == Entries::abandoned}});
    return {};
  }));
  return {};
}

Result<void> authorize_locations(const Context& context, const std::vector<std::string>& places) {
  CARBON_TRY(catalog::manage_tenant(context, [&](Change& change, Draft& inside, Tenant tenant) -> Result<void> {
    const catalog::Setup& setup = change.state().setup();
    const std::string bucket = "s3://" + setup.address_of(tenant.storage)->bucket;
    std::map<TenantId, std::vector<std::string>> ceded;
    json::Array added;
    for (const std::string& given : places) {
      CARBON_ASSIGN(const std::string place, tenancy::clean_location(given));
      if (tenancy::is_within_any(place, tenant.table_locations)) continue;
      if (!tenancy::is_strictly_below(place, bucket))
        return bad_request("The location {} is outside the tenant's {}", place, bucket);
      CARBON_TRY(reclaim(change, tenant.id, place));
      CARBON_ASSIGN(const catalog::TenantPtr neighbour, find_neighbour(change.state(), tenant, place));
      const bool is_withheld = std::ranges::any_of(tenant.ceded_locations, std::bind_front(tenancy::overlap, place));
      if (!is_withheld && tenancy::is_within_any(place, catalog::paths_of(setup, tenant))) continue;
      if (neighbour && !std::ranges::contains(neighbour->ceded_locations, place)) ceded[neighbour->id].push_back(place);
      tenant.table_locations.push_back(place);
      added.emplace_back(place);
    }
    for (const auto& [id, lost] : ceded) {
      Tenant neighbour = *change.state().tenant(id);
      CARBON_ASSIGN(Draft* const theirs, change.draft().enter(id));
      for (const std::string& place : lost) {
        if (theirs->state().overlapping(place))
          return bad_request("The location {} overlaps that of a table of the tenant {}", place, neighbour.name);
      }
      neighbour.ceded_locations.append_range(lost);
      save(change, *theirs, neighbour, "tenant.locations-ceded", {{"locations", json::to_array(lost)}});
    }
    if (!added.empty()) save(change, inside, tenant, "tenant.locations-authorized", {{"locations", added}});
    return {};
  }));
  return {};
}

Result<void> withhold_locations(const Context& context, const std::vector<std::string>& places) {
  CARBON_TRY(catalog::manage_tenant(context, [&](Change& change, Draft& inside, Tenant tenant) -> Result<void> {
    const std::vector<std::string> paths = catalog::paths_of(change.state().setup(), tenant);
    std::set<std::string> ceded(std::from_range, tenant.ceded_locations);
    json::Array lost;
    for (const std::string& given : places) {
      CARBON_ASSIGN(const std::string place, tenancy::clean_location(given));
      if (const TablePtr table = inside.state().overlapping(place); table && table->stage != catalog::Stage::released)
        continue;
      const bool was_mapped = std::erase(tenant.table_locations, place) > 0;
      const bool is_in_path = std::ranges::any_of(paths, std::bind_front(tenancy::is_strictly_below, place));
      const bool is_ceded = (was_mapped || is_in_path) && ceded.insert(place).second;
      if (is_ceded) tenant.ceded_locations.push_back(place);
      if (is_ceded || was_mapped) lost.emplace_back(place);
    }
    if (!lost.empty()) save(change, inside, tenant, "tenant.locations-ceded", {{"locations", lost}});
    return {};
  }));
  return {};
}

}  // namespace carbon::cutover
