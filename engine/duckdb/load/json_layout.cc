#include <boost/algorithm/string/replace.hpp>

#include "engine/duckdb/load/layout.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalType;

/// An object with more keys than this is a map in all but name, and stays JSON.
constexpr std::size_t max_struct_fields = 200;
constexpr std::size_t max_keys = 4000;
constexpr std::size_t max_json_depth = 64;

/// All that one place has held, in any row. DuckDB's own account would take some texts for dates, and rename keys.
struct JsonShape {
  enum class Kind : std::uint8_t { null, boolean, integer, real, text, list, object, mixed };
  Kind kind = Kind::null;
  std::string key;
  std::vector<JsonShape> parts;
  std::map<std::string, std::size_t> places;  ///< of the parts, by their keys in small letters

  static Kind kind_of(const json::Value& structure) {
    if (structure.is_structured()) return structure.is_array() ? Kind::list : Kind::object;
    static const std::map<std::string_view, Kind> kinds{{"NULL", Kind::null},      {"BOOLEAN", Kind::boolean},
                                                        {"BIGINT", Kind::integer}, {"UBIGINT", Kind::integer},
                                                        {"DOUBLE", Kind::real},    {"VARCHAR", Kind::text}};
    const auto found = kinds.find(structure.as_string());
    return found != kinds.end() ? found->second : Kind::mixed;
  }

  bool is_number() const { return kind == Kind::integer || kind == Kind::real; }

  JsonShape& part(std::string_view name) {
    const auto [place, is_new] = places.try_emplace(to_lower(name), parts.size());
    if (is_new) parts.push_back({.key = std::string(name)});
    return parts[place->second];
  }

  /// Of what `json_structure` gives.
  void add(const json::Value& structure) {
    const JsonShape other{kind_of(structure)};
    if (other.kind == Kind::null) return;
    if (kind == Kind::null) kind = other.kind;
    if (kind != other.kind) kind = is_number() && other.is_number() ? Kind::real : Kind::mixed;
    if (kind == Kind::list && !structure.get_array().empty()) part("").add(structure.get_array().front());
    if (kind != Kind::object) return;
    for (const auto& [name, inner] : structure.get_object()) {
      JsonShape& field = part(name);
      field.add(inner);
      if (field.key != name || name.empty() || parts.size() > max_struct_fields) kind = Kind::mixed;
      if (kind == Kind::mixed) return;
    }
  }

  bool is_nested() const {
    return (kind == Kind::list || kind == Kind::object) && (kind == Kind::list || !parts.empty());
  }

  LogicalType type() const {
    if (kind == Kind::list) return LogicalType::LIST(parts.empty() ? LogicalType::VARCHAR : parts.front().type());
    if (is_number()) return kind == Kind::integer ? LogicalType::BIGINT : LogicalType::DOUBLE;
    if (!is_nested()) return kind == Kind::boolean ? LogicalType::BOOLEAN : LogicalType::VARCHAR;
    duckdb::child_list_t<LogicalType> fields;
    for (const JsonShape& field : parts) fields.emplace_back(field.key, field.type());
    return LogicalType::STRUCT(std::move(fields));
  }

  /// For `json_transform`, which makes a null of a number that is too large. A cast from its text fails.
  json::Value with_texts() const {
    if (!is_nested()) return "VARCHAR";
    if (kind == Kind::list) return json::Array(1, parts.empty() ? json::Value("VARCHAR") : parts.front().with_texts());
    json::Object fields;
    for (const JsonShape& field : parts) fields[field.key] = field.with_texts();
    return fields;
  }
};

Result<JsonShape> shape_of_rows(const Readers& readers, const std::string& objects) {
  JsonShape rows;
  std::string last;
  CARBON_TRY(readers.scan(concat("SELECT json_structure(json) FROM ", objects, " WHERE json_type(json) = 'OBJECT'"),
                          [&](duckdb::DataChunk& chunk) -> Result<void> {
                            for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
                              std::string text = chunk.data[0].GetValue(row).ToString();
                              if (text == last) continue;
                              last = std::move(text);
                              CARBON_ASSIGN(const json::Value structure, json::parse(last, max_json_depth));
                              if (!structure.is_object()) continue;  // one without keys
                              for (const auto& [key, inner] : structure.get_object()) {
                                JsonShape& column = rows.part(key);
                                if (column.key != key)
                                  return bad_request(
                                      "Its keys {} and {} differ in letter case alone, and a table cannot have both",
                                      column.key, std::string_view(key));
                                column.add(inner);
                              }
                              if (rows.parts.size() > max_keys)
                                return too_large("Its rows have more than {} keys", max_keys);
                            }
                            return {};
                          }));
  return rows;
}

std::string pointer_to(const std::string& key) {
  return quoted_text("/" +
                     boost::algorithm::replace_all_copy(boost::algorithm::replace_all_copy(key, "~", "~0"), "/", "~1"));
}

/// Adds the tests that a piece of JSON of that shape has no key twice, and no number that a double would change.
/// `texts` is the same piece as with_texts() gives it.
void add_tests(const JsonShape& shape, const std::string& piece, const std::string& texts, std::size_t reading,
               std::vector<std::string>& tests) {
  if (shape.kind == JsonShape::Kind::real)
    tests.push_back(fmt::format("coalesce(carbon_fits({}, {}), true)", texts, reading));
  if (!shape.is_nested() || shape.parts.empty()) return;
  if (shape.kind == JsonShape::Kind::object) {
    tests.push_back(fmt::format("coalesce(list_unique(json_keys({0})) = len(json_keys({0})), true)", piece));
    for (const JsonShape& field : shape.parts)
      add_tests(field, concat("json_extract(", piece, ", ", pointer_to(field.key), ")"),
                concat("(", texts, ").", quoted_name(field.key)), reading, tests);
    return;
  }
  std::vector<std::string> of_item;
  add_tests(shape.parts.front(), "item[1]", "item[2]", reading, of_item);
  if (of_item.empty()) return;
  tests.push_back(fmt::format(
      "coalesce(list_bool_and(list_transform(list_zip(json_extract({}, '$[*]'), {}), lambda item: {})), true)", piece,
      texts, join(of_item, " AND ")));
}

/// The reader takes a list that is cut off after a comma for a whole one.
Result<void> check_list_ends(const Layout& layout) {
  CARBON_ASSIGN(Pieces next, open_text(*layout.input, layout.decoding));
  for (char last = ' ';;) {
    CARBON_ASSIGN(const std::string piece, next());
    if (piece.empty())
      return last == ']' ? Result<void>() : bad_request("It is cut off: its list of rows does not end");
    if (!trim(piece).empty()) last = trim(piece).back();
  }
}

/// The reader makes a double of a long fraction. In quotes it keeps its digits.
constexpr std::string_view with_long_numbers_quoted =
    R"sql(CASE WHEN regexp_matches(json, '[0-9][0-9.]{16}') THEN replace(replace(regexp_replace(json,)sql"
    R"sql( '("(?:[^"\\]|\\.)*")|(-?[0-9][0-9.]{16,}(?:[eE][-+]?[0-9]+)?)', '\1' || chr(1) || '\2' || chr(1), 'g'),)sql"
    R"sql( chr(1) || chr(1), ''), chr(1), '"') ELSE CAST(json AS VARCHAR) END)sql";

/// `reading` is the place of one for doubles.
FileCell cell_for(const JsonShape& column, std::size_t place, std::size_t reading) {
  using Kind = JsonShape::Kind;
  const std::string text = fmt::format("f.{}[{}]", column.is_number() ? "numbers" : "texts", place + 1);
  FileCell cell{.name = std::string(trim(column.key)), .sql = text, .source = json::Value(column.key)};
  if (cell.name.empty()) cell.name = fmt::format("column{}", place + 1);
  const bool is_mixed = column.kind == Kind::mixed;
  cell.guesses = {column.kind == Kind::boolean || is_mixed, column.is_number() || is_mixed, column.kind == Kind::text};
  if (!column.is_nested()) return cell;
  cell.type = column.type();
  cell.as_text = text;
  const std::string structure = quoted_text(json::serialize(column.with_texts()));
  cell.sql = concat("CAST(json_transform(", text, ", ", structure, ") AS ", cell.type.ToString(), ")");
  std::vector<std::string> tests;
  add_tests(column, text, fmt::format("json_transform(f.numbers[{}], {})", place + 1, structure), reading, tests);
  cell.is_exact = join(tests, " AND ");
  return cell;
}

}  // namespace

Result<void> lay_out_json(const Readers& readers, bool is_lines, Layout& layout) {
  // No string of JSON has a line end in it.
  layout.decoding.unifies_line_ends = true;
  CARBON_ASSIGN(const Head head, head_of(layout));
  const std::string_view first_line = trim(split(trim(head.text), '\n').front());
  const bool is_array = first_line.starts_with('[');
  is_lines = !is_array && (is_lines || (first_line.starts_with('{') && first_line.ends_with('}')));
  const char* const unless_lines = is_array ? "array" : "unstructured";
  const std::string options =
      fmt::format(", format = '{}', ignore_errors = {}, compression = 'none', hive_partitioning = false)",
                  is_lines ? "newline_delimited" : unless_lines, is_lines);
  if (is_array) CARBON_TRY(check_list_ends(layout));
  if (is_array && head.is_all && trim(trim(head.text).substr(1)) == "]") return empty_file();
  layout.path = readers.inputs.add({layout.input, layout.decoding, head.start});
  CARBON_ASSIGN(const JsonShape rows,
                shape_of_rows(readers, concat("read_json_objects(", quoted_text(layout.path), options)));
  if (rows.parts.empty())
    return bad_request(
        "It has no object with keys, and each row must be one: either a list of them, or one on each line");

  readers.inputs.readings.push_back({LogicalType::DOUBLE, Reading::Habit::decimal_point, true});
  std::vector<std::string> pointers;
  for (const JsonShape& column : rows.parts) {
    layout.cells.push_back(cell_for(column, pointers.size(), readers.inputs.readings.size() - 1));
    pointers.push_back(pointer_to(column.key));
  }
  layout.before_paths = fmt::format(
      "(SELECT json, json_keys(json) AS keys, json_extract_string(json, [{0}]) AS texts, json_extract_string({1}, "
      "[{0}]) AS numbers FROM read_json_objects(",
      join(pointers, ", "), with_long_numbers_quoted);
  layout.after_paths = options + ")";
  layout.flaw =
      "CASE WHEN f.json IS NULL THEN 'It is not valid JSON' WHEN NOT starts_with(ltrim(f.json), '{') THEN 'It is no "
      "object'"
      " WHEN list_unique(f.keys) < len(f.keys) THEN 'It has a key twice' END";
  layout.row_text = "CAST(f.json AS VARCHAR)";
  if (is_lines) layout.blank = Blank::of_spaces;
  return {};
}

}  // namespace carbon::engine::duck
