#pragma once

#include <string>

#include "base/json.h"
#include "iceberg/json_writer.h"
#include "iceberg/view_version.h"

namespace carbon::iceberg {

Result<ViewVersion> parse_view_version(const json::Value& value);

void write(JsonWriter& out, const ViewRepresentation& representation);
void write(JsonWriter& out, const ViewVersion& version);

/// Equal for versions that differ only in their id and time.
std::string content_of(ViewVersion version);

}  // namespace carbon::iceberg
