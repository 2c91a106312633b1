#include "base/text.h"
#include "cli/cutover/steps.h"

namespace carbon::cli {
namespace {

struct Direction {
  std::string_view from;  ///< the authority that the tables leave
  std::string_view step;
  std::string_view doing;
  std::string_view count;
  bool visits_all = false;  ///< also the tables that have left already, whose step may be unfinished
};

/// Lists again until no table is left, since clients may be creating some.
Result<void> hand_over(const Session& session, const Direction& way, const json::Object& body, Tally& tally) {
  std::set<std::string> tried;
  while (true) {
    CARBON_ASSIGN(const json::Array tables, chosen_tables(session));
    json::Array due;
    for (const json::Value& table : tables) {
      const bool is_due = way.visits_all || text_at(table, "authority") == way.from;
      if (is_due && tried.insert(text_at(table, "id")).second) due.push_back(table);
    }
    if (due.empty()) return {};
    std::size_t done = 0;
    for (const json::Value& table : due) {
      show_progress(fmt::format("{} {} of {}: {}", way.doing, ++done, due.size(), dotted(table)));
      CARBON_ASSIGN(const bool is_done, tally.note(dotted(table), table_step(session.client, table, way.step, body)));
      if (is_done && text_at(table, "authority") == way.from) tally.count(way.count);
    }
  }
}

/// Removes the upstream's entries for tables that have been dropped or renamed here.
Result<void> withdraw_others(const Client& client, const json::Object& choice, Tally& tally) {
  CARBON_ASSIGN(const json::Value withdrawn, post_step(client, "/withdraw", choice));
  for (const std::string& text : json::strings_in(withdrawn.at("problems")))
    tally.problem("Dropped or renamed here", text);
  return {};
}

Result<void> cut_over(const Session& session, const json::Object& choice, Tally& tally) {
  CARBON_TRY(hand_over(session, {"upstream", "take", "Cutting over", "cut_over", true}, choice, tally));
  return session.arguments.has("TABLE") ? Result<void>() : withdraw_others(session.client, choice, tally);
}

Result<json::Object> choice_in(const Arguments& arguments) {
  const auto keep = arguments.find("--keep").transform(to_lower);
  if (!keep) return json::Object();
  if (keep != "carbon" && keep != "upstream") return bad_request("--keep takes carbon or upstream, not {}", *keep);
  return json::Object{{"keep", *keep}};
}

Result<json::Value> rehearse(const Client& client) {
  show_progress("Rehearsing a rollback on a probe table");
  Result<json::Value> found = post_step(client, "/rehearse");
  if (found || failed_with(found, ErrorKind::unavailable)) return found;
  return json::Object{{"names", "The rehearsal could not be made. " + found.error().message},
                      {"locations", nullptr},
                      {"drops", nullptr}};
}

Result<void> take_all(const Session& session, Tally& tally) {
  const Client& client = session.client;
  CARBON_ASSIGN(const json::Object choice, choice_in(session.arguments));
  if (text_at(choice, "keep") == "upstream")
    return bad_request("For that, run `carbon cutover rollback --keep upstream`");
  CARBON_ASSIGN(const json::Value upstream, connect_upstream(client, session.arguments, {{"fronting", false}}));
  CARBON_ASSIGN(const json::Value found, rehearse(client));
  if (!found.at("drops").is_null() && choice.empty()) {
    return unprocessable(
        "{}. So Carbon drops nothing there, and no table was touched.\nTo cut over and leave the upstream's entries "
        "standing, stop its writers and add --keep carbon. Do not drop those entries yourself",
        text_at(found, "drops"));
  }
  if (!session.arguments.has("--without-rollback")) {
    for (const char* key : {"names", "locations"}) {
      if (found.at(key).is_null()) continue;
      return unprocessable(
          "A rollback would fail, so no table was touched. {}\nTo cut over all the same, add --without-rollback",
          text_at(found, key));
    }
  }
  const bool links = !upstream.at("mapped").as_bool();
  const bool takes_all = !session.arguments.has("TABLE");
  std::set<std::string> seen;
  if (links) CARBON_TRY(link_all(session, tally, seen));
  // Clients could no longer find a table that has not been linked.
  if (takes_all && upstream.at("fronting").as_bool() && tally.problems().empty()) {
    CARBON_TRY(set_fronting(client, false));
    if (links) CARBON_TRY(link_all(session, tally, seen));
  }
  CARBON_TRY(cut_over(session, choice, tally));

  CARBON_ASSIGN(const json::Array unanswered, client.list(client.in_tenant("/cutover/unanswered"), "commits"));
  for (const json::Value& commit : unanswered) {
    if (takes_all && commit.at("creates").as_bool())
      tally.problem(dotted(commit), "The upstream has not answered its creation; see `carbon cutover shadow`");
  }
  return {};
}

Result<void> return_all(const Session& session, Tally& tally) {
  const Client& client = session.client;
  CARBON_ASSIGN(const json::Object choice, choice_in(session.arguments));
  CARBON_TRY(chosen_tables(session));
  CARBON_ASSIGN(const json::Value found, rehearse(client));
  if (!found.at("names").is_null()) return unprocessable("No table was touched. {}", text_at(found, "names"));
  if (!session.arguments.has("TABLE")) {
    CARBON_TRY(withdraw_others(client, choice, tally));
    // The front would take what is left there for a new table.
    if (!tally.problems().empty()) return {};
    CARBON_TRY(set_fronting(client, true));
  }
  return hand_over(session, {"carbon", "return", "Rolling back", "rolled_back"}, choice, tally);
}

}  // namespace

Result<void> apply_cutover(const Session& session) {
  Tally tally{"cut_over"};
  return tally.finish(session.output, take_all(session, tally));
}

Result<void> roll_back(const Session& session) {
  Tally tally{"rolled_back"};
  return tally.finish(session.output, return_all(session, tally));
}

Result<void> detach(const Session& session) {
  if (!session.arguments.has("--yes")) return bad_request("After this there is no rollback; add --yes");
  const Client& client = session.client;
  const bool abandons = session.arguments.has("--abandon-entries");
  const std::string route = client.in_tenant(abandons ? "/upstream?entries=abandon" : "/upstream");
  // Tried first, since the upstream need not be running if nothing is left there.
  Result<json::Value> answer = client.call("DELETE", route);
  if (failed_with(answer, ErrorKind::bad_request) && !abandons) {
    CARBON_ASSIGN(const json::Array tables, chosen_tables(session));
    if (std::ranges::any_of(tables, [](const json::Value& table) { return table.at("authority") == "upstream"; }))
      return Failure(answer.error());
    Tally tally({});
    Result<void> removed = cut_over(session, {}, tally);
    if (!removed) removed.error().message += "\nIf the upstream is gone for good, add --abandon-entries";
    if (!removed || !tally.problems().empty()) return tally.finish(session.output, removed);
    show_progress("");
    answer = client.call("DELETE", route);
  }
  return session.output.done(answer, fmt::format("The tenant {} has no upstream any more", client.tenant()));
}

}  // namespace carbon::cli
