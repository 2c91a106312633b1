#pragma once

#include "tables/commit.h"

namespace carbon::catalog {

/// What the ledger keeps of a commit, to recognise it when it is sent again.
class Fingerprint {
 public:
  Fingerprint(const Context& context, std::span<const NamedCommit> commits);

  std::string text() const { return snapshots_ + request_; }

  /// For commits that are about to be refused with `refusal`: the id of a table of theirs if they have landed before.
  /// Fails with outcome_unknown if it cannot look, or if their snapshots landed in another request.
  Result<std::optional<std::string>> find_landed(const Error& refusal) const;

 private:
  const Context& context_;
  std::span<const NamedCommit> commits_;
  bool adds_snapshots_ = false;
  std::string snapshots_;  ///< a digest of the caller and the snapshots; without any, of the caller and the request
  std::string request_;    ///< a digest of the updates
};

}  // namespace carbon::catalog
