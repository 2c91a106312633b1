#include "sql/load.h"

#include "base/text.h"
#include "sql/protocol.h"

namespace carbon::sql {

Result<void> FormatOptions::validate() {
  if (delimiter && (equal_ignoring_case(*delimiter, "tab") || delimiter == "\\t")) delimiter = "\t";
  if (delimiter && (delimiter->size() != 1 || std::string_view("\"\r\n\0", 4).contains(delimiter->front())))
    return bad_request("A delimiter is one ASCII character or `tab`, and no quote or line end; not \"{}\"", *delimiter);
  if (escape && escape != "\"" && escape != "\\")
    return bad_request("The escape is a quote or a backslash, not \"{}\"", *escape);
  if (decimal && decimal != "." && decimal != ",")
    return bad_request("The decimal mark is a point or a comma, not \"{}\"", *decimal);
  if (encoding && !is_slug(to_lower(*encoding))) return bad_request("\"{}\" is not the name of an encoding", *encoding);
  for (const auto& text : {date_format, null}) {
    if (text && (text->empty() || printable(*text) != *text))
      return bad_request("A date format and a text for null cannot be empty, or have control characters");
  }
  for (auto& [column, type] : types) {
    const bool is_text = equal_ignoring_case(type, "text") || equal_ignoring_case(type, "varchar");
    const Result<std::string> known = parse_type(is_text ? "STRING" : type);
    if (!known) return bad_request("The type of the column {} {}", column, known.error().message);
    type = *known;
  }
  return {};
}

}  // namespace carbon::sql
