#include "engine/duckdb/errors.h"

#include <boost/json/stream_parser.hpp>

#include "base/json.h"
#include "base/text.h"
#include "engine/session.h"

namespace carbon::engine::duck {
namespace {

/// The first JSON object in the text that starts so; or null.
json::Value object_in(std::string_view text, std::string_view start) {
  const std::size_t found = text.find(start);
  if (found == std::string_view::npos) return {};
  boost::json::stream_parser parser;
  boost::system::error_code error;
  parser.write_some(text.substr(found), error);
  return !error && parser.done() ? parser.release() : json::Value();
}

std::string text_at_pointer(const json::Value& object, std::string_view pointer) {
  const auto found = object.try_at_pointer(pointer);
  return found && found->is_string() ? std::string(found->get_string()) : "";
}

ErrorKind kind_of(std::string_view type, std::string_view message) {
  if (type == "Catalog" && message.contains("does not exist")) return ErrorKind::not_found;
  // It tries a missing table whose name ends like a file's as one in the spill folder.
  if (type == "IO" && message.starts_with("No files found")) return ErrorKind::not_found;
  if (type == "Parser" || type == "Binder" || type == "Catalog" || type == "Not implemented")
    return ErrorKind::bad_request;
  if (type == "Permission") return ErrorKind::forbidden;
  if (type == "Out of Memory") return ErrorKind::too_large;
  // After these DuckDB runs nothing more.
  return type == "INTERNAL" || type == "FATAL" ? ErrorKind::internal : ErrorKind::unprocessable;
}

/// Errors of the other types can quote users' data.
bool is_about_a_call(std::string_view type) {
  return type == "HTTP" || type == "IO" || type == "TransactionContext" || type == "Invalid Configuration";
}

/// The extension wraps the catalog's refusal in errors of its own, several deep.
std::optional<Error> refusal_in(const std::string& message) {
  if (const json::Value inner = object_in(message, R"({"exception_type")"); !inner.is_null()) {
    return refusal_in(text_at_pointer(inner, "/exception_message"));
  }
  if (constexpr std::string_view load = "GetTableInformation endpoint returned "; message.starts_with(load)) {
    const std::size_t quote = message.find('"');
    if (message.substr(0, quote).contains("_403"))
      return Error{ErrorKind::forbidden, message.substr(quote + 1, message.rfind('"') - quote - 1)};
  }
  // It quotes the answer, or lists its fields on lines of their own.
  const json::Value answer = object_in(message, R"({"error")");
  const auto field = [&](std::string_view name) {
    if (!answer.is_null()) return text_at_pointer(answer, concat("/error/", name));
    const std::string label = concat("\n ", name, ": ");
    const std::size_t start = message.find(label);
    return start == std::string::npos ? "" : std::string(split(message.substr(start + label.size()), '\n').front());
  };
  if (field("message").empty()) return std::nullopt;
  return Error{field("type") == "ForbiddenException" ? ErrorKind::forbidden : ErrorKind::unprocessable,
               field("message")};
}

std::optional<Error> storage_refusal_in(std::string_view type, std::string_view message) {
  if (!is_about_a_call(type) || !message.contains("403")) return std::nullopt;
  const std::string_view start =
      message.contains("HTTP GET") || message.contains("HTTP HEAD") ? sql::refused_read : sql::refused_write;
  return Error{ErrorKind::unprocessable, concat(start, split(message, '\n').front())};
}

}  // namespace

PlacedError read_error(const Error& error) {
  const json::Value report = object_in(error.message, R"({"exception_type")");
  if (report.is_null()) {
    // A commit's failure comes as plain text.
    const std::string_view type = split(error.message, ' ').front();
    const auto refusal = is_about_a_call(type) ? refusal_in(error.message) : std::nullopt;
    return {refusal.or_else([&] { return storage_refusal_in(type, error.message); }).value_or(error)};
  }
  const std::string type = text_at_pointer(report, "/exception_type");
  std::string message = without_catalog_name(text_at_pointer(report, "/exception_message"));
  if (auto refusal = is_about_a_call(type) ? refusal_in(message) : std::nullopt) return {*std::move(refusal)};
  if (std::optional<Error> refusal = storage_refusal_in(type, message)) return {*std::move(refusal)};
  const ErrorKind kind = kind_of(type, message);
  // Its advice is about settings, and its suggestions include its own views.
  if (kind == ErrorKind::too_large || kind == ErrorKind::not_found) message = split(message, '\n').front();
  if (kind == ErrorKind::too_large && !message.contains("reserved_disk_bytes"))
    message += "; the limit is the setting duckdb_memory_bytes";
  return {{kind, concat(type, " Error: ", message)},
          parse_integer(text_at_pointer(report, "/position")).transform([](auto at) {
            return static_cast<std::size_t>(at);
          })};
}

}  // namespace carbon::engine::duck
