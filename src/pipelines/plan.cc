#include "pipelines/plan.h"

#include <regex>

#include "base/text.h"
#include "pipelines/options.h"
#include "pipelines/queries.h"
#include "pipelines/references.h"
#include "pipelines/round.h"
#include "pipelines/schedules.h"
#include "pipelines/views.h"
#include "sql/composer.h"
#include "sql/own_statements.h"
#include "sql/script.h"

namespace carbon::pipelines {
namespace {

constexpr std::size_t max_planned = 1000;

struct Place {
  std::string path;
  std::int64_t line = 1;
};

struct PlannedView {
  enum class Stage : std::uint8_t { waiting, begun, done, faulty };

  Place place;
  catalog::Path name;
  Declaration declared;
  std::string rest;  ///< of its statement, from its name on
  Stage stage = Stage::waiting;
  bool is_rebuilt = false;
  std::size_t depth = 1;
};

/// Without what is only white space or a comment.
std::vector<std::string_view> tokens_of(std::string_view text, const sql::Dialect& dialect) {
  std::vector<std::string_view> tokens;
  for (sql::Reader reader(text, dialect); !reader.is_at_end();) tokens.push_back(reader.next().typed);
  return tokens;
}

/// Empty if they mean the same.
std::string_view difference(const Definition& old, const Definition& now, const sql::Dialect& dialect) {
  if (old.engine != now.engine) return "The tenant has another engine";
  if (tokens_of(old.query, dialect) != tokens_of(now.query, dialect)) return "Its query has changed";
  if (old.columns != now.columns) return "Its columns have other names";
  if (old.constraints != now.constraints) return "Its checks have changed";
  if (tokens_of(old.layout, dialect) != tokens_of(now.layout, dialect))
    return "Its layout, comment or properties have changed";
  return old.space != now.space || old.time_zone != now.time_zone ? "Its namespace or time zone has changed" : "";
}

class Planner {
 public:
  Planner(const sql::Command& command, const catalog::View& view)
      : command_(command), view_(view), dialect_(command.engine.dialect) {}

  Result<Plan> run(const PlanRequest& request) && {
    std::size_t count = 0;
    for (const PlanRequest::File& file : request.files) {
      for (const sql::Script::Piece& piece : sql::split_script(without_bom(file.text), dialect_).all()) {
        if (++count > max_planned) return too_large("A plan takes at most {} statements", max_planned);
        const Place place{file.path, static_cast<std::int64_t>(piece.line)};
        CARBON_TRY(note(place, read(place, piece.text)));
      }
    }
    for (PlannedView& each : views_) CARBON_TRY(visit(each));
    plan_.steps.append_range(std::move(schedules_));
    std::ranges::stable_sort(plan_.mistakes, {},
                             [](const Plan::Mistake& each) { return std::tie(each.path, each.line); });
    return std::move(plan_);
  }

 private:
  /// It fails only for what is no mistake of the file's.
  Result<void> note(const Place& place, const Result<void>& outcome) {
    if (outcome || failed_with(outcome, ErrorKind::unavailable) || failed_with(outcome, ErrorKind::canceled))
      return outcome;
    // As Carbon and DuckDB word a place in the statement, and as Spark does.
    static const std::regex in_statement(
        R"( ?\(line (\d{1,9}), (column|pos) \d{1,9}\)|;? line (\d{1,9}) pos \d{1,9};?)");
    std::string message = sql::shown(outcome.error()).message;
    message.resize(std::min(message.size(), message.find("\n\n== SQL")));
    std::smatch found;
    std::int64_t line = 1;
    if (std::regex_search(message, found, in_statement)) {
      line = parse_integer(found[1].matched ? found[1].str() : found[3].str()).value();
      message = found.prefix().str() + found.suffix().str();
    }
    plan_.mistakes.emplace_back(place.path, place.line + line - 1, std::string(trim(message)));
    return {};
  }

  Result<void> check_once(std::string_view kind, const std::string& name, const Place& place) {
    const auto [first, is_new] = declared_.try_emplace(concat(kind, " ", to_lower(name)), place);
    if (is_new) return {};
    return bad_request("The {} {} is declared in {}:{} already", kind, name, first->second.path, first->second.line);
  }

  Result<void> read(const Place& place, const std::string& text) {
    sql::Reader reader(text, dialect_);
    const sql::Reader at_start = reader;
    const bool creates = reader.take_any({"create or replace", "create"});
    const auto take = [&](std::initializer_list<std::string_view> kinds) {
      const bool is_it = creates && reader.take_any(kinds);
      if (is_it) reader.take("if not exists");
      return is_it;
    };
    if (take({"schema", "namespace", "database"})) return read_schema(place, reader, text);
    if (take({"schedule"})) return read_schedule(place, reader, text);
    if (!take({"materialized view"}))
      return at_start.refuse("A pipeline's files take CREATE MATERIALIZED VIEW, CREATE SCHEDULE and CREATE SCHEMA");
    PlannedView planned{.place = place, .rest = text.substr(reader.peek().start)};
    sql::Reader at_name = reader;
    CARBON_ASSIGN(const catalog::TypedName whole, at_name.name("the view's name").and_then([&](const auto& name) {
      return name.in(command_.query.space);
    }));
    planned.name = match_table(view_, whole, catalog::Suggest::no).name;
    CARBON_TRY(check_once("view", catalog::path_text(planned.name), place));
    const Result<Declaration> declared = parse_view(reader, text, IfTaken::replace);
    if (declared) planned.declared = *declared;
    if (!declared) planned.stage = PlannedView::Stage::faulty;
    views_.push_back(std::move(planned));
    return declared.transform([](const auto&) {});
  }

  Result<void> read_schema(const Place& place, sql::Reader& reader, const std::string& text) {
    const std::string rest = text.substr(reader.peek().start);
    CARBON_ASSIGN(const catalog::TypedName typed, reader.name("a schema's name"));
    const catalog::Match match = match_namespace(view_, typed.levels());
    const std::string name = catalog::path_text(match.name);
    if (match.is_found || !new_spaces_.insert(to_lower(name)).second) return {};
    plan_.steps.push_back(
        {place.path, place.line, "schema", name, "create", "", std::nullopt, "CREATE SCHEMA IF NOT EXISTS " + rest});
    return {};
  }

  /// A principal that no file names stays as it is, unless the thing is made again.
  Result<bool> names_another(const std::optional<std::string>& named, const std::string& present) const {
    if (!named || present == *named || present == concat(view_.context().tenant().name, ".", *named)) return false;
    return Principal::of(view_, named).transform([](const Principal&) { return true; });
  }

  Result<void> read_schedule(const Place& place, sql::Reader& reader, const std::string& text) {
    const std::string rest = text.substr(reader.peek().start);
    CARBON_ASSIGN(NewSchedule schedule, parse_schedule(reader, text, dialect_));
    schedule.definition.space = command_.query.space;
    CARBON_TRY(check_once("schedule", schedule.name, place));
    const Result<ShownSchedule> old = show_schedule(view_, schedule.name);
    if (!failed_with(old, ErrorKind::not_found)) CARBON_TRY(old);
    CARBON_ASSIGN(const bool moves, names_another(schedule.run_as, old ? old->run_as : ""));
    Plan::Step step{place.path, place.line, "schedule", schedule.name, "keep"};
    if (!old || moves || old->definition != schedule.definition) {
      step.action = old ? "alter" : "create";
      step.statement = concat(old ? "CREATE OR REPLACE" : "CREATE", " SCHEDULE ", rest);
    }
    schedules_.push_back(std::move(step));
    return {};
  }

  Result<void> visit(PlannedView& planned) {
    using enum PlannedView::Stage;
    if (planned.stage != waiting) return {};
    CARBON_TRY(command_.still_wanted());
    planned.stage = begun;
    set_surroundings(command_, planned.name, planned.declared.definition);
    const Definition& definition = planned.declared.definition;
    std::string below;
    for (const Reference& reference : references_in(definition.query, definition.space, dialect_)) {
      const auto source = std::ranges::find_if(views_, [&](const PlannedView& each) {
        return reference.is(each.name) || reference.is(rejects_of(each.name));
      });
      if (source == views_.end()) continue;
      CARBON_TRY(visit(*source));
      if (source->is_rebuilt) below = catalog::path_text(source->name);
      planned.depth = std::max(planned.depth, source->depth + 1);
      if (source->stage == done) continue;
      // What reads a faulty view cannot be examined, and has no mistake of its own yet.
      const bool is_cycle = std::exchange(planned.stage, faulty) == source->stage || &*source == &planned;
      const std::string where =
          sql::place_in(planned.declared.indent + definition.query, planned.declared.indent.size() + reference.start);
      if (!is_cycle) return {};
      return note(planned.place,
                  bad_request("That is a cycle: {} would read itself, through {}{}", catalog::path_text(planned.name),
                              catalog::path_text(source->name), where));
    }
    const Result<void> outcome = planned.depth > max_chained_views
                                     ? too_large("A chain has at most {} materialized views", max_chained_views)
                                     : plan_view(planned, below);
    planned.stage = outcome ? done : faulty;
    return note(planned.place, outcome);
  }

  /// Spark's EXPLAIN would not say.
  Result<void> check_layout(const PlannedView& planned, const sql::Shape& shape) const {
    const Definition& definition = planned.declared.definition;
    if (definition.layout.empty() || !command_.engine.is_embedded) return {};
    const std::string table = sql::Composer(dialect_).table(view_.context().tenant(), ObjectId::random());
    const Result<json::Array> explained = command_.run(
        {.text = concat("EXPLAIN CREATE TABLE ", table, " ", definition.layout, " AS ", nulls_like(shape, dialect_))});
    if (explained) return {};
    const std::string& words = explained.error().message;
    return Failure({explained.error().kind, words.substr(0, words.rfind(" (line "))});
  }

  Result<void> plan_view(PlannedView& planned, const std::string& rebuilt_below) {
    Declaration declared = planned.declared;
    ViewPtr old;
    if (!new_spaces_.contains(to_lower(catalog::path_text(table_name(planned.name).space)))) {
      CARBON_ASSIGN(const Home home, find_home(command_, view_, declared));
      old = home.view;
    }
    const Clauses& clauses = declared.clauses;
    CARBON_ASSIGN(const bool moves, names_another(clauses.principal, old ? old->settings.principal.name : ""));
    const std::string_view change = old ? difference(old->definition, declared.definition, dialect_) : "";
    planned.is_rebuilt = !old || !change.empty() || !rebuilt_below.empty();
    const Mode mode = clauses.mode.value_or(Mode::automatic);
    Plan::Step step{
        planned.place.path, planned.place.line, "materialized_view", catalog::path_text(planned.name), "keep", change};

    declared.definition.query =
        with_stand_ins(declared.definition.query, declared.definition.space, stand_ins_, dialect_);
    CARBON_ASSIGN(Examined examined, examine(command_, declared, {}));
    if (planned.is_rebuilt) CARBON_TRY(check_layout(planned, examined.shape));
    const bool sets_aside = !examined.queries.rejects.empty();
    const Choice usual = usual_method(examined.shape, mode, sets_aside, command_.engine);
    step.method = usual.method;
    if (planned.is_rebuilt) {
      stand_ins_[planned.name] = examined.shape;
      examined.shape.columns.emplace_back(std::string(reasons_column), "STRING");
      if (sets_aside) stand_ins_[rejects_of(planned.name)] = examined.shape;
    }

    const std::string name = sql::Composer(dialect_).dotted(planned.name);
    const std::int64_t lag = clauses.lag_seconds.value_or(0);
    if (!old || !change.empty()) {
      step.action = old ? "rebuild" : "create";
      step.statement = concat(old ? "CREATE OR REPLACE" : "CREATE", " MATERIALIZED VIEW ", planned.rest);
      if (!old && usual.method == Method::full) step.reason = usual.reason;
      if (old && !clauses.principal && old->settings.principal.name != view_.context().caller().name)
        step.reason += concat(". It will run as you, and no longer as ", old->settings.principal.name);
      plan_.steps.push_back(std::move(step));
      return {};
    }
    const bool is_altered = moves || mode != old->settings.mode || lag != old->settings.lag_seconds.value_or(0);
    if (is_altered) {
      Plan::Step& altering = plan_.steps.emplace_back(step);
      altering.action = "alter";
      altering.reason = moves ? "Its principal has changed" : "Its target lag or refresh mode has changed";
      altering.statement = concat(
          "ALTER MATERIALIZED VIEW ", name, " SET TARGET_LAG = ", lag > 0 ? dialect_.text(duration_text(lag)) : "NONE",
          " REFRESH_MODE = ", mode_names[mode], moves ? " RUN AS " + dialect_.text(clauses.principal.value()) : "");
    }
    if (planned.is_rebuilt) {
      step.action = "rebuild";
      step.reason = "It reads " + rebuilt_below;
      step.statement = refresh_text(planned.name, dialect_) + " FULL";
    }
    if (planned.is_rebuilt || !is_altered) plan_.steps.push_back(std::move(step));
    return {};
  }

  const sql::Command& command_;
  const catalog::View& view_;
  const sql::Dialect& dialect_;
  Plan plan_;
  std::vector<PlannedView> views_;
  std::vector<Plan::Step> schedules_;
  std::map<std::string, Place> declared_;
  std::set<std::string> new_spaces_;  ///< in small letters
  std::map<catalog::Path, sql::Shape> stand_ins_;
};

}  // namespace

Result<Plan> plan_pipeline(const catalog::Context& context, sql::StatementRunner& statements, PlanRequest request) {
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(context.tenant()));
  sql::Query query{.text = fmt::format("-- The plan of a pipeline of {} files", request.files.size()),
                   .space = request.space,
                   .time_zone = request.time_zone};
  CARBON_TRY(query.validate());
  const auto plan = std::make_shared<Plan>();
  const auto work = [plan,
                     files = std::move(request)](const sql::Command& command) -> Result<std::optional<sql::Query>> {
    CARBON_ASSIGN(const catalog::View view, command.context.view());
    CARBON_ASSIGN(*plan, Planner(command, view).run(files));
    return no_answer();
  };
  CARBON_ASSIGN(const sql::Statement sent, statements.submit(context, std::move(query), *engine, work));
  CARBON_ASSIGN(const sql::Statement ended, await_end(statements, context, sent, [] { return Result<void>(); }));
  if (ended.fault) return Failure(*ended.fault);
  return *plan;
}

}  // namespace carbon::pipelines
