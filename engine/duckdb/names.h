#pragma once

#include "engine/lake/transaction.h"

namespace carbon::engine::duck {

/// What the names in a statement and its views stand for. A view shows its own names only once it has been resolved,
/// and a name in another letter case only once it has been missed. So the text is gone through in rounds, until
/// settle() finds that it has asked for nothing new.
class Names {
 public:
  struct Found {
    Name name;                             ///< as the catalog spells it
    const lake::Object* object = nullptr;  ///< null until it has been resolved
    std::string metadata_table;            ///< if set, it means that one of the table's
  };
  enum class Need : bool { may_be_absent, must_exist };

  explicit Names(lake::Transaction& transaction) : transaction_(transaction) {}

  /// A table's whole name, after which may follow a metadata table's, `branch_NAME` or `tag_NAME`. Fails with
  /// not_found.
  Result<Found> use(const catalog::TypedName& typed, lake::History history, Need need = Need::must_exist);
  /// Resolves all that has been used, and gives whether another round is needed.
  Result<bool> settle();
  /// For a name outside any query: use() until it is settled.
  Result<Found> find(const catalog::TypedName& typed, lake::History history = lake::History::no);
  /// For a name that is to be created or dropped, and so is not loaded.
  Result<catalog::Match> match(const catalog::TypedName& typed, bool suggests);

  /// All at one moment.
  const lake::Objects& objects() const { return objects_; }

 private:
  Result<Found> use_part_of(const Name& table, const std::string& part, lake::History history);
  const lake::Object* want(const Name& name, lake::History history);

  lake::Transaction& transaction_;
  lake::Wanted wanted_;
  lake::Wanted resolved_;
  lake::Objects objects_;
  std::map<catalog::TypedName, catalog::Match> matches_;
};

Failure no_table(const catalog::Match& match);

}  // namespace carbon::engine::duck
