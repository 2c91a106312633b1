#include "catalog/tenants.h"

#include "access/role_template.h"
#include "catalog/authentication.h"
#include "tenancy/locations.h"

namespace carbon::catalog {
namespace {

using identity::Subject;
using identity::SubjectType;

constexpr std::int64_t max_trash_seconds = 3650LL * 24 * 3600;
constexpr std::size_t max_authorized_paths = 100;

void add_roles(Draft& draft, std::span<const access::RoleTemplate> roles) {
  for (const auto& [name, privileges] : roles) {
    const Subject role{.id = SubjectId::random(),
                       .type = SubjectType::role,
                       .name = std::string(name),
                       .built_in = true,
                       .created_ms = draft.now_ms()};
    draft.put(role);
    for (const Privilege privilege : privileges.list()) draft.put(access::Grant{GrantId::random(), role.id, privilege});
  }
}

ledger::Entry entry_of(std::string type, const Tenant& tenant) {
  return {.type = std::move(type),
          .object_id = tenant.id.text(),
          .detail = {{"name", tenant.name}, {"authorized_paths", json::to_array(tenant.authorized_paths)}}};
}

Result<std::string> root_of(const Catalog& catalog, const Tenant& tenant) {
  CARBON_ASSIGN(const storage::ObjectStore* store, catalog.store_of(tenant));
  return tenant.coordinates().root(store->address().bucket);
}

Result<std::vector<std::string>> clean_paths(const std::vector<std::string>& paths) {
  if (paths.size() > max_authorized_paths) {
    return bad_request("A tenant can have at most {} authorized paths", max_authorized_paths);
  }
  std::set<std::string> cleaned;
  for (const std::string& path : paths) {
    CARBON_ASSIGN(std::string clean, tenancy::clean_location(path));
    cleaned.insert(std::move(clean));
  }
  return std::vector<std::string>(cleaned.begin(), cleaned.end());
}

/// The tenant's root and paths must lie in its bucket and overlap no other tenant's.
Result<void> check_places(const Catalog& catalog, const State& platform, const Tenant& tenant) {
  CARBON_ASSIGN(const storage::ObjectStore* store, catalog.store_of(tenant));
  const std::string bucket = "s3://" + store->address().bucket;
  CARBON_ASSIGN(const std::string root, root_of(catalog, tenant));
  for (const std::string& path : tenant.authorized_paths) {
    if (!tenancy::is_within(path, bucket)) return bad_request("The path {} is outside the tenant's {}", path, bucket);
    if (tenancy::is_strictly_below(root, path)) {
      return bad_request("The path {} holds tenants' default locations; choose one beside them", path);
    }
  }
  std::vector<std::string> own = tenant.authorized_paths;
  own.push_back(root);
  std::optional<std::string> clash;
  platform.scan_tenants("", [&](const TenantPtr& other) {
    if (other->id == tenant.id) return true;
    std::vector<std::string> theirs = other->authorized_paths;
    if (!tenant.authorized_paths.empty()) theirs.push_back(root_of(catalog, *other).value_or(""));
    const auto found = std::ranges::find_first_of(own, theirs, tenancy::overlap);
    if (found != own.end()) clash = *found;
    return !clash;
  });
  if (clash) return bad_request("The path {} overlaps a path of another tenant", *clash);
  return {};
}

Result<TenantPtr> add_tenant(const Catalog& catalog, Draft& platform, const identity::Caller& caller,
                             const NewTenant& request) {
  const Options& options = catalog.options;
  Tenant tenant{.id = request.id.value_or(TenantId::random()),
                .name = request.name,
                .env = request.env.value_or(options.default_env),
                .storage = request.storage.value_or(options.default_storage),
                .engine = request.engine.value_or(options.default_engine),
                .created_ms = platform.now_ms()};
  // The name starts every client id, and stands wherever an id can.
  CARBON_TRY(check_name("tenant", tenant.name, options.limits, ".:/"));
  if (tenancy::tenant_id_in(tenant.name)) return bad_request("A tenant's name cannot look like a tenant's id");
  if (tenant.id.is_nil()) return bad_request("A tenant's id cannot be the nil UUID");
  CARBON_TRY(tenancy::check_env(tenant.env));
  if (tenant.engine != "duckdb" && tenant.engine != "spark") {
    return bad_request("Unknown engine \"{}\"; use duckdb or spark", tenant.engine);
  }
  if (!catalog.stores.contains(tenant.storage)) return bad_request("There is no storage named \"{}\"", tenant.storage);
  CARBON_ASSIGN(tenant.authorized_paths, clean_paths(request.authorized_paths.value_or(std::vector<std::string>())));
  CARBON_TRY(check_places(catalog, platform.state(), tenant));

  platform.put(tenant);
  platform.record(caller, entry_of("tenant.created", tenant));
  Draft inside(tenant.id, {}, platform.transaction(), platform.now_ms());
  inside.put(TenantSettings{});
  add_roles(inside, access::tenant_roles());
  inside.record(caller, entry_of("tenant.created", tenant));
  platform.include(std::move(inside));
  return platform.state().tenant(tenant.id);
}

/// The first thing that the request asks for and the tenant lacks, or nothing.
std::string_view difference(const NewTenant& request, const Tenant& tenant) {
  if (request.name != tenant.name) return "name";
  if (request.id.value_or(tenant.id) != tenant.id) return "id";
  if (request.env.value_or(tenant.env) != tenant.env) return "env";
  if (request.storage.value_or(tenant.storage) != tenant.storage) return "storage";
  if (request.engine.value_or(tenant.engine) != tenant.engine) return "engine";
  const auto paths = clean_paths(request.authorized_paths.value_or(tenant.authorized_paths));
  return paths && *paths == tenant.authorized_paths ? "" : "list of authorized paths";
}

}  // namespace

Result<TenantPtr> create_tenant(const Context& platform, const NewTenant& request) {
  return platform.change<TenantPtr>([&](Change& change) -> Result<TenantPtr> {
    CARBON_TRY(change.require_on_tenant(Privilege::tenant_create));
    if (request.authorized_paths && !request.authorized_paths->empty()) {
      CARBON_TRY(change.require_on_tenant(Privilege::tenant_manage));
    }
    TenantPtr existing = change.state().tenant_named(request.name);
    if (!existing && request.id) existing = change.state().tenant(*request.id);
    if (!existing) return add_tenant(platform.catalog(), change.draft(), platform.caller(), request);
    if (const std::string_view field = difference(request, *existing); !field.empty()) {
      if (field == "name") return already_exists("Another tenant has the id {}", existing->id.text());
      return already_exists("The tenant {} already exists with another {}", request.name, field);
    }
    return existing;
  });
}

Result<Page<TenantPtr>> list_tenants(const Context& platform, const PageRequest& request) {
  CARBON_ASSIGN(const View view, platform.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  Page<TenantPtr> page(request);
  view.state().scan_tenants(request.after, [&](const TenantPtr& tenant) {
    return !may_enter(view.state(), platform.caller(), tenant->id) || page.add(tenant, tenant->name);
  });
  return page;
}

Result<void> set_authorized_paths(const Context& platform, const Tenant& tenant,
                                  const std::vector<std::string>& paths) {
  Catalog& catalog = platform.catalog();
  CARBON_ASSIGN(const StatePtr inside, catalog.states.current(tenant.id, Blocking::allowed));
  CARBON_ASSIGN(const std::string root, root_of(catalog, tenant));
  return platform.change([&](Change& change) -> Result<void> {
    CARBON_TRY(change.require_on_tenant(Privilege::tenant_manage));
    Tenant next = *change.state().tenant(tenant.id);
    CARBON_ASSIGN(next.authorized_paths, clean_paths(paths));
    CARBON_TRY(check_places(catalog, change.state(), next));

    // A table left outside could find its files given to another tenant.
    std::vector<std::string> allowed = next.authorized_paths;
    allowed.push_back(root);
    TablePtr stranded;
    catalog.states.current(tenant.id, Blocking::never)
        .value_or(inside)
        ->scan_all_tables({}, [&](const TablePtr& table) {
          const auto covered = [&](const std::string& location) { return tenancy::is_within_any(location, allowed); };
          if (!std::ranges::all_of(table->locations, covered)) stranded = table;
          return !stranded;
        });
    if (stranded) {
      return bad_request("The {} {} {} has files under a path that would no longer be authorized",
                         stage_names[stranded->stage], kind_names[stranded->kind], stranded->id_text());
    }
    change.draft().put(next);
    change.record(entry_of("tenant.updated", next));
    return {};
  });
}

Result<TenantSettings> update_settings(const Context& context, const SettingsUpdate& update) {
  return context.change<TenantSettings>([&](Change& change) -> Result<TenantSettings> {
    CARBON_TRY(change.require_on_tenant(Privilege::catalog_manage_access));
    TenantSettings settings = change.state().settings;
    settings.trash_seconds = update.trash_seconds.value_or(settings.trash_seconds);
    settings.replace_locations = update.replace_locations.value_or(settings.replace_locations);
    if (settings.trash_seconds < 0 || settings.trash_seconds > max_trash_seconds) {
      return bad_request("trash_seconds must be between 0 and {}", max_trash_seconds);
    }
    change.draft().put(settings);
    change.record(
        {.type = "tenant.settings-updated",
         .detail = {{"trash_seconds", settings.trash_seconds}, {"replace_locations", settings.replace_locations}}});
    return settings;
  });
}

Result<bool> platform_exists(Catalog& catalog) {
  CARBON_ASSIGN(const StatePtr platform, catalog.states.current({}, Blocking::allowed));
  return platform->subject_named(SubjectType::principal, admin_operator) != nullptr;
}

Result<void> set_up_platform(Catalog& catalog, std::string_view admin_secret, std::string_view first_tenant) {
  const identity::Caller system = system_caller();
  return catalog.states.change({}, [&](Draft& draft) -> Result<void> {
    const SubjectPtr existing = draft.state().subject_named(SubjectType::principal, admin_operator);
    Subject admin = existing ? *existing
                             : Subject{.id = SubjectId::random(),
                                       .name = std::string(admin_operator),
                                       .built_in = true,
                                       .created_ms = draft.now_ms()};
    const std::string hash = catalog.keyring.hash_secret(admin.id, admin_secret);
    if (hash == admin.secret_hash) return {};
    admin.secret_hash = hash;
    ++admin.generation;
    draft.put(admin);
    draft.record(system, {.type = existing ? "principal.rotated" : "principal.created", .object_id = admin.name});
    if (existing) return {};

    add_roles(draft, access::platform_roles());
    draft.set_member(draft.state().subject_named(SubjectType::role, access::admin_role)->id, admin.id, true);
    CARBON_TRY(add_tenant(catalog, draft, system, {.name = std::string(first_tenant)}));
    return {};
  });
}

}  // namespace carbon::catalog
