#include "state/stores.h"

#include "storage/remote_store.h"

namespace carbon::catalog {
namespace {

/// Two replicas, each with a built-in store of its own, would each hold half of a table. So on a shared database the
/// first store that is used stays the catalog's. Says whether it is this one.
Result<bool> claim_builtin(database::Database& database, storage::BuiltinStore& store) {
  if (!database.is_shared()) return true;
  // After a restore, an empty store must not get in before the one that has the files.
  CARBON_ASSIGN(const storage::ListPage files, store.objects().list({.max_entries = 1}));
  const database::Statement select{
      "SELECT 1 FROM tables JOIN tenants ON tenants.id = tenant_id WHERE storage = $1 AND stage = 'live'"
      " AND NOT EXISTS (SELECT 1 FROM builtin_store WHERE id = $2) LIMIT 1",
      {storage::builtin_name, store.id()}};
  CARBON_ASSIGN(const database::Rows tables_elsewhere, database.read(select));
  if (files.objects.empty() && !tables_elsewhere.empty()) return false;
  const database::Statement claim{
      "INSERT INTO builtin_store VALUES (1, $1) ON CONFLICT (singleton) DO UPDATE SET id = $1"
      " WHERE builtin_store.id = $1 RETURNING id",
      {store.id()}};
  CARBON_ASSIGN(const database::Rows claimed, database.write_returning(claim));
  return !claimed.empty();
}

}  // namespace

Result<storage::StorePtr> Stores::open_builtin() {
  if (builtin_ && !builtin_is_ours_) {
    CARBON_ASSIGN(builtin_is_ours_, claim_builtin(database_, *builtin_));
  }
  if (builtin_is_ours_) return builtin_;
  return unavailable("The built-in store is for one node, and is not in this replica's data folder; use S3 or R2");
}

Result<storage::StorePtr> Stores::open(const Setup& setup, std::string_view name) {
  if (name == storage::builtin_name) return open_builtin();
  const ProfilePtr profile = setup.profile(name);
  if (!profile) return unavailable("The storage \"{}\" is not set up", name);
  CARBON_ASSIGN(const identity::KeyringPtr keyring, keyrings_.open(setup.keyring, Blocking::allowed));
  const std::scoped_lock lock(mutex_);
  Opened& opened = opened_[profile->name];
  if (opened.version != profile->version) {
    CARBON_ASSIGN(const std::string secret, keyring->unseal(profile->sealed_secret));
    opened = {profile->version, storage::open_remote_store(*profile, secret, timeout_, clock_)};
  }
  return opened.store;
}

}  // namespace carbon::catalog
