#include "api/admin/endpoint.h"

#include "base/text.h"

namespace carbon::api::admin {
namespace {

constexpr std::int64_t max_wait_seconds = 50;

/// A text that is not of the field's type is left as it is, for the codec to refuse.
json::Value typed_as(json::Codec::Shape shape, const std::string& text) {
  using enum json::Codec::Shape;
  if (shape == integer && text.empty()) return nullptr;
  if (const auto number = parse_integer(text); number && shape == integer) return *number;
  if (const auto flag = parse_boolean(text); flag && shape == boolean) return *flag;
  return json::write(text);
}

}  // namespace

struct Paging {  // NOLINT(misc-use-internal-linkage): the codec needs it to have linkage
  json::Cursor after;
  Limit size;
  static About about() {
    return {.flat = "size", .defaults = "after", .notes = {{"after", "The `next` of the page before"}}};
  }
};

Result<std::string> Arguments::placeholder() {
  return call.parameter(call.request.parameters.at(next_placeholder++).name);
}

Result<void> Arguments::read_query(const json::Codec& codec, void* out) const {
  CARBON_ASSIGN(const http::Form form, http::Form::parse(call.request.query));
  const std::vector<json::Record::Field>& fields = codec.record()->fields;
  json::Object given;
  for (const auto& [name, text] : form.fields()) {
    const auto field = std::ranges::find(fields, name, &json::Record::Field::name);
    if (field == fields.end()) continue;
    if (field->codec->shape == json::Codec::Shape::list) {
      given.emplace(name, json::Array()).first->value().as_array().emplace_back(text);
    } else {
      given.emplace(name, typed_as(field->codec->shape, text));
    }
  }
  return codec.read(given, out, {.within = "the query", .source = json::Place::Source::query});
}

Result<PageRequest> Argument<PageRequest>::of(Arguments& from) {
  CARBON_ASSIGN(const Paging paging, Argument<Parameters<Paging>>::of(from));
  return PageRequest{paging.after.key, paging.size.limit};
}

void Argument<PageRequest>::describe(Endpoint& endpoint) { Argument<Parameters<Paging>>::describe(endpoint); }

Result<ObjectId> Argument<ObjectId>::of(Arguments& from) {
  CARBON_ASSIGN(const tenancy::TableId table, from.placeholder().and_then(tenancy::TableId::from_text));
  return table.id;
}

Endpoint& Scope::declare(Operation operation, Route::Mode mode) const {
  operation.path.insert(0, path);
  return endpoints.emplace_back(std::move(operation), into, max_body_bytes, admits_agents, mode);
}

Result<Wait> Wait::from_text(std::string_view text) {
  const std::string lower = to_lower(text);
  const auto count = lower.ends_with('s') ? parse_integer(lower.substr(0, lower.size() - 1)) : std::nullopt;
  if (!count || *count < 0 || *count > max_wait_seconds)
    return bad_request("wait_timeout must be from 0s to {}s, not \"{}\"", max_wait_seconds, text);
  return *count;
}

std::string Levels::text() const { return join(path, "\x1F"); }

}  // namespace carbon::api::admin
