#pragma once

#include <map>

#include "database/mapping.h"
#include "state/state.h"

namespace carbon::catalog {

/// A kind of row that a State holds. A ledger entry names each row that it changed as `KIND KEY`, and other replicas
/// read those again.
struct RowKind {
  std::string_view name;
  /// `$1` is the tenant, and `$2` a row's key.
  const char* select_all;
  const char* select_one;
  const char* erase_one;
  std::function<void(State&, const database::Row&)> add;
  std::function<void(State&, Uuid key)> forget;
  bool is_governed = false;  ///< whether grants and labels can be set on a registered object of this kind
  bool is_closed = false;    ///< as a new connection is, to grants on the tenant
};

/// What each capability stores, so that the core can load and delete it without naming it. It is filled before the
/// first state is loaded, and is safe to share from then on.
class Registry {
 public:
  /// For a reference to an object of whatever kind.
  static constexpr std::string_view any_object = "object";

  /// A column that has the id of a row of that kind, as in `{"table", "table_id"}`.
  struct Reference {
    std::string_view kind;
    database::Literal column;
  };

  /// It has the core's own rows.
  Registry();

  /// A table of the database, whose rows go with their tenant, and with the rows that they refer to.
  void add_table(database::Literal table, std::initializer_list<Reference> references = {});
  /// The kind must outlive the registry.
  void add_kind(const RowKind& kind) { kinds_.push_back(&kind); }
  /// For what add_table() cannot say. `$1` is the tenant, and `$2` the id of the row, unless that is the tenant.
  void on_erase(std::string_view kind, const char* sql) { clean_ups_[kind].push_back(sql); }

  std::span<const RowKind* const> kinds() const { return kinds_; }
  /// Null if there is none.
  const RowKind* kind_named(std::string_view name) const;
  /// What has to run when a row of that kind is erased. `key` has the statements' parameters.
  std::vector<database::Statement> clean_up(std::string_view kind, const database::Row& key) const;

 private:
  std::vector<const RowKind*> kinds_;
  std::map<std::string_view, std::vector<const char*>> clean_ups_;
};

}  // namespace carbon::catalog
