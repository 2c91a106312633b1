#include "loading/copy_into.h"

#include "base/codec.h"
#include "base/text.h"

namespace carbon::loading {
namespace {

constexpr std::int64_t usual_preview_rows = 50;
constexpr std::int64_t max_preview_rows = 1000;
constexpr std::string_view type_mark = "type.";

/// Databricks' names for the options that Carbon has too.
std::string own_name(const std::string& typed) {
  static const std::map<std::string, std::string> names{{"dateformat", "date_format"},
                                                        {"mergeschema", "add_columns"},
                                                        {"nullvalue", "null"},
                                                        {"sep", "delimiter"},
                                                        {"skiprows", "skip"}};
  const auto found = names.find(to_lower(typed));
  return found != names.end() ? found->second : to_lower(typed);
}

Result<json::Value> option_value(sql::Reader& reader, const std::string& key) {
  const bool is_bare = reader.peek().kind == sql::Token::Kind::word || reader.peek().kind == sql::Token::Kind::number;
  CARBON_ASSIGN(const std::string text, is_bare ? reader.next().value() : reader.text("a value"));
  const bool is_switch = std::ranges::contains(std::array{"add_columns", "force", "header", "trim"}, key);
  if (is_switch && parse_boolean(text)) return json::Value(*parse_boolean(text));
  if (key == "skip" && parse_integer(text)) return json::Value(*parse_integer(text));
  return json::Value(key == "mode" || key == "format" ? to_lower(text) : text);
}

/// As in `('key' = 'value', …)`.
Result<void> read_options(sql::Reader& reader, json::Object& options) {
  CARBON_TRY(reader.expect("("));
  do {
    const bool is_bare = reader.peek().kind == sql::Token::Kind::word;
    CARBON_ASSIGN(const std::string typed, is_bare ? reader.next().value() : reader.text("an option's name"));
    reader.take("=");
    const std::string key = own_name(typed);
    CARBON_ASSIGN(json::Value value, option_value(reader, key));
    if (key.starts_with(type_mark)) {
      options.emplace("types", json::Object()).first->value().as_object()[typed.substr(type_mark.size())] =
          std::move(value);
    } else if (key == "types" || !options.emplace(key, std::move(value)).second) {
      return reader.refuse(key == "types" ? "A column's type is given as 'type.COLUMN' = 'TYPE'"
                                          : concat("The option ", key, " is given twice"));
    }
  } while (reader.take(","));
  return reader.expect(")");
}

std::string options_text(std::string_view clause, const json::Object& options, const sql::Dialect& dialect) {
  std::vector<std::string> pairs;
  const auto add = [&](const std::string& key, const json::Value& value) {
    const std::string text = value.is_string() ? std::string(value.get_string()) : json::serialize(value);
    pairs.push_back(concat(dialect.text(key), " = ", dialect.text(text)));
  };
  for (const auto& [key, value] : options) {
    if (key != "types") add(std::string(key), value);
  }
  if (const json::Value* types = options.if_contains("types")) {
    for (const auto& [column, type] : types->as_object()) add(concat(type_mark, column), type);
  }
  return pairs.empty() ? "" : concat(" ", clause, " (", join(pairs, ", "), ")");
}

}  // namespace

Result<CopyInto> parse_copy_into(sql::Reader& reader) {
  CopyInto copy;
  CARBON_ASSIGN(copy.table, reader.name("a table's name"));
  CARBON_TRY(reader.expect("from"));
  do {
    CARBON_ASSIGN(copy.from.emplace_back(), reader.text("a prefix or an upload"));
  } while (reader.take(","));

  json::Object format;
  json::Object options;
  while (!reader.is_at_end()) {
    if (reader.take("fileformat =")) {
      CARBON_ASSIGN(format["format"], option_value(reader, "format"));
    } else if (reader.take("pattern =")) {
      CARBON_ASSIGN(options["pattern"], reader.text("a pattern"));
    } else if (reader.take("format_options")) {
      CARBON_TRY(read_options(reader, format));
    } else if (reader.take("copy_options")) {
      CARBON_TRY(read_options(reader, options));
    } else if (reader.take("validate")) {
      const bool has_count = reader.peek().kind == sql::Token::Kind::number;
      CARBON_ASSIGN(copy.preview_rows, has_count ? reader.integer("a number of rows") : usual_preview_rows);
      if (copy.preview_rows > max_preview_rows)
        return reader.refuse(fmt::format("VALIDATE shows at most {} rows", max_preview_rows));
      if (has_count) CARBON_TRY(reader.expect("rows"));
    } else {
      return reader.is_at(";") ? Failure(reader.expect_end().error())
                               : reader.expected("FILEFORMAT =, PATTERN =, FORMAT_OPTIONS, COPY_OPTIONS or VALIDATE");
    }
  }
  format.erase("inferschema");  // Carbon always does
  CARBON_ASSIGN(copy.format, json::read<sql::FormatOptions>(format, "FORMAT_OPTIONS"));
  CARBON_ASSIGN(copy.options, json::read<CopyOptions>(options, "COPY_OPTIONS"));
  return copy;
}

std::string text_of(const CopyInto& copy, const sql::Dialect& dialect) {
  std::vector<std::string> parts;
  parts.reserve(copy.table.parts.size());
  for (const catalog::TypedName::Part& part : copy.table.parts) parts.push_back(dialect.quoted(part.text));
  const std::vector from(std::from_range,
                         std::views::transform(copy.from, std::bind_front(&sql::Dialect::text, &dialect)));
  return concat("COPY INTO ", join(parts, "."), " FROM ", join(from, ", "),
                options_text("FORMAT_OPTIONS", json::write_object(copy.format), dialect),
                options_text("COPY_OPTIONS", json::write_object(copy.options), dialect),
                copy.preview_rows ? fmt::format(" VALIDATE {} ROWS", *copy.preview_rows) : "");
}

Result<const sql::Engine*> engine_for(const catalog::Tenant& tenant, const CopyInto& copy) {
  if (copy.preview_rows || (!copy.from.empty() && copy.from.front().starts_with(upload_mark)))
    return &sql::embedded_engine();
  return sql::engine_for(tenant);
}

Result<const sql::Engine*> engine_for(const catalog::Tenant& tenant, const sql::Query& query) {
  CARBON_ASSIGN(const sql::Engine* const own, sql::engine_for(tenant));
  sql::Reader reader(query.text, own->dialect, query.parameters);
  if (!reader.take("copy into")) return own;
  const Result<CopyInto> copy = parse_copy_into(reader);
  return copy ? engine_for(tenant, *copy) : own;
}

}  // namespace carbon::loading
