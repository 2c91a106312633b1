#include "cli/commands/file_options.h"

#include "cli/commands/fields.h"

namespace carbon::cli {
namespace {

const std::vector<Field>& format_fields() {
  static const std::vector<Field> fields{
      {"format", "csv, tsv, json, jsonl or parquet (default: by the file's name)"},
      {"delimiter", "One character, or tab"},
      {"escape", "What stands before a quote inside quotes: a quote (the default) or a backslash"},
      {"header", "true or false: whether the first row has the columns' names", Field::Type::boolean},
      {"skip", "How many lines come before the first row", Field::Type::number},
      {"encoding", "As in windows-1252 or utf-16 (default utf-8)"},
      {"decimal", "The decimal mark: . or ,"},
      {"date_format", "As in %d/%m/%Y"},
      {"null", "A text that stands for null in every column"}};
  return fields;
}

const std::vector<Field>& copy_fields() {
  static const std::vector<Field> fields{{"rejects_table", "Set bad rows aside in this table, and load the rest"},
                                         {"pattern", "Of the files below a prefix, as in *.csv"}};
  return fields;
}

}  // namespace

std::vector<Parameter> file_flags() {
  std::vector<Parameter> flags{repeatable("--type", "COLUMN=TYPE, as in zip=string or amount=decimal(9,2)"),
                               toggle("--add-columns", "In an append, add the columns that the table lacks")};
  flags.append_range(flags_of(copy_fields()));
  flags.append_range(flags_of(format_fields()));
  flags.push_back(toggle("--trim", "Take the spaces off the ends of texts"));
  return flags;
}

Result<json::Object> format_options_in(const Arguments& arguments) {
  CARBON_ASSIGN(json::Object options, fields_in(arguments, format_fields()));
  if (arguments.has("--trim")) options["trim"] = true;
  json::Object types;
  for (const std::string& typed : arguments.all("--type")) {
    const std::size_t sign = typed.rfind('=');
    if (sign == std::string::npos) return bad_request("--type takes COLUMN=TYPE, not \"{}\"", typed);
    types[typed.substr(0, sign)] = typed.substr(sign + 1);
  }
  if (!types.empty()) options["types"] = types;
  return options;
}

Result<json::Object> copy_options_in(const Arguments& arguments) {
  CARBON_ASSIGN(json::Object options, fields_in(arguments, copy_fields()));
  if (arguments.has("--add-columns")) options["add_columns"] = true;
  return options;
}

}  // namespace carbon::cli
