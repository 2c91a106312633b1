#include "pipelines/method.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "iceberg/ancestry.h"
#include "tables/load.h"

namespace carbon::pipelines {
namespace {

/// Each costs a copy of the query's plan.
constexpr std::size_t max_terms = 64;
/// Below this, either method is quick.
constexpr std::int64_t few_rows = 100'000;

/// What has happened to one table's rows.
struct Changes {
  std::vector<sql::Refresh::Span> spans;
  bool only_appends = true;
  bool is_vast = false;  ///< more of its rows have been rewritten than it has
};

std::int64_t count_in(const iceberg::Snapshot& snapshot, std::string_view key) {
  return std::clamp<std::int64_t>(snapshot.summary.find(key).and_then(parse_integer).value_or(0), 0, 1LL << 40);
}

/// Nothing if the table no longer has the two snapshots.
std::optional<Changes> changes_between(const iceberg::TableMetadata& table, std::optional<std::int64_t> from,
                                       std::optional<std::int64_t> to) {
  const iceberg::Ancestry ancestry(table);
  if (ancestry.find(to) == nullptr || (from && ancestry.find(from) == nullptr)) return std::nullopt;
  std::vector<const iceberg::Snapshot*> line = ancestry.of(to.value());
  line.erase(std::ranges::find(line, from, &iceberg::Snapshot::id), line.end());
  if (line.empty()) return Changes();
  // After a rollback, or with a gap in the history, the two snapshots' files still tell the difference.
  if (line.back()->parent_id != from) return Changes{{{from, *to}}, false};
  Changes changes;
  std::int64_t rewritten = 0;
  for (const iceberg::Snapshot* each : std::views::reverse(line)) {
    const auto operation = each->summary.find("operation");
    if (operation == "replace") continue;
    if (operation != "append") {
      changes.only_appends = false;
      rewritten += count_in(*each, "added-records") + count_in(*each, "deleted-records");
    }
    if (changes.spans.empty() || changes.spans.back().to != each->parent_id) changes.spans.push_back({each->parent_id});
    changes.spans.back().to = each->id;
  }
  changes.is_vast = rewritten > std::max(few_rows, count_in(*line.front(), "total-records"));
  return changes;
}

Result<std::optional<Changes>> changes_of(const catalog::Context& context, const Read& before, const Read& now) {
  if (before.written_ms == now.written_ms) return Changes();
  CARBON_ASSIGN(const catalog::StatePtr state, context.catalog().states.latest(context.tenant().id));
  const catalog::TablePtr table = state->table(now.table.id);
  if (!table) return std::nullopt;
  CARBON_ASSIGN(const auto stored, context.catalog().metadata.get(context.tenant().id, *table, context.blocking()));
  CARBON_ASSIGN(const catalog::ParsedPtr metadata, catalog::parsed_table(context, stored));
  return changes_between(*metadata, before.snapshot, now.snapshot);
}

/// Empty if only its rows can have changed.
std::string why_unlike(const Read& before, const Read& now, const std::string& title) {
  if (before.kind == Read::Kind::mapping && before.form != now.form) return "The mapping table of a policy has changed";
  if (now.table.id.is_nil()) return concat("There is no longer ", title);
  if (before.table != now.table) return concat("Another table has taken the place of ", title);
  if (before.form != now.form)
    return concat(before.kind == Read::Kind::view ? "The definition of " : "The columns of ", title,
                  before.kind == Read::Kind::view ? " has changed" : " have changed");
  if (before.protection != now.protection || before.restriction != now.restriction)
    return concat("The policies on ", title, " have changed");
  return "";
}

Choice whole(std::string reason) { return {Method::full, std::move(reason)}; }

std::string_view how_applied(const sql::Shape& shape, bool only_appends) {
  if (!shape.has_groups)
    return only_appends ? "their rows are appended" : "only the rows that follow from them are replaced";
  return shape.merges ? "they are merged into their groups" : "only their groups are computed again";
}

class Chooser {
 public:
  Chooser(const catalog::Context& context, const MaterializedView& view, const sql::Engine& engine)
      : context_(context), view_(view), engine_(engine) {}

  /// Gives why the refresh has to be a full one, or nothing.
  Result<std::string> add(const Read& before, const Read& now, Method foreseen) {
    const std::string title = title_of(view_.definition, before.name);
    if (std::string why = why_unlike(before, now, title); !why.empty() || before.kind != Read::Kind::table) return why;
    if (before.written_ms != now.written_ms || foreseen != Method::none) changed_.insert(title);
    if (!whole_because().empty()) return "";
    CARBON_ASSIGN(std::optional<Changes> changes, changes_of(context_, before, now));
    if (!changes) return concat("The history of ", title, " no longer reaches back to the last refresh");
    changes->only_appends = changes->only_appends && foreseen <= Method::append;
    if (!changes->only_appends && !engine_.is_embedded)
      return concat("Rows of ", title, " were changed or deleted, and on Spark only appends are incremental");
    if (changes->is_vast && view_.settings.mode != Mode::incremental)
      return concat("Most rows of ", title, " were written again");
    only_appends_ = only_appends_ && changes->only_appends;
    terms_ +=
        changes->spans.size() * static_cast<std::size_t>(std::ranges::count(view_.position.shape.scans, now.table));
    sources_.emplace_back(now.table, now.name, now.snapshot, changes->spans.empty() ? now.snapshot : before.snapshot,
                          std::move(changes->spans));
    return "";
  }

  Choice finish() && {
    const sql::Shape& shape = view_.position.shape;
    if (changed_.empty() && shape.timed_because.empty()) return {Method::none, "No source has changed"};
    if (!whole_because().empty()) return whole(whole_because());
    if (terms_ > max_terms) return whole("Its sources' changes lie between too many compactions");
    return {only_appends_ && !shape.has_groups ? Method::append : Method::merge,
            fmt::format("{} {}, and {}", only_appends_ ? "There are only appends to" : "There are changes to",
                        fmt::join(changed_, ", "), how_applied(shape, only_appends_)),
            std::move(sources_)};
  }

 private:
  std::string whole_because() const {
    const Choice usual = usual_method(view_.position.shape, view_.settings.mode, view_.position.sets_aside, engine_);
    return usual.method == Method::full ? usual.reason : "";
  }

  const catalog::Context& context_;
  const MaterializedView& view_;
  const sql::Engine& engine_;
  std::set<std::string> changed_;
  bool only_appends_ = true;
  std::size_t terms_ = 0;
  std::vector<sql::Refresh::Source> sources_;
};

}  // namespace

Result<Choice> choose_method(const catalog::Context& context, const catalog::State& state, const MaterializedView& view,
                             std::span<const Read> now, const Foreseen& foreseen) {
  if (!view.status.whole_because.empty()) return whole(view.status.whole_because);
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_named(view.definition.engine));
  Chooser chooser(context, view, *engine);
  for (const auto& [before, read] : std::views::zip(view.position.reads, now)) {
    const auto known = foreseen.find(read.table.id);
    CARBON_ASSIGN(std::string why, chooser.add(before, read, known != foreseen.end() ? known->second : Method::none));
    if (!why.empty()) return whole(std::move(why));
  }
  if (view.has_other_standing(state)) return whole("Its principal's attributes, groups or roles have changed");
  return std::move(chooser).finish();
}

Choice asked_for_full() { return whole("A full refresh was asked for"); }

Choice usual_method(const sql::Shape& shape, Mode mode, bool sets_aside, const sql::Engine& engine) {
  if (sets_aside && !engine.is_embedded) return whole("It sets rows aside, which Spark cannot do in the same commit");
  if (!shape.whole_because.empty()) return whole(shape.whole_because);
  if (sets_aside && shape.has_groups &&
      std::ranges::contains(shape.columns, sql::Shape::Role::other, &sql::Shape::Column::role))
    return whole("It sets groups aside, and has a column that is no plain count, sum, min or max");
  if (mode == Mode::full) return whole("Its REFRESH_MODE is FULL");
  const std::string_view others =
      engine.is_embedded ? "Updates and deletes are merged" : "On Spark, updates and deletes need a full refresh";
  return {shape.has_groups ? Method::merge : Method::append,
          concat("After appends to its sources, ", how_applied(shape, true), ". ", others)};
}

bool is_named_in(const Definition& definition, const catalog::Path& source) {
  sql::Lexer lexer(definition.query, sql::engine_named(definition.engine).value()->dialect);
  for (sql::Token token = lexer.next(); token.kind != sql::Token::Kind::end; token = lexer.next()) {
    if (token.is_name() && equal_ignoring_case(token.value(), source.back())) return true;
  }
  return false;
}

std::string title_of(const Definition& definition, const catalog::Path& source) {
  return is_named_in(definition, source) ? catalog::path_text(source) : "a source behind a view";
}

}  // namespace carbon::pipelines
