#pragma once

#include <atomic>
#include <mutex>

#include "database/database.h"
#include "identity/keyrings.h"
#include "state/setup.h"
#include "storage/builtin_store.h"

namespace carbon::catalog {

using BuiltinPtr = std::shared_ptr<storage::BuiltinStore>;

/// The stores that are open: the built-in one, and one for each profile in use. Safe to share between threads.
class Stores {
 public:
  /// `builtin` is null on a server without a data folder.
  Stores(database::Database& database, const Clock& clock, identity::Keyrings& keyrings, BuiltinPtr builtin,
         std::chrono::seconds timeout)
      : database_(database), clock_(clock), keyrings_(keyrings), builtin_(std::move(builtin)), timeout_(timeout) {}

  /// May block.
  Result<storage::StorePtr> open(const Setup& setup, std::string_view name);

 private:
  struct Opened {
    Uuid version;
    storage::StorePtr store;
  };

  Result<storage::StorePtr> open_builtin();

  database::Database& database_;
  const Clock& clock_;
  identity::Keyrings& keyrings_;
  const BuiltinPtr builtin_;
  const std::chrono::seconds timeout_;
  std::atomic<bool> builtin_is_ours_ = false;
  std::mutex mutex_;
  std::map<std::string, Opened, std::less<>> opened_;
};

}  // namespace carbon::catalog
