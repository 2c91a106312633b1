#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "iceberg/type.h"

namespace carbon::iceberg {

enum class TransformKind : std::uint8_t { identity, bucket, truncate, year, month, day, hour, always_null, unknown };

/// How a partition or sort value is derived from a column.
struct Transform {
  TransformKind kind = TransformKind::identity;
  std::int32_t parameter = 0;  ///< the number of buckets, or the width to truncate to
  std::string unknown_name;    ///< as written, for the kind `unknown`

  /// Whether a column of this type can be the source. An unknown transform is trusted with any primitive.
  bool accepts(const Type& type) const;

  bool operator==(const Transform&) const = default;
};

/// A name that this version does not know gives the kind `unknown`, since readers must tolerate those. A malformed
/// `bucket` or `truncate` fails.
Result<Transform> parse_transform(std::string_view text);
std::string name_of(const Transform& transform);

}  // namespace carbon::iceberg
