#include "state/names.h"

#include "base/text.h"

namespace carbon::catalog {

std::string TableName::text() const { return space.empty() ? leaf : path_text(space) + '.' + leaf; }

json::Object TableName::to_json() const { return {{"namespace", json::to_array(space)}, {"name", leaf}}; }

Result<void> TableName::validate() const {
  if (space.empty() || leaf.empty()) return bad_request("A table needs a namespace and a name");
  return {};
}

std::string path_text(const Path& path) { return join(path, "."); }

std::string_view title(Kind kind) { return kind == Kind::table ? "Table" : "View"; }

Result<void> check_name(std::string_view what, std::string_view name, const Limits& limits) {
  if (name.empty()) return bad_request("A {} name cannot be empty", what);
  if (name.size() > limits.max_name_bytes) {
    return bad_request("A {} name of {} bytes is too long: the limit max_name_bytes is {}", what, name.size(),
                       limits.max_name_bytes);
  }
  if (printable(name) != name) return bad_request("The {} name \"{}\" holds a control character", what, name);
  // Clients would resolve these two in a URL's path, so the object could never be reached.
  if (name == "." || name == "..") return bad_request("A {} cannot be named \"{}\"", what, name);
  return {};
}

Result<void> check_name(std::string_view what, std::string_view name, const Limits& limits, std::string_view reserved) {
  CARBON_TRY(check_name(what, name, limits));
  if (trim(name) != name) return bad_request("The {} name \"{}\" starts or ends with a space", what, name);
  if (const std::size_t at = name.find_first_of(reserved); at != std::string_view::npos) {
    return bad_request(R"(The {} name "{}" cannot hold "{}")", what, name, name[at]);
  }
  return {};
}

Result<void> check_path(const Path& path, const Limits& limits) {
  if (path.empty()) return bad_request("A namespace needs at least one level");
  if (path.size() > limits.max_namespace_depth) {
    return bad_request("A namespace of {} levels is too deep: the limit max_namespace_depth is {}", path.size(),
                       limits.max_namespace_depth);
  }
  for (const std::string& level : path) CARBON_TRY(check_name("namespace", level, limits));
  return {};
}

Failure no_such(Kind kind, std::string_view name) {
  if (kind == Kind::view) return no_such_view("View does not exist: {}", name);
  return no_such_table("Table does not exist: {}", name);
}

Failure name_taken(Kind kind, const TableName& name, const Table& holder) {
  return already_exists("{} {}already exists: {}", title(holder.kind), holder.kind == kind ? "" : "with same name ",
                        name.text());
}

Result<void> check_unreserved(std::string_view name) {
  if (!equal_ignoring_case(name, system_namespace)) return {};
  return bad_request("The name {} is reserved for the catalog's own tables", system_namespace);
}

}  // namespace carbon::catalog
