#pragma once

#include <memory>
#include <mutex>

#include "base/blocking.h"
#include "identity/keyring.h"

namespace carbon::identity {

using KeyringPtr = std::shared_ptr<const Keyring>;

/// Opens the database's keyring, and again after each rotation. Safe to share between threads.
class Keyrings {
 public:
  explicit Keyrings(MasterKeys& master_keys) : master_keys_(master_keys) {}

  /// Fails with unavailable if this server does not have its master key.
  Result<KeyringPtr> open(const SealedKeyring& sealed, Blocking blocking);

 private:
  MasterKeys& master_keys_;
  std::mutex mutex_;
  Uuid id_;
  KeyringPtr opened_;
};

}  // namespace carbon::identity
