#include "loading/sources.h"

#include "admin/tenants.h"
#include "auth/object_name.h"
#include "base/text.h"
#include "state/object_kind.h"
#include "tenancy/locations.h"

namespace carbon::loading {
namespace {

using access::Privilege;

const catalog::ObjectKind<Source>& sources() {
  static const catalog::ObjectKind<Source> kind({.name = catalog::source_kind_name,
                                                 .mapping = {"sources",
                                                             1,
                                                             {{"id", &Source::id},
                                                              {"parent_id", &Source::parent},
                                                              {"name", &Source::name},
                                                              {"storage", &Source::storage},
                                                              {"location", &Source::location}}},
                                                 .parent = &Source::parent,
                                                 .item_name = &Source::name,
                                                 .is_closed = true});
  return kind;
}

/// A table can lie only in its tenant's paths, or in a location that was authorized for it.
bool may_hold_tables(const catalog::State& platform, const std::string& place) {
  bool overlaps = false;
  platform.scan_tenants("", [&](const catalog::TenantPtr& tenant) {
    std::vector<std::string> places = catalog::places_of(platform.setup(), *tenant);
    places.append_range(tenant->table_locations);
    overlaps = std::ranges::any_of(places, std::bind_front(tenancy::overlap, place));
    return !overlaps;
  });
  return overlaps;
}

Result<void> check_reached(const catalog::Setup& setup, const catalog::Tenant& tenant, const Source& source) {
  const catalog::ProfilePtr profile = setup.profile(source.storage);
  if (!profile || (!profile->tenant.empty() && profile->tenant != tenant.name))
    return bad_request("A source needs a storage profile that its tenant may use, and {} is none", source.storage);
  if (!tenancy::is_within(source.location, "s3://" + profile->address.bucket))
    return bad_request("{} is not in the bucket of the storage profile {}", source.location, source.storage);
  return {};
}

ledger::Entry entry_about(const Source& source, std::string type) {
  return {.type = std::move(type),
          .object_id = tenancy::table_id_text(source.id),
          .detail = {{"on", json::Object{{"source", source.name}}}, {"location", source.location}}};
}

}  // namespace

Result<Source> create_source(const catalog::Context& context, const NewSource& request) {
  Source source{.id = ObjectId::random(), .name = request.name};
  CARBON_TRY(catalog::manage_tenant(
      context, [&](catalog::Change& platform, catalog::Draft& draft, const catalog::Tenant& tenant) -> Result<void> {
        if (!is_slug(source.name))
          return bad_request("A source's name is 1 to 63 lower-case letters, digits, dashes and underscores");
        CARBON_ASSIGN(source.location, tenancy::clean_location(request.location));
        source.storage = request.storage.value_or(tenant.storage);
        CARBON_TRY(check_reached(platform.state().setup(), tenant, source));
        if (may_hold_tables(platform.state(), source.location))
          return bad_request("{} overlaps a place where tables may lie, so it cannot be a source", source.location);
        if (sources().named(draft.state(), {}, source.name))
          return already_exists("There is a source {} already", source.name);
        sources().put(draft, source);
        draft.record(context.caller(), entry_about(source, "source.created"));
        return {};
      }));
  return source;
}

Result<void> delete_source(const catalog::Context& context, const std::string& name) {
  CARBON_TRY(catalog::manage_tenant(
      context, [&](catalog::Change&, catalog::Draft& draft, const catalog::Tenant&) -> Result<void> {
        const auto source = sources().named(draft.state(), {}, name);
        if (!source) return not_found("There is no source {}", name);
        sources().erase(draft, *source);
        draft.record(context.caller(), entry_about(*source, "source.deleted"));
        return {};
      }));
  return {};
}

Result<std::vector<Source>> list_sources(const catalog::View& view) {
  std::vector<Source> seen;
  for (const auto& source : sources().all_in(view.state(), {})) {
    if (!view.decide(view.state().target(source->id)).held.empty()) seen.push_back(*source);
  }
  return seen;
}

Result<Source> find_source(const catalog::View& view, const std::string& place) {
  const catalog::Context& context = view.context();
  access::Target refused;
  for (const auto& source : sources().all_in(view.state(), {})) {
    if (!tenancy::is_within(place, source->location)) continue;
    refused = view.state().target(source->id);
    if (!view.decide(refused).held.has(Privilege::table_read_data)) continue;
    CARBON_TRY(check_reached(context.platform().setup(), *view.tenant(), *source));
    // A path can have been authorized since the source was made.
    if (may_hold_tables(context.platform(), place))
      return forbidden("{} overlaps a place where tables may lie, so nothing is copied from it", place);
    return *source;
  }
  context.note_refusal(refused, Privilege::table_read_data);
  return forbidden(
      "{} may not copy from {}: an operator must make it part of a source, and it needs TABLE_READ_DATA on that",
      context.caller().name, place);
}

void add_sources(catalog::Registry& registry) { sources().add_to(registry); }

}  // namespace carbon::loading
