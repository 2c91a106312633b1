#pragma once

#include "base/enum_names.h"
#include "cli/client.h"

namespace carbon::cli {

enum class RowFormat : std::uint8_t { table, csv, json, plain_csv, parquet };
inline constexpr EnumNames<RowFormat, 5> row_formats{{"table", "csv", "json", "plain-csv", "parquet"}};

/// The `format` in which a statement has to be asked for it.
const char* result_format(RowFormat format);

/// Prints a statement's result chunk by chunk.
Result<void> print_rows(const Client& client, const json::Value& answer, RowFormat format);

}  // namespace carbon::cli
