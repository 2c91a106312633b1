#include <ranges>

#include "api/admin/routes.h"
#include "base/compression.h"
#include "base/text.h"
#include "lineage/graph.h"
#include "lineage/open_lineage.h"

namespace carbon::api::admin {
namespace {
namespace lineage_handlers {

constexpr std::size_t max_batch_events = 1000;

Answer graph(Call& call) {
  lineage::Walk walk;
  CARBON_ASSIGN(walk.table, table_in_path(call));
  CARBON_ASSIGN(walk.depth, call.query_number("depth", 3, 1, 100));
  CARBON_ASSIGN(const auto way, call.query("direction"));
  const auto direction = lineage::direction_names.parse(to_lower(way.value_or("upstream")));
  if (!direction) return bad_request("The parameter direction must be upstream or downstream, not \"{}\"", *way);
  walk.direction = *direction;
  CARBON_ASSIGN(const auto snapshot, call.query("snapshot_id"));
  walk.snapshot_id = snapshot.and_then(parse_integer);
  if (snapshot && !walk.snapshot_id) return bad_request("A snapshot's id is a whole number, not \"{}\"", *snapshot);
  return json_answer(lineage::walk_lineage(call.context, walk));
}

Result<json::Value> unpacked_body(const Call& call) {
  const Limits& limits = call.context.limits();
  if (!is_gzip(call.request.body)) return json::parse(call.request.body, limits.max_json_depth);
  const Result<std::string> text = gzip_decompress(call.request.body, limits.max_body_bytes);
  if (failed_with(text, ErrorKind::too_large)) {
    return too_large("The body is too large unpacked: the limit max_body_bytes is {}", limits.max_body_bytes);
  }
  CARBON_TRY(text);
  return json::parse(*text, limits.max_json_depth);
}

Answer report(Call& call) {
  CARBON_ASSIGN(const json::Value event, unpacked_body(call));
  CARBON_ASSIGN(const json::Array ignored, lineage::report_lineage(call.context, event));
  return http::json_response(json::Object{{"ignored", ignored}});
}

/// Each event is taken or refused by itself.
Answer report_batch(Call& call) {
  CARBON_ASSIGN(const json::Value body, unpacked_body(call));
  const json::Array* events = body.if_array();
  if (events == nullptr || events->size() > max_batch_events) {
    return bad_request("A batch is an array of at most {} events", max_batch_events);
  }
  json::Array failed;
  for (const auto& [index, event] : std::views::enumerate(*events)) {
    const Result<json::Array> taken = lineage::report_lineage(call.context, event);
    if (taken) continue;
    const bool may_pass = failed_with(taken, ErrorKind::unavailable) || failed_with(taken, ErrorKind::outcome_unknown);
    failed.push_back(
        json::Object{{"index", index}, {"reason", printable(taken.error().message)}, {"retriable", may_pass}});
  }
  const json::Object summary{
      {"received", events->size()}, {"successful", events->size() - failed.size()}, {"failed", failed.size()}};
  return http::json_response(json::Object{
      {"status", failed.empty() ? "success" : "partial_success"}, {"summary", summary}, {"failed_events", failed}});
}

}  // namespace lineage_handlers
}  // namespace

void add_lineage_routes(const RouteGroup& tenant, const RouteGroup& reports) {
  using namespace lineage_handlers;
  tenant.add({"GET", "/tables/{id}/lineage", "lineage.read", graph});
  reports.add({"POST", "/lineage", "lineage.report", report});
  reports.add({"POST", "/lineage/batch", "lineage.report", report_batch});
}

}  // namespace carbon::api::admin
