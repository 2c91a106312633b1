// This is on the path of queries.
#undef CARBON_MAY_USE_MIRROR

#include "api/engine/routes.h"

#include "access/derivation.h"
#include "api/iceberg/answers.h"
#include "api/route_group.h"
#include "base/codec.h"
#include "connections/scans.h"
#include "connections/schema.h"
#include "connections/tables.h"
#include "iceberg/schema_json.h"
#include "loading/tickets.h"
#include "warehouse/system_scan.h"

namespace carbon::api::engine {
namespace {

using Strings = std::vector<std::string>;

class Frames final : public http::Source {
 public:
  explicit Frames(warehouse::Frames next, std::shared_ptr<connections::Scan> scan = nullptr)
      : next_(std::move(next)), scan_(std::move(scan)) {}
  ~Frames() override {
    if (scan_) scan_->abandon();
  }

  std::uint64_t size() const override { return unknown_size; }

  Result<std::size_t> read(std::span<char> buffer) override {
    if (sent_ == bytes_.size()) {
      bytes_ = next_().value_or("");
      sent_ = 0;
    }
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size(), sent_);
    sent_ += count;
    return count;
  }

 private:
  warehouse::Frames next_;
  std::shared_ptr<connections::Scan> scan_;
  std::string bytes_;
  std::size_t sent_ = 0;
};

Result<catalog::Path> coordinate_in(Call& call, std::size_t least, std::size_t most) {
  CARBON_TRY(check_is_engine(call));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(catalog::Path coordinate, fields.required<Strings>("coordinate"));
  if (coordinate.empty() ||
      (!warehouse::is_system(coordinate) && (coordinate.size() < least || coordinate.size() > most)))
    return bad_request("A foreign table is named as CONNECTION.SCHEMA.TABLE");
  return coordinate;
}

Answer load(Call& call) {
  CARBON_ASSIGN(const catalog::Path coordinate, coordinate_in(call, 3, 3));
  const auto without_id = [](connections::Shape shape) { return connections::LoadedForeign{std::move(shape)}; };
  CARBON_ASSIGN(const connections::LoadedForeign table,
                warehouse::is_system(coordinate)
                    ? warehouse::load_system_table(call.context, coordinate).transform(without_id)
                    : connections::load_table(call.context, coordinate,
                                              call.service.scans.substitute_of(call.context.caller().operation).get()));
  json::Array columns;
  for (const connections::Column& column : table.shape.columns) {
    columns.emplace_back(json::Object{{"name", column.name},
                                      {"field_id", connections::field_id_of(column.name)},
                                      {"type", column.type_text()},
                                      {"kind", connections::type_names[column.type]},
                                      {"precision", column.precision},
                                      {"scale", column.scale}});
  }
  json::Object answer{{"columns", columns}, {"id", json::nullable(table.id.transform(tenancy::table_id_text))}};
  if (table.screening) {
    CARBON_ASSIGN(answer["screening"],
                  iceberg_rest::screening_json(call, *table.screening).and_then(json::parse_stored));
    CARBON_ASSIGN(answer["schema"], json::parse_stored(iceberg::to_json(connections::schema_of(table.shape))));
  }
  return http::json_response(answer);
}

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::Path coordinate, coordinate_in(call, 1, 2));
  CARBON_ASSIGN(const Strings names, warehouse::is_system(coordinate)
                                         ? warehouse::system_table_names()
                                         : connections::list_names(call.context, coordinate));
  return http::json_response(json::Object{{"names", json::to_array(names)}});
}

Answer scan(Call& call) {
  connections::ScanRequest request;
  CARBON_ASSIGN(request.coordinate, coordinate_in(call, 3, 3));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(request.columns, fields.required<Strings>("columns"));
  CARBON_ASSIGN(request.types, fields.required<Strings>("types"));
  if (const json::Value* filter = fields.find("filter")) request.filter = *filter;
  http::Response response{.headers = "Content-Type: application/octet-stream\r\n"};
  if (warehouse::is_system(request.coordinate)) {
    CARBON_ASSIGN(warehouse::Frames frames, warehouse::scan_system_table(call.context, request));
    response.source = std::make_unique<Frames>(std::move(frames));
  } else {
    CARBON_ASSIGN(const auto started, call.service.scans.start(call.context, std::move(request)));
    response.source = std::make_unique<Frames>([started] { return started->read(); }, started);
  }
  return response;
}

Answer file_piece(Call& call) {
  CARBON_TRY(check_is_engine(call));
  CARBON_ASSIGN(const json::Value* body, call.body());
  CARBON_ASSIGN(const auto request, json::read<loading::PieceRequest>(*body));
  CARBON_ASSIGN(std::string piece, loading::read_piece(call.context, request));
  return http::Response{.headers = "Content-Type: application/octet-stream\r\n", .body = std::move(piece)};
}

template <class Item>
Result<std::vector<Item>> reported(Call& call) {
  CARBON_TRY(check_is_engine(call));
  CARBON_ASSIGN(const json::Value* body, call.body());
  return json::read<std::vector<Item>>(*body);
}

/// The engine says this before it runs the plan, so a statement that fails is audited too.
Answer note_reads(Call& call) {
  CARBON_ASSIGN(const auto tables, reported<access::ColumnsRead>(call));
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  catalog::Context::Reads reads;
  for (const auto& [table, columns] : tables)
    reads.emplace_back("table.scan", view.state().target(table.id), view.policies_restricting(table.id), columns);
  call.context.set_reads(std::move(reads));
  return http::json_response(json::Object());
}

Answer note_derivations(Call& call) {
  CARBON_ASSIGN(const auto derivations, reported<access::Derivation>(call));
  CARBON_TRY(call.context.catalog().engine_operations.note_derivations(call.context.caller(), derivations));
  return http::json_response(json::Object());
}

}  // namespace

void add_routes(http::Router& router, const Service& service) {
  const RouteGroup group{router,   service, "/api/engine/{tenant}", RouteGroup::Into::tenant_in_path, "sql",
                         16 * mib, true};
  group.add({"POST", "/foreign/load", "foreign-table.load", load}, Route::Mode::foreign_query);
  group.add({"POST", "/foreign/list", "foreign-table.list", list}, Route::Mode::foreign_query);
  group.add({"POST", "/foreign/scan", "foreign-table.scan", scan}, Route::Mode::foreign_query);
  group.add({"POST", "/files", "file.read", file_piece}, Route::Mode::foreign);
  group.add({"POST", "/reads", "table.scan", note_reads}, Route::Mode::query);
  group.add({"POST", "/derivations", "table.derive", note_derivations});
}

}  // namespace carbon::api::engine
