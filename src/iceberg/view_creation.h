#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/view_metadata.h"

namespace carbon::iceberg {

/// A CreateViewRequest.
struct CreateView {
  std::string name;
  std::optional<std::string> location;  ///< without a trailing slash
  Properties properties;
  Schema schema;
  ViewVersion version;
};

/// Checks the form only. Fails with bad_request.
Result<CreateView> parse_create_view(const json::Value& request);

/// The first metadata of a view: schema 0, whose field ids stay, and version 1, dated `now_ms`. The request's own
/// location is not used. Fails with bad_request.
Result<ViewMetadata> new_view_metadata(const CreateView& request, std::string uuid, std::string location,
                                       std::int64_t now_ms);

}  // namespace carbon::iceberg
