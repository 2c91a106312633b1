#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "storage/object_store.h"

/// Proof, by using them, that a store's keys are confined.
namespace carbon::storage {

struct Check {
  std::string promise;
  Result<void> outcome;
};

struct KeyTrial {
  StoreAddress address;
  StorageKey write_key;
  StorageKey read_key;
  std::string location;        ///< that both keys are for
  std::string neighbour_file;  ///< exists, outside it
  std::chrono::seconds timeout{20};
};

/// A refusal counts only if it is exactly `AccessDenied`, since a broken key is refused too. It stops early if the keys
/// do not open their own location.
std::vector<Check> try_keys(const KeyTrial& trial);

/// Uses the store as Carbon would, tries its keys, and removes what it wrote. Fails with the first promise that is
/// broken.
Result<void> probe(ObjectStore& store, std::int64_t key_seconds, std::chrono::seconds timeout);

}  // namespace carbon::storage
