#pragma once

#include "base/enum_names.h"
#include "cli/client.h"

namespace carbon::cli {

enum class RowFormat : std::uint8_t { table, csv, json };
inline constexpr EnumNames<RowFormat, 3> row_formats{{"table", "csv", "json"}};

/// Prints a statement's result chunk by chunk. For csv it must have been asked for as CSV, and else as JSON.
Result<void> print_rows(const Client& client, const json::Value& answer, RowFormat format);

}  // namespace carbon::cli
