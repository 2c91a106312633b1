#include "base/text.h"
#include "cli/cutover/mapping.h"
#include "cli/cutover/steps.h"

namespace carbon::cli {
namespace {

using Items = std::map<catalog::TableName, Item>;

/// The rows whose tables can be given to their tenant alone, or have been cut over.
std::vector<MappingRow> usable(const Client& client, std::span<const MappingRow> rows, const Items& items,
                               Tally& tally) {
  std::vector<MappingRow> good;
  for (const MappingRow& row : rows) {
    const auto found = items.find(row.source);
    if (found == items.end()) {
      json::Object question = row.request;
      question.erase("grants");
      if (failed_with(post_step(client, "/tables", question), ErrorKind::not_found)) {
        tally.problem(row.place, "The upstream has no table or view " + dotted(row.source));
      } else {
        good.push_back(row);
      }
    } else if (const Item& item = found->second; !item.problems.empty()) {
      tally.problem(row.place, join(item.problems, ". "));
    } else if (!item.overlaps.empty()) {
      tally.problem(row.place, "A key to it would open files of " + join(item.overlaps, ", "));
    } else {
      good.emplace_back(row).request["kind"] = item.kind;
    }
  }
  return good;
}

Result<json::Value> authorize(const Client& client, std::span<const MappingRow> rows, const Items& items) {
  std::vector<std::string> locations;
  for (const MappingRow& row : rows) {
    if (const auto found = items.find(row.source); found != items.end())
      locations.append_range(found->second.locations);
  }
  return post_step(client, "/locations", {{"locations", json::to_array(locations)}});
}

/// A table that is not the tenant's may lie in its paths all the same.
Result<void> withhold_others(const Client& client, std::span<const MappingRow> own, Items items) {
  constexpr std::size_t per_request = 2000;
  for (const MappingRow& row : own) items.erase(row.source);
  std::vector<std::string> places;
  for (const Item& item : std::views::values(items)) places.append_range(item.locations);
  for (const auto some : places | std::views::chunk(per_request))
    CARBON_TRY(post_step(client, "/withhold", {{"locations", json::to_array(std::span(some))}}));
  return {};
}

Result<void> link_rows(const Client& client, std::span<const MappingRow> rows, const Items& items, Tally& tally) {
  // Each request rewrites the tenant's record, so they go one by one only to find the row that is refused.
  const bool all_authorized = authorize(client, rows, items).has_value();
  std::size_t done = 0;
  for (const MappingRow& row : rows) {
    show_progress(fmt::format("Linking {} of {} for {}", ++done, rows.size(), row.tenant));
    Result<json::Value> answer = all_authorized ? json::Value() : authorize(client, std::span(&row, 1), items);
    if (answer) answer = post_step(client, "/tables", row.request);
    if (failed_with(answer, ErrorKind::gone)) continue;
    CARBON_ASSIGN(const bool is_linked, tally.note(row.place, answer));
    if (is_linked) tally.count("mapped");
  }
  return {};
}

Result<void> front_mapped(const Session& session, Tally& tally) {
  CARBON_ASSIGN(const std::vector<MappingRow> rows, read_mapping(session.arguments.get("--mapping")));
  const std::optional<std::string> only = session.arguments.find("--tenant");
  std::map<std::string, std::vector<MappingRow>> by_tenant;
  for (const MappingRow& row : rows) {
    if (row.tenant == only.value_or(row.tenant)) by_tenant[row.tenant].push_back(row);
  }
  if (by_tenant.empty()) return bad_request("No row of the mapping names the tenant {}", *only);
  for (const auto& [tenant, own] : by_tenant) {
    const Client client = session.client.in(tenant);
    const Result<json::Value> found = client.call("GET", client.in_tenant(""));
    if (!found) return bad_request("{}: {}", own.front().place, found.error().message);
  }

  std::map<std::string, Items> surveys;
  for (const auto& [tenant, own] : by_tenant) {
    const Client client = session.client.in(tenant);
    const json::Object mapped{{"mapped", true}};
    CARBON_ASSIGN(const json::Value upstream, connect_upstream(client, session.arguments, mapped));
    if (!upstream.at("mapped").as_bool()) CARBON_TRY(client.call("PATCH", client.in_tenant("/upstream"), mapped));
    const auto [items, is_new] =
        surveys.try_emplace(concat(text_at(upstream, "uri"), " ", text_at(upstream, "warehouse")));
    if (is_new) {
      CARBON_ASSIGN(const Inventory inventory, survey(ask_through(client)));
      for (const auto& [name, why] : inventory.unlisted) tally.problem(name, why);
      for (const Item& item : inventory.items) {
        items->second.emplace(item.source, item);
      }
    }
    CARBON_TRY(withhold_others(client, own, items->second));
    CARBON_TRY(link_rows(client, usable(client, own, items->second, tally), items->second, tally));
  }
  std::set<catalog::TableName> named;
  for (const MappingRow& row : rows) named.insert(row.source);
  for (const Items& items : std::views::values(surveys)) {
    for (const catalog::TableName& source : std::views::keys(items)) {
      if (!named.contains(source)) tally.count("unmapped");
    }
  }
  return {};
}

Result<void> front_all(const Session& session, Tally& tally) {
  CARBON_ASSIGN(const json::Value upstream, connect_upstream(session.client, session.arguments, {}));
  std::set<std::string> seen;
  if (!upstream.at("mapped").as_bool() && upstream.at("fronting").as_bool()) CARBON_TRY(link_all(session, tally, seen));
  CARBON_ASSIGN(const json::Array tables, chosen_tables(session));
  for (const json::Value& table : tables) tally.count(table.at("authority") == "upstream" ? "fronted" : "in_carbon");
  return {};
}

}  // namespace

Result<void> front(const Session& session) {
  const bool is_mapped = session.arguments.has("--mapping");
  Tally tally = is_mapped ? Tally{"mapped", "unmapped"} : Tally{"fronted", "in_carbon"};
  return tally.finish(session.output, is_mapped ? front_mapped(session, tally) : front_all(session, tally));
}

Result<void> forget(const Session& session) {
  if (session.arguments.has("TABLE") == session.arguments.has("--all"))
    return bad_request("Name tables, or give --all");
  CARBON_ASSIGN(const json::Array tables, chosen_tables(session));
  if (!session.arguments.has("--yes"))
    return bad_request("This deletes their grants and labels here, and leaves them at the upstream; add --yes");
  Tally tally{"forgotten"};
  const auto work = [&] -> Result<void> {
    for (const json::Value& table : tables) {
      if (session.arguments.has("--all") && table.at("authority") != "upstream") continue;
      CARBON_ASSIGN(const bool is_done, tally.note(dotted(table), table_step(session.client, table, "forget")));
      if (is_done) tally.count("forgotten");
    }
    return {};
  };
  return tally.finish(session.output, work());
}

}  // namespace carbon::cli
