#include "tables/location_claims.h"

#include "admin/tenants.h"
#include "base/text.h"
#include "tenancy/locations.h"

namespace carbon::catalog {
namespace {

std::string_view holder_text(Stage stage) {
  switch (stage) {
    case Stage::live: return "another table or view";
    case Stage::staged: return "a staged create";
    case Stage::trashed: return "a table or view in the trash, which `carbon table purge` removes";
    case Stage::purging:
    case Stage::released: break;
  }
  return "a dropped table, which holds it until its last storage key has expired";
}

}  // namespace

Result<void> check_authorized(const View& view, std::string_view place) {
  const TenantPtr tenant = view.tenant();
  if (tenancy::is_within_any(place, tenant->table_locations)) return {};
  if (std::ranges::any_of(tenant->ceded_locations, std::bind_front(tenancy::overlap, place))) {
    return bad_request("Invalid location {}: it overlaps the location of {}", place, holder_text(Stage::live));
  }
  const std::vector<std::string> paths = paths_of(view.context().platform().setup(), *tenant);
  if (std::ranges::any_of(paths, [&](const std::string& path) { return tenancy::is_strictly_below(place, path); })) {
    return {};
  }
  return bad_request("Invalid location {}: it is not below one of the tenant's authorized paths ({})", place,
                     join(paths, ", "));
}

LocationClaims::LocationClaims(ObjectId table, const TablePtr& base)
    : table_(table), locations_(base ? base->locations : std::vector<std::string>()), held_before_(locations_.size()) {}

Result<void> LocationClaims::check_free(const View& view, const std::string& location) const {
  CARBON_TRY(check_authorized(view, location));
  if (const TablePtr holder = view.state().overlapping(location, table_)) {
    return bad_request("Invalid location {}: it overlaps the location of {}", location, holder_text(holder->stage));
  }
  return {};
}

Result<std::string> LocationClaims::claim(const View& view, std::string_view location, Content content) {
  CARBON_ASSIGN(std::string clean, tenancy::clean_location(location));
  if (tenancy::is_within_any(clean, locations_)) return clean;
  CARBON_TRY(check_free(view, clean));
  if (const std::size_t limit = view.context().limits().max_table_locations; locations_.size() >= limit) {
    return bad_request("Invalid location {}: the table has too many; the limit max_table_locations is {}", clean,
                       limit);
  }
  CARBON_ASSIGN(const storage::StorePtr store, view.context().store());
  std::vector<std::string> all = locations_;
  all.push_back(clean);
  if (const Result<void> fits = store->check_scope(all); !fits) {
    return bad_request("Invalid location {}: {}", clean, fits.error().message);
  }
  if (content == Content::must_be_empty) {
    CARBON_ASSIGN(const bool empty, store->is_empty(clean));
    if (!empty) return bad_request("Invalid location {}: it is not empty; to use its files, register the table", clean);
  }
  locations_ = std::move(all);
  return clean;
}

Result<std::optional<std::string>> LocationClaims::request(const View& view, std::string_view location) {
  Result<std::string> claimed = claim(view, location, Content::must_be_empty);
  if (failed_with(claimed, ErrorKind::bad_request) && view.state().settings.replace_locations) return std::nullopt;
  return claimed;
}

Result<void> LocationClaims::request_in(const View& view, Properties& properties) {
  for (auto property = properties.begin(); property != properties.end();) {
    bool keep = true;
    if (tenancy::is_location_property(property->first)) {
      CARBON_ASSIGN(const auto granted, request(view, property->second));
      keep = granted.has_value();
    }
    property = keep ? std::next(property) : properties.erase(property);
  }
  return {};
}

Result<std::string> LocationClaims::place(const View& view, const std::optional<std::string>& requested,
                                          bool id_is_random) {
  if (requested) {
    CARBON_ASSIGN(const auto granted, request(view, *requested));
    if (granted) return *granted;
  }
  // Files may be waiting under an id that the client chose, but not under one that nobody could guess.
  return claim(view, view.context().tenant().coordinates().default_location(view.context().address().bucket, table_),
               id_is_random ? Content::may_exist : Content::must_be_empty);
}

Result<void> LocationClaims::confirm(const Change& change) const {
  for (const std::string& location : std::span(locations_).subspan(held_before_)) {
    CARBON_TRY(check_free(change, location));
  }
  return {};
}

}  // namespace carbon::catalog
