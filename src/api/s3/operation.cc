#include "api/s3/operation.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/encoding.h"
#include "base/text.h"

namespace carbon::api::s3 {
namespace {

/// Lists of names are separated by spaces.
struct Shape {
  Operation operation;
  std::string_view method;
  bool has_key;
  std::string_view required;
  std::string_view optional;
  std::string_view conditions;
};

constexpr std::string_view read_conditions = "if-match if-none-match if-range";

constexpr auto shapes = std::to_array<Shape>({
    {Operation::get_object, "GET", true, "", "", read_conditions},
    {Operation::get_object, "HEAD", true, "", "", read_conditions},
    {Operation::put_object, "PUT", true, "", "", "if-none-match"},
    {Operation::delete_object, "DELETE", true, "", "", ""},
    {Operation::create_upload, "POST", true, "uploads", "", ""},
    {Operation::upload_part, "PUT", true, "uploadId partNumber", "", ""},
    {Operation::complete_upload, "POST", true, "uploadId", "", "if-none-match"},
    {Operation::abort_upload, "DELETE", true, "uploadId", "", ""},
    {Operation::delete_objects, "POST", false, "delete", "", ""},
    {Operation::list_objects, "GET", false, "list-type",
     "prefix delimiter max-keys continuation-token start-after encoding-type fetch-owner", ""},
});

/// What follows `x-amz-` in the headers that are acted on, or that ask for nothing which a client relies on later.
constexpr std::string_view known_amz_headers =
    "content-sha256 date security-token decoded-content-length trailer sdk-checksum-algorithm mp-object-size te "
    "api-version user-agent acl storage-class request-payer expected-bucket-owner optional-object-attributes";

bool lists(std::string_view names, std::string_view name) {
  return !name.empty() && std::ranges::contains(split(names, ' '), name);
}

bool fits(const Shape& shape, const http::Form& query) {
  // Some SDKs add x-id, which only repeats the call's name.
  const auto known = [&](const auto& field) {
    return field.first == "x-id" || lists(shape.required, field.first) || lists(shape.optional, field.first);
  };
  const auto given = [&](std::string_view name) { return name.empty() || query.get(name); };
  return std::ranges::all_of(query.fields(), known) && std::ranges::all_of(split(shape.required, ' '), given);
}

bool is_served(const Shape& shape, std::string_view header) {
  if (header.starts_with("if-")) return lists(shape.conditions, header);
  if (header == "content-range") return false;
  if (!header.starts_with("x-amz-")) return true;
  header.remove_prefix(std::string_view("x-amz-").size());
  return lists(known_amz_headers, header) || header.starts_with("checksum-") || header.starts_with("meta-");
}

}  // namespace

Outcome<std::string> key_in_path(std::string_view path) {
  const std::size_t slash = path.find('/', 1);
  const std::string_view encoded = slash == std::string_view::npos ? "" : path.substr(slash + 1);
  if (encoded.contains("%2F") || encoded.contains("%2f")) {
    return invalid_argument("A key's slashes must not be encoded");
  }
  std::optional<std::string> key = percent_decode(encoded, Plus::literal);
  if (!key) return invalid_argument("The path has a % without two hex digits after it");
  return *std::move(key);
}

Outcome<Operation> identify(const http::Request& request, const http::Form& query, bool has_key) {
  // A signature does not cover the parameters' order, so that must not matter.
  std::set<std::string_view> names;
  for (const auto& [name, value] : query.fields()) {
    if (!names.insert(name).second) return invalid_argument("The parameter {} is repeated", name);
  }
  const auto* const shape = std::ranges::find_if(shapes, [&](const Shape& each) {
    return each.method == request.method && each.has_key == has_key && fits(each, query);
  });
  if (shape == shapes.end() || query.get("list-type").value_or("2") != "2") {
    return not_implemented("The built-in store does not have this call: {} on {}{}", request.method,
                           has_key ? "an object" : "the bucket",
                           names.empty() ? "" : fmt::format(" with {}", fmt::join(names, ", ")));
  }
  for (const http::Header& header : request.headers) {
    const std::string name = to_lower(header.name);
    if (!is_served(*shape, name)) return not_implemented("The built-in store does not take the header {} here", name);
  }
  return shape->operation;
}

}  // namespace carbon::api::s3
