#pragma once

#include "access/restriction.h"
#include "auth/context.h"

/// Row filters and masks, as the use cases meet them.
namespace carbon::catalog {

/// For an actor whom policies restrict on the table; `name` is for one who is no principal of the tenant. Fails with
/// forbidden, and the reason, if an attribute is missing or a policy is not complete.
Result<access::Restriction> restriction_of(const State& state, const access::Actor& actor, std::string_view name,
                                           ObjectId table);
Result<access::Restriction> restriction_of(const View& view, ObjectId table);

/// Fails with forbidden, and the reason, if the policy names a group or an inherited column that is not there.
Result<void> check_complete(const State& state, const access::Policy& policy);

/// Fails with not_empty, and the policy's name, if one names the group or the role.
Result<void> check_unnamed(const View& view, const identity::Subject& subject);

/// Whether the tenant has a policy from which the caller is not exempt.
bool is_restricted_anywhere(const View& view);

/// Equal texts mean that the caller is shown the same of the table. It is empty if no policy restricts them.
std::string restriction_key(const View& view, ObjectId table);

/// Whether the caller is an embedded engine, which applies policies itself and never shows a key.
bool applies_policies(const Context& context);
/// Fails with forbidden unless that engine has loaded the table for its statement under the policies that hold now.
Result<void> check_applied(const View& view, ObjectId table);
/// A mapping table of the restriction. Fails with forbidden if it has been dropped, or Carbon does not see its commits.
Result<TablePtr> mapping_table(const State& state, const access::Restriction& restriction, ObjectId id);
/// Equal texts mean that the mapping tables have the same rows.
std::string mappings_version(const State& state, const std::set<ObjectId>& tables);
/// Empty if it has no `keyed-hash`.
Result<std::string> hash_key_for(const Context& context, const access::Restriction& restriction);

/// The fields of the table that the caller sees as keyed hashes.
std::set<std::int32_t> keyed_fields(const View& view, ObjectId table);
/// One who could put that mask on values of their own could confirm guesses. So this fails with forbidden if the table
/// has more such fields than `before`, unless the caller manages access to it.
Result<void> check_gains_no_key(const View& view, ObjectId table, const std::set<std::int32_t>& before);

/// A table of its own that a restricted reader is given in a table's place.
struct Substitute {
  ObjectId id;                   ///< new with each location
  TablePtr shown;                ///< it has its source's id, and its own location, metadata and facts
  Basis basis;                   ///< of its source, when that was read
  std::set<ObjectId> looked_up;  ///< its mapping tables
  std::string mappings;          ///< their mappings_version() then
  MetadataPtr outline;           ///< for a caller who may read no rows: all that there is of it

  bool mappings_stand(const State& state) const { return mappings == mappings_version(state, looked_up); }
  bool is_current(const State& state, const Table& source) const {
    return basis == Basis::of(source) && mappings_stand(state);
  }
};
using SubstitutePtr = std::shared_ptr<const Substitute>;

/// The caller's substitute for the table, however old its source's rows; or null.
SubstitutePtr own_substitute(const View& view, ObjectId table);

/// For one who is restricted, the totals are those of their projection, and unknown unless that is up to date.
Facts facts_for(const View& view, const Table& table);

/// Whether any of `before`, which are from policies_on(), has ceased to fall on the table.
bool sheds_policy(const State& state, ObjectId table, std::span<const access::Binding> before);

/// Gives restricted readers what they read in a table's place.
class ReadResolver {
 public:
  virtual ~ReadResolver() = default;

  /// One that is new enough for this request. If there is none, it asks for one, sets the context's `awaited` and fails
  /// with not_ready. Fails with forbidden if the policies cannot be applied.
  virtual Result<SubstitutePtr> resolve(const View& view, const View::Found& found) = 0;
  /// The one for that restriction_key(), however old; or null.
  virtual SubstitutePtr find(const State& state, ObjectId table, std::string_view key) const = 0;
};

/// What the caller reads under the name of a table that they have found.
struct Readable {
  TablePtr table;  ///< for a projection: the table's id, with the projection's location and metadata
  access::PrivilegeSet held;
  SubstitutePtr substitute;  ///< null if it is the table itself

  Result<MetadataPtr> metadata(const Context& context) const;
};

Result<Readable> readable(const View& view, const View::Found& found);

}  // namespace carbon::catalog
