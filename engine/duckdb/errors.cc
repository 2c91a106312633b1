#include "engine/duckdb/errors.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/exception.hpp>

#include "base/json.h"
#include "base/text.h"
#include "engine/duckdb/raise.h"
#include "engine/session.h"

namespace carbon::engine::duck {
namespace {

ErrorKind kind_of(std::string_view type, std::string_view message) {
  if (type == "Catalog" && message.contains("does not exist") && !message.starts_with("Type with"))
    return ErrorKind::not_found;
  if (type == "Parser" || type == "Binder" || type == "Catalog" || type == "Not implemented")
    return ErrorKind::bad_request;
  if (type == "Permission") return ErrorKind::forbidden;
  if (type == "Out of Memory") return ErrorKind::too_large;
  // After these DuckDB runs nothing more.
  return type == "INTERNAL" || type == "FATAL" ? ErrorKind::internal : ErrorKind::unprocessable;
}

}  // namespace

void raise(const Error& error) {
  throw duckdb::Exception({{raised_kind_key, std::to_string(std::to_underlying(error.kind))},
                           {raised_cause_key, std::to_string(std::to_underlying(error.cause))}},
                          duckdb::ExceptionType::INVALID_INPUT, error.message);
}

PlacedError read_error(const Error& error) {
  const Result<json::Value> report = json::parse_stored(error.message);
  if (!report || !report->is_object()) return {error};
  const auto field = [&](std::string_view key) {
    const json::Value* found = report->get_object().if_contains(key);
    return found != nullptr && found->is_string() ? std::string(found->get_string()) : "";
  };
  const auto position =
      parse_integer(field("position")).transform([](auto at) { return static_cast<std::size_t>(at); });
  if (const auto raised = parse_integer(field(raised_kind_key))) {
    const auto cause = static_cast<Cause>(parse_integer(field(raised_cause_key)).value_or(0));
    return {{static_cast<ErrorKind>(*raised), field("exception_message"), cause}, true, position};
  }
  const std::string type = field("exception_type");
  std::string message = without_catalog_name(field("exception_message"));
  std::ranges::replace(message, '\t', ' ');  // before its candidates, and a control character to a message's reader
  const ErrorKind kind = kind_of(type, message);
  // Its advice is about settings, and its suggestions include its own views.
  if (kind == ErrorKind::too_large || kind == ErrorKind::not_found) message = split(message, '\n').front();
  if (kind == ErrorKind::too_large && !message.contains("reserved_disk_bytes"))
    message += "; the limit is the setting duckdb_memory_bytes";
  return {{kind, concat(type, " Error: ", message)}, false, position};
}

Failure placed(const Failure& failure, std::size_t position) {
  const Error& error = failure.error();
  return Failure(
      {error.kind, json::serialize(json::Object{{raised_kind_key, std::to_string(std::to_underlying(error.kind))},
                                                {"exception_message", printable_lines(error.message)},
                                                {"position", std::to_string(position)}})});
}

}  // namespace carbon::engine::duck
