#include "engine/duckdb/box.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/foreign_scan.h"
#include "engine/duckdb/load/inputs.h"
#include "engine/duckdb/metadata_tables.h"
#include "engine/duckdb/user.h"

namespace carbon::engine::duck {
namespace {

using Words = std::set<std::string, std::less<>>;

Words words_in(std::string_view text) {
  Words words;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with('#')) continue;
    for (const std::string_view word : split(line, ' ')) words.emplace(word);
  }
  words.erase("");
  return words;
}

const Words& functions() {
  static const Words names = words_in(
#include "functions.txt.inc"
  );
  return names;
}

const Words& table_functions() {
  static const Words names = words_in("generate_series json_each json_tree range repeat unnest");
  return names;
}

/// Whether a function that is not allowed is one that reaches files, settings or the engine's state, and no mistake.
bool leads_out(std::string_view name) {
  static const Words names = words_in(
      "checkpoint current_query current_setting currval force_checkpoint getenv getvariable glob nextval query "
      "query_table "
      "sleep_ms sniff_csv stats which_secret write_log");
  static const Words starts = words_in(
      "carbon_ delta_ disable_ duckdb_ enable_ iceberg_ json_deserialize json_execute json_serialize mysql_ parquet_ "
      "pg_ "
      "postgres_ pragma_ read_ sqlite_");
  return names.contains(name) || name.ends_with("_scan") ||
         std::ranges::any_of(starts, [&](const std::string& start) { return name.starts_with(start); });
}

const Words& expression_classes() {
  static const Words names = words_in(
      "BETWEEN CASE CAST COLLATE COLUMN_REF COMPARISON CONJUNCTION CONSTANT DEFAULT FUNCTION LAMBDA OPERATOR PARAMETER "
      "POSITIONAL_REFERENCE STAR SUBQUERY TYPE WINDOW");
  return names;
}

/// Not those of a write, which DuckDB also takes inside a WITH.
const Words& query_classes() {
  static const Words names = words_in("RECURSIVE_CTE_NODE SELECT_NODE SET_OPERATION_NODE");
  return names;
}

const Words& table_classes() {
  static const Words names = words_in("BASE_TABLE EMPTY EXPRESSION_LIST JOIN PIVOT SHOW_REF SUBQUERY TABLE_FUNCTION");
  return names;
}

std::string text_at(const json::Object& node, std::string_view key) {
  const json::Value* value = node.if_contains(key);
  return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
}

Name name_in_node(const json::Object& node) {
  Name name = json::strings_in(node.at("qualified_name").at("path"));
  std::erase(name, "");
  return name;
}

/// Should DuckDB ever scope a common table expression more narrowly than this does, its name would be looked up among
/// the system's views, and then as a file.
bool could_name_something_else(std::string_view name) {
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return name.contains('.') || std::ranges::any_of(std::array{"duckdb_", "pg_", "pragma_", "sqlite_"}, starts);
}

/// Whether the node defines a column or sets its default, so that its `expression` is that.
bool has_default(const json::Object& node) {
  return node.contains("category") || text_at(node, "alter_table_type") == "SET_DEFAULT";
}

Result<void> at_node(const json::Object& node, const Result<void>& checked) {
  const json::Value* location = node.if_contains("query_location");
  if (checked || read_error(checked.error()).position || location == nullptr || !location->is_number() ||
      location->to_number<std::size_t>() > UINT32_MAX)
    return checked;
  return placed(Failure(checked.error()), location->to_number<std::size_t>());
}

/// Visits every node, whatever its kind, so that no place for an expression is missed.
class Inspector {
 public:
  Inspector(Author author, const std::set<std::string>& more_functions)
      : author_(author), more_functions_(more_functions) {}

  Contents contents;

  Result<void> visit(const json::Value& value) {
    if (const json::Array* items = value.if_array()) {
      for (const json::Value& item : *items) CARBON_TRY(visit(item));
    }
    const json::Object* node = value.if_object();
    if (node == nullptr) return {};
    const std::size_t outer_ctes = ctes_.size();
    if (const json::Value* map = node->if_contains("cte_map")) CARBON_TRY(visit_ctes(map->at("map").as_array()));
    if (node->contains("modifiers") && !query_classes().contains(text_at(*node, "type")))
      return bad_request("A write cannot stand inside another statement; put both in a BEGIN ATOMIC block");
    if (node->contains("class")) CARBON_TRY(at_node(*node, check_expression(*node)));
    if (node->contains("alias") && node->contains("sample")) CARBON_TRY(at_node(*node, check_table(*node)));
    for (const auto& [key, child] : *node) CARBON_TRY(visit_field(*node, key, child));
    ctes_.resize(outer_ctes);
    return {};
  }

 private:
  /// Each sees those before it.
  Result<void> visit_ctes(const json::Array& ctes) {
    for (const json::Value& cte : ctes) {
      const std::string name = to_lower(cte.at("key").as_string());
      if (could_name_something_else(name))
        return bad_request("The name {} after WITH could be taken for a file or a view of DuckDB's; choose another",
                           name);
      CARBON_TRY(visit(cte.at("value")));
      ctes_.push_back(name);
    }
    return {};
  }

  Result<void> visit_field(const json::Object& node, std::string_view key, const json::Value& child) {
    if (key == "cte_map" || !child.is_structured()) return {};
    if (key == "expression" && has_default(node)) {
      const bool outer = std::exchange(is_in_default_, true);
      CARBON_TRY(visit(child));
      is_in_default_ = outer;
      return {};
    }
    if (key == "having" || key == "qualify") {
      const json::Array* outer = std::exchange(select_list_, &node.at("select_list").as_array());
      CARBON_TRY(visit(child));
      select_list_ = outer;
      return {};
    }
    if (key == "function" && text_at(node, "type") == "TABLE_FUNCTION") {
      table_function_ = child.if_object();
      return at_node(node, visit(child));
    }
    if (key != "target" && (key != "right" || text_at(node, "type") != "RECURSIVE_CTE_NODE")) return visit(child);
    // What is written to is never a common table expression, and the second half of a recursive one sees itself.
    const std::vector<std::string> outer = ctes_;
    key == "target" ? ctes_.clear() : ctes_.push_back(to_lower(text_at(node, "cte_name")));
    const std::size_t first = contents.tables.size();
    CARBON_TRY(visit(child));
    if (key == "target" && first < contents.tables.size()) contents.tables[first].is_target = true;
    ctes_ = outer;
    return {};
  }

  Result<void> check_expression(const json::Object& node) {
    const std::string kind = text_at(node, "class");
    if (!expression_classes().contains(kind)) return bad_request("Carbon's SQL has no expression of the kind {}", kind);
    if (kind == "COLUMN_REF") {
      // Without brackets too, these are functions, and say nothing of the statement's namespace.
      const std::string first = to_lower(node.at("column_names").at(0).as_string());
      if (first == "current_catalog" || first == "current_schema")
        return bad_request("Carbon's SQL has no {0}; for a column, write TABLE.{0}", first);
      CARBON_TRY(check_user(first, node));
      const auto is_named_so = [&](const json::Value& item) {
        return to_lower(text_at(item.as_object(), "alias")) == first;
      };
      if (select_list_ != nullptr && std::ranges::contains(user_words, first) &&
          std::ranges::any_of(*select_list_, is_named_so))
        contents.shadowed_words.insert(first);
    }
    if (!node.contains("function_name")) return {};
    const std::string name = to_lower(text_at(node, "function_name"));
    CARBON_TRY(check_user(name, node));
    const bool gives_a_table = &node == table_function_;
    if (gives_a_table && std::ranges::contains(std::array{foreign_function, metadata_function, input_function}, name) &&
        author_ == Author::translation)
      return {};
    if ((gives_a_table ? table_functions() : functions()).contains(name)) return {};
    // With a schema it could be DuckDB's own function of that name.
    if (more_functions_.contains(name) && text_at(node, "schema").empty()) return {};
    const std::string_view kind_of_function = gives_a_table ? "table function" : "function";
    if (leads_out(name)) return forbidden("The {} {} is not allowed in Carbon's SQL", kind_of_function, name);
    const std::vector<std::string_view> known(std::from_range, gives_a_table ? table_functions() : functions());
    return bad_request("There is no {} {}{}", kind_of_function, name, did_you_mean(name, known));
  }

  Result<void> check_user(const std::string& word, const json::Object& node) const {
    if (!std::ranges::contains(user_words, word)) return {};
    // With a schema it could be DuckDB's own function.
    if (!text_at(node, "schema").empty()) return bad_request("Write the function {} with no schema before it", word);
    if (!is_in_default_) return {};
    return bad_request("An Iceberg column's default is one fixed value, so it cannot be {}; write that in each INSERT",
                       word);
  }

  Result<void> check_table(const json::Object& node) {
    const std::string kind = text_at(node, "type");
    if (!table_classes().contains(kind)) return bad_request("Carbon's SQL has no table of the kind {}", kind);
    contents.describes = contents.describes || kind == "SHOW_REF";
    if (kind == "SHOW_REF" && node.at("query").is_null())
      return bad_request(
          "Carbon has SHOW SCHEMAS, TABLES, VIEWS, COLUMNS, CREATE TABLE, TBLPROPERTIES and GRANTS, each as a "
          "statement by itself. In a query, read information_schema");
    if (kind != "BASE_TABLE") return {};
    Name name = name_in_node(node);
    if (name.size() == 1 && std::ranges::contains(ctes_, to_lower(name.front()))) return {};
    contents.tables.push_back({.name = std::move(name),
                               .position = node.at("query_location").to_number<std::size_t>(),
                               .has_alias = !text_at(node, "alias").empty(),
                               .travels = !node.at("at_clause").is_null()});
    return {};
  }

  const Author author_;
  const std::set<std::string>& more_functions_;
  std::vector<std::string> ctes_;  ///< those in scope
  const json::Object* table_function_ = nullptr;
  const json::Array* select_list_ = nullptr;  ///< of the HAVING or QUALIFY that is being visited
  bool is_in_default_ = false;                ///< of a column that is being defined
};

}  // namespace

Result<Contents> inspect(const Parsed& statement, Author author, const std::set<std::string>& more_functions) {
  Inspector inspector(author, more_functions);
  CARBON_TRY(inspector.visit(statement.tree));
  return std::move(inspector.contents);
}

}  // namespace carbon::engine::duck
