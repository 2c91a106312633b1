#include "base/encoding.h"
#include "cli/client.h"

namespace carbon::cli {
namespace {
namespace census_commands {

struct Tally {
  json::Array findings;
  std::int64_t tables = 0;

  /// `tenant` is null for the platform.
  void take(const Client& client, const std::string& path, const json::Value& tenant) {
    for (std::string after;;) {
      const Result<json::Value> page = client.call("GET", fmt::format("{}/census?after={}", path, after));
      const json::Array failure{
          json::Object{{"type", "not_looked_at"}, {"object", nullptr}, {"message", page ? "" : page.error().message}}};
      for (const json::Value& finding : page ? page->at("findings").as_array() : failure) {
        findings.emplace_back(finding).as_object()["tenant"] = tenant;
      }
      if (page) tables += page->at("tables").as_int64();
      show_progress(fmt::format("{} tables, {} findings", tables, findings.size()));
      if (!page || page->at("next").is_null()) return;
      after = text_at(*page, "next");
    }
  }
};

Result<void> census(const Session& session) {
  const Client& client = session.client;
  // Whoever is not an operator would otherwise be shown no tenant, and so no finding.
  CARBON_TRY(client.call("GET", "/api/v1/settings"));
  Tally tally;
  json::Array tenants{json::Object{{"name", client.tenant()}}};
  if (!session.arguments.has("--tenant")) {
    tally.take(client, "/api/v1", nullptr);
    CARBON_ASSIGN(tenants, client.list("/api/v1/tenants", "tenants"));
  }
  for (const json::Value& tenant : tenants) {
    tally.take(client, "/api/v1/tenants/" + percent_encode(text_at(tenant, "name")), tenant.at("name"));
  }
  show_progress("");
  if (!session.output.as_json && !tally.findings.empty()) {
    CARBON_TRY(session.output.table(tally.findings, {"tenant", "type", "object", "message"}));
  }
  CARBON_TRY(session.output.done(
      json::Object{{"tenants", tenants.size()}, {"tables", tally.tables}, {"findings", tally.findings}},
      fmt::format("Tenants: {}. Tables and views: {}. Findings: {}.", tenants.size(), tally.tables,
                  tally.findings.size())));
  if (!tally.findings.empty()) return bad_request("The census has findings");
  return {};
}

}  // namespace census_commands
}  // namespace

Noun census_noun() {
  using namespace census_commands;
  return {"census",
          "Hold every tenant against its storage, ledger and roles; it only reads",
          {client_command("", "", {{"--tenant", "Only this tenant (default: all)"}}, census)}};
}

}  // namespace carbon::cli
