#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

/// The statements of this folder's `.sql` files. Each is run when a query first needs what it makes, which goes by the
/// words in the query and in other definitions:
///
/// - `seen_NAME` is a copy of `information_schema.NAME`, and so has only what the caller may see.
/// - `carbon_types` has sql::pg_types, and `carbon_settings` the connection's settings.
/// - `facts_NAME` is what `carbon_fact('NAME', key)` looks in, as does a cast to or from the type NAME.
namespace carbon::engine::duck::postgres {

struct Definition {
  std::string text;  ///< it replaces what it has made before
  bool is_function = false;
  std::set<std::string> needs;  ///< as names_in() gives them
};

/// By the last part of the name.
const std::map<std::string, Definition>& definitions();
/// The names of the functions among them.
const std::set<std::string>& defined_functions();

/// All that a text could refer to.
std::set<std::string> names_in(std::string_view text);

}  // namespace carbon::engine::duck::postgres
