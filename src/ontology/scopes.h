#pragma once

#include "ontology/draft.h"

namespace carbon::ontology {

/// Whether a condition must hold for each row that its scope gives, or stands below an OR or a NOT.
enum class Need : std::uint8_t { always, perhaps };

/// One row for each object of a type, with the objects that its to-one links lead to joined on as they are named.
class Scope {
 public:
  struct Value {
    std::string name;  ///< as in `customer.country`
    std::string sql;
    iceberg::Type type;
    /// Behind a link, what tells apart the objects that have the value, since many rows can lead to one. Else empty.
    std::vector<std::string> identity;
  };

  /// Where only membership is asked for, a row that is repeated does no harm.
  enum class Repeats : std::uint8_t { count, are_harmless };

  /// Among which rows the type's key must be unique. `of_set` is all too, but for a table that is large or foreign:
  /// there it is those that are selected, so that a narrow query stays cheap.
  enum class KeyCheck : std::uint8_t { none, of_set, of_all };

  Scope(Draft& draft, const ObjectType& type, Repeats repeats = Repeats::count);

  Draft& draft() const { return draft_; }
  const ObjectType& type() const { return type_; }

  /// A property, perhaps behind to-one links. Where a link leads to nothing that the caller sees, it is null.
  Result<Value> value_at(std::string_view path);
  /// The FROM clause for the rows that meet the condition. Call it once, and last: it has the joins so far.
  Result<std::string> from(const std::string& condition, KeyCheck check);

  /// Call it once the set's condition is written, and before any other value is asked for.
  void end_condition() { is_condition_local_ = draft_.hops == hops_before_; }

  /// A condition on this scope: that the hop leads here from an object of `source` which meets `condition`.
  Result<std::string> reached(const Hop& hop, Scope& source, const std::string& condition, Need need);

 private:
  struct Joined {
    Side side;
    std::vector<std::string> identity;  ///< as in Value
  };

  /// The values that some columns have in the rows that meet a condition.
  struct Keys {
    Side side;
    std::span<const Column> columns;
    std::string from;
    std::string condition;
  };

  Result<std::string> equal(const Side& one, std::span<const Column> its, const Side& other,
                            std::span<const Column> theirs) const;
  Result<std::string> among(const Side& outer, std::span<const Column> its, const Keys& keys) const;
  Result<std::string> join_to(const Side& outer, std::span<const Column> its, const Keys& keys, bool distinct) const;
  Result<void> check_cardinality(const Hop& hop) const;
  Result<void> check_way_back(const Hop& hop) const;
  Result<Joined> join(const Side& near, const Hop& hop);

  Draft& draft_;
  const ObjectType& type_;
  Repeats repeats_;
  Side own_;
  std::int64_t hops_before_;
  bool is_condition_local_ = false;  ///< it follows no link
  std::string joins_;
  std::map<std::string, Joined> joined_;  ///< by path
};

/// Fails with bad_request, and names the links that there are.
Result<Hop> find_hop(const Lens& lens, const ObjectType& type, std::string_view name);

}  // namespace carbon::ontology
