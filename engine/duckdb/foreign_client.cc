#include "engine/duckdb/foreign_client.h"

#include <ranges>

#include "base/text.h"
#include "engine/session.h"
#include "iceberg/schema_json.h"
#include "tenancy/coordinates.h"

namespace carbon::engine::duck {
namespace {

using connections::Frame;

Result<json::Value> send_request(const outbound::Request& request) {
  CARBON_ASSIGN(const outbound::Response response, outbound::send(request));
  if (response.status == 200 && request.on_body) return nullptr;
  CARBON_ASSIGN(json::Value body, json::parse_stored(response.body));
  if (response.status == 200) return body;
  return Failure({kind_of_status(response.status), std::string(body.at_pointer("/error/message").as_string())});
}

}  // namespace

ForeignRows::ForeignRows(outbound::Request request) {
  request.timeout = {};
  request.is_abandoned = &is_abandoned_;
  request.on_body = std::bind_front(&Pipe::write, &pipe_);
  thread_ = std::jthread([this, asked = std::move(request)] {
    transfer_ = without_exceptions([&] { return send_request(asked); }).transform([](const json::Value&) {});
    pipe_.close();
  });
}

ForeignRows::~ForeignRows() {
  is_abandoned_ = true;
  pipe_.close();
}

Result<void> ForeignRows::need(std::size_t count) {
  while (bytes_.size() - at_ < count) {
    const std::optional<std::string> more = pipe_.read(std::chrono::seconds(1));
    if (!more) return transfer_ ? unavailable("The rows of a foreign table were cut off") : transfer_;
    bytes_ += *more;
  }
  return {};
}

Result<void> ForeignRows::read_fields(std::span<Cell> cells) {
  // Places first, since the buffer moves as it grows.
  std::vector<std::pair<std::size_t, std::uint32_t>> places(cells.size());
  for (auto& [start, length] : places) {
    CARBON_TRY(need(4));
    for (const char byte : std::string_view(bytes_).substr(at_, 4))
      length = (length << 8U) | static_cast<unsigned char>(byte);
    start = at_ += 4;
    if (length == UINT32_MAX) continue;
    CARBON_TRY(need(length));
    at_ += length;
  }
  for (auto&& [cell, place] : std::views::zip(cells, places)) {
    cell = place.second == UINT32_MAX ? Cell() : std::string_view(bytes_).substr(place.first, place.second);
  }
  return {};
}

Result<bool> ForeignRows::next(std::span<Cell> cells) {
  if (at_ > bytes_.size() / 2) bytes_.erase(0, std::exchange(at_, 0));
  while (!has_ended_) {
    CARBON_TRY(need(1));
    const auto frame = static_cast<Frame>(bytes_[at_++]);
    if (frame == Frame::row) return read_fields(cells).transform([] { return true; });
    has_ended_ = frame == Frame::end;
    if (frame != Frame::failure) continue;
    std::array<Cell, 2> fields;
    CARBON_TRY(read_fields(fields));
    return Failure({fields[0] == "unavailable" ? ErrorKind::unavailable : ErrorKind::unprocessable,
                    std::string(fields[1].value_or(""))});
  }
  return false;
}

outbound::Request ForeignClient::request(std::string_view route, const Name& coordinate, json::Object body) const {
  body["coordinate"] = json::to_array(coordinate);
  return {.method = "POST",
          .url = concat(setup_.engine_url, "/foreign", route),
          .headers = {"Authorization: Bearer " + setup_.token, "Content-Type: application/json"},
          .body = json::serialize(body),
          .timeout = std::chrono::minutes(5),
          .refuses = nullptr};
}

void ForeignClient::begin_statement() {
  const std::scoped_lock lock(mutex_);
  tables_.clear();
}

Result<std::shared_ptr<const ForeignTable>> ForeignClient::load(const Name& coordinate) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = tables_.find(coordinate); known != tables_.end()) return known->second;
  CARBON_ASSIGN(const json::Value table, send_request(request("/load", coordinate)));
  ForeignTable found;
  for (const json::Value& column : table.at("columns").as_array()) {
    const auto small = [&](std::string_view key) { return static_cast<std::uint8_t>(column.at(key).as_int64()); };
    found.schema.fields.push_back(
        {.id = column.at("field_id").to_number<std::int32_t>(), .name = std::string(column.at("name").as_string())});
    found.columns.push_back({std::string(column.at("name").as_string()), std::string(column.at("type").as_string()),
                             connections::type_names.parse(column.at("kind").as_string()).value(), small("precision"),
                             small("scale")});
  }
  if (const json::Value& id = table.at("id"); !id.is_null()) found.id = tenancy::parse_table_id(id.as_string());
  if (const json::Value* screening = table.as_object().if_contains("screening")) {
    found.screening = *screening;
    CARBON_ASSIGN(found.schema, iceberg::parse_schema(table.at("schema")));
  }
  return tables_[coordinate] = std::make_shared<const ForeignTable>(std::move(found));
}

std::shared_ptr<const ForeignTable> ForeignClient::only_table() {
  const std::scoped_lock lock(mutex_);
  if (tables_.size() != 1) throw std::logic_error("A sync's statement must read one foreign table");
  return tables_.begin()->second;
}

Result<std::vector<std::string>> ForeignClient::names_in(const Name& coordinate) const {
  CARBON_ASSIGN(const json::Value listing, send_request(request("/list", coordinate)));
  return json::strings_in(listing.at("names"));
}

std::unique_ptr<ForeignRows> ForeignClient::scan(const Name& coordinate, std::span<const ForeignColumn> wanted,
                                                 const json::Value& filter) const {
  json::Array names;
  json::Array types;
  for (const ForeignColumn& column : wanted) {
    names.emplace_back(column.name);
    types.emplace_back(column.type_text);
  }
  return std::make_unique<ForeignRows>(
      request("/scan", coordinate, {{"columns", names}, {"types", types}, {"filter", filter}}));
}

}  // namespace carbon::engine::duck
