#include "catalog/stores.h"

#include "ledger/lease.h"
#include "storage/remote_store.h"

namespace carbon::catalog {

Result<bool> claim_builtin(database::Database& database, const storage::BuiltinStore& store) {
  return database.is_shared() ? ledger::take_lease(database, "built-in store", store.id(), 0, INT64_MAX) : true;
}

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
