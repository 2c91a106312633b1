#include "catalog/expiry.h"

#include "base/text.h"
#include "catalog/authentication.h"
#include "catalog/load.h"
#include "catalog/sweeps.h"

namespace carbon::catalog {
namespace {

/// How long a purge has before it is taken to have died, and is started again.
constexpr std::int64_t purge_retry_ms = 10LL * 60'000;

class Expiry {
 public:
  Expiry(Catalog& catalog, const Setup& setup, TenantPtr tenant, TablePtr table)
      : catalog_(catalog), setup_(setup), tenant_(std::move(tenant)), table_(std::move(table)) {}

  Result<void> run() {
    CARBON_ASSIGN(const storage::StorePtr store, catalog_.stores.open(setup_, tenant_->storage));
    CARBON_ASSIGN(const std::vector<std::string> doomed, doomed_locations(store->address().bucket));
    if (!doomed.empty()) {
      CARBON_ASSIGN(const bool ours, step([&](Draft& draft) {
                      hold(draft, Stage::purging, draft.now_ms() + purge_retry_ms, "purging");
                    }));
      if (!ours) return {};
    }
    const std::int64_t started_ms = catalog_.clock.now_ms();
    for (const std::string& location : doomed) CARBON_TRY(store->remove_all(location));

    // A key from before the drop can still write, so the place stays taken, and a purge sweeps it once more.
    const std::int64_t keys_end_ms = table_->drop ? table_->drop->time_ms + catalog_.options.key_horizon_ms() : 0;
    const std::string_view event = doomed.empty() ? "expired" : "purged";
    CARBON_TRY(step([&](Draft& draft) {
      if (started_ms >= keys_end_ms) return forget(draft, event);
      hold(draft, doomed.empty() ? Stage::released : Stage::purging, keys_end_ms, event);
    }));
    return {};
  }

 private:
  Result<std::vector<std::string>> doomed_locations(std::string_view bucket) const {
    std::vector<std::string> none;
    if (!table_->drop) {
      // Staged and never committed. A location that the client chose may since have been put to other uses.
      const std::string own = tenant_->coordinates().default_location(bucket, table_->id);
      return table_->location == own ? std::vector{own} : none;
    }
    if (!table_->purge || table_->stage == Stage::released) return none;
    CARBON_ASSIGN(const MetadataPtr metadata, catalog_.metadata.get(tenant_->id, *table_, Blocking::allowed));
    const auto properties_of = [](const auto& parsed) { return parsed.properties; };
    CARBON_ASSIGN(const Properties properties, table_->kind == Kind::table
                                                   ? parse_table(*metadata).transform(properties_of)
                                                   : parse_view(*metadata).transform(properties_of));
    const auto collect = properties.find("gc.enabled");
    return collect == properties.end() || parse_boolean(collect->second) == true ? table_->locations : none;
  }

  /// Edits only if the row is still the one that was looked at, and says whether it was.
  Result<bool> step(const std::function<void(Draft&)>& edit) {
    bool unchanged = false;
    CARBON_TRY(catalog_.states.change(tenant_->id, [&](Draft& draft) -> Result<void> {
      const TablePtr current = draft.state().table(table_->id);
      const auto marks = [](const Table& t) { return std::tie(t.stage, t.version, t.expires_ms); };
      unchanged = current && marks(*current) == marks(*table_);
      if (!unchanged) return {};
      table_ = current;
      if (current->stage == Stage::staged) draft.retire(Uuid::parse(current->uuid).value());
      edit(draft);
      return {};
    }));
    return unchanged;
  }

  void hold(Draft& draft, Stage stage, std::int64_t until_ms, std::string_view event) {
    Table next = *table_;
    next.stage = stage;
    next.expires_ms = until_ms;
    draft.erase_grants_on(next.id);
    table_ = draft.put(next);
    record(draft, event);
  }

  void forget(Draft& draft, std::string_view event) {
    draft.erase(*table_);
    if (table_->drop) draft.retire(table_->id);
    record(draft, event);
  }

  void record(Draft& draft, std::string_view event) {
    draft.record(caller_,
                 {.type = fmt::format("{}.{}", kind_names[table_->kind], event), .object_id = table_->id_text()});
  }

  Catalog& catalog_;
  const Setup& setup_;
  TenantPtr tenant_;
  TablePtr table_;
  identity::Caller caller_ = system_caller();
};

Result<void> expire(Catalog& catalog, TenantId tenant, ObjectId id) {
  CARBON_ASSIGN(const StatePtr platform, catalog.states.latest({}));
  CARBON_ASSIGN(const StatePtr state, catalog.states.latest(tenant));
  TablePtr table = state->table(id);
  if (platform->setup().settings.paused || !platform->tenant(tenant)) return {};
  if (!table || !table->expires_ms || *table->expires_ms > catalog.clock.now_ms()) return {};
  return Expiry(catalog, platform->setup(), platform->tenant(tenant), std::move(table)).run();
}

}  // namespace

Result<void> expire_tables(Catalog& catalog) {
  CARBON_ASSIGN(const StatePtr platform, catalog.states.latest({}));
  if (platform->setup().settings.paused) return {};
  const database::Statement select{
      "SELECT tenant_id, id FROM tables WHERE expires_ms <= $1 ORDER BY expires_ms LIMIT 1000",
      {catalog.clock.now_ms()}};
  CARBON_ASSIGN(const database::Rows due, catalog.database.read(select));
  Result<void> outcome;
  for (const database::Row& row : due) {
    // The built-in store's files are on one replica, so each takes only the tenants whose storage it can open.
    const TenantPtr tenant = platform->tenant(row[0].id<TenantId>());
    if (!tenant) continue;
    if (const auto store = catalog.stores.open(platform->setup(), tenant->storage); !store) {
      outcome = Failure(store.error());
      continue;
    }
    CARBON_ASSIGN(const bool ours, take_turn(catalog, "expiry in " + tenant->storage));
    if (!ours) continue;
    if (Result<void> one = expire(catalog, tenant->id, row[1].id<ObjectId>()); !one) {
      outcome = std::move(one);
    }
  }
  return outcome;
}

}  // namespace carbon::catalog
