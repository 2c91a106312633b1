#include "identity/keyrings.h"

namespace carbon::identity {

Result<KeyringPtr> Keyrings::open(const SealedKeyring& sealed, Blocking blocking) {
  {
    const std::scoped_lock lock(mutex_);
    if (opened_ && id_ == sealed.id) return opened_;
  }
  if (blocking == Blocking::never) return would_block("the keyring is not open");
  CARBON_ASSIGN(const std::vector<std::string> keys, master_keys_.all());
  for (const std::string& key : keys) {
    std::optional<Keyring> keyring = Keyring::open(sealed, key);
    if (!keyring) continue;
    CARBON_TRY(master_keys_.settle(key));
    const std::scoped_lock lock(mutex_);
    id_ = sealed.id;
    return opened_ = std::make_shared<const Keyring>(*std::move(keyring));
  }
  return unavailable("The master key is not the one that this database was made with, or last rotated to");
}

}  // namespace carbon::identity
