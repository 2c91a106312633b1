#pragma once

#include <span>

#include "access/policy.h"
#include "iceberg/type.h"

namespace carbon::access {

/// What a row filter may know of someone.
struct Reader {
  std::string name;
  std::vector<std::string> groups;
  std::string attributes = "{}";  ///< a JSON object
};

/// All that the policies of one table mean for one caller. It is the same for any schema.
struct Restriction {
  struct Masked {
    Mask mask{};
    bool lapses = true;  ///< with its column, since only a tag or the data has brought it
  };

  Condition filter;  ///< with literals only
  std::map<std::int32_t, Masked> masks;
  std::int64_t max_staleness_seconds = INT32_MAX;
  std::vector<PolicyPtr> policies;

  /// Fails with forbidden if the reader lacks an attribute, or has one that cannot stand in the filter.
  Result<void> add(const Binding& binding, const Reader& reader);

  /// Its own mask, or one inside it.
  bool masks_within(const iceberg::Field& field) const;
  bool has_keyed_hash() const;
  /// The filter and the masks. It is the same whatever order the policies were added in.
  std::string stored_text() const;
  /// A digest of that. Those who have the same see the same.
  std::string key() const;
  /// Throws if the text is damaged.
  static Restriction in(std::string_view text);
};

/// As in `the policy a` or `the policies a, b`.
std::string titles_of(std::span<const PolicyPtr> policies);

}  // namespace carbon::access
