#include "pipelines/views.h"

#include "auth/restrictions.h"
#include "base/codec.h"
#include "base/text.h"
#include "pipelines/freshness.h"
#include "pipelines/queries.h"
#include "pipelines/round.h"

namespace carbon::pipelines {
namespace {

using access::Privilege;

class Foresight {
 public:
  Foresight(const catalog::Context& context, const catalog::State& state) : context_(context), state_(state) {}

  Result<Choice> of(const MaterializedView& view) {
    for (const Read& read : view.position.reads) {
      for (const ViewPtr& below : views_read(state_, std::span(&read, 1))) {
        const bool is_due = below->status.stale_ms || (below->status.is_timed && !below->settings.lag_seconds);
        if (!is_due || !methods_.try_emplace(read.table.id, Method::none).second) continue;
        CARBON_ASSIGN(const Choice choice, of(*below));
        methods_[read.table.id] = choice.method;
      }
    }
    CARBON_ASSIGN(const catalog::Context own,
                  view.settings.principal.context(context_.catalog(), context_.tenant().id, refresh_channel));
    CARBON_ASSIGN(const catalog::View as_principal, own.view());
    std::vector<Read> now;
    for (const Read& read : view.position.reads) {
      Read& each = now.emplace_back(read.in(state_));
      if (each.kind != Read::Kind::mapping && !each.table.id.is_nil())
        each.restriction = catalog::restriction_key(as_principal, each.table.id);
    }
    return choose_method(context_, state_, view, now, methods_);
  }

 private:
  const catalog::Context& context_;
  const catalog::State& state_;
  Foreseen methods_;
};

}  // namespace

Result<ViewPtr> find_view(const catalog::View& view, ObjectId table, std::optional<Privilege> needed) {
  CARBON_ASSIGN(const catalog::TablePtr found, view.find_table(std::nullopt, table, std::nullopt));
  ViewPtr materialized = view_of(view.state(), table);
  if (!materialized)
    return bad_request("{} is a {}, and not a materialized view", view.name_of(*found).text(),
                       catalog::kind_names[found->kind]);
  // One whom a policy restricts changes no row by asking for a refresh.
  if (needed == Privilege::table_write_data) CARBON_TRY(view.find_under_policies(view.name_of(*found), *needed));
  if (needed && needed != Privilege::table_write_data) CARBON_TRY(view.require(found->target(), *needed));
  return materialized;
}

void set_surroundings(const sql::Command& command, const catalog::Path& name, Definition& definition) {
  definition.space = command.query.space.empty() ? table_name(name).space : command.query.space;
  definition.time_zone = command.query.time_zone;
  definition.engine = command.engine.name;
}

Result<Home> find_home(const sql::Command& command, const catalog::View& view, Declaration& declared) {
  CARBON_ASSIGN(const catalog::TypedName whole, declared.name.in(command.query.space));
  const catalog::Match match = match_table(view, whole, catalog::Suggest::no);
  Home home{match.name};
  set_surroundings(command, home.name, declared.definition);
  if (!match.is_found) {
    const catalog::Match space = match_namespace(view, whole.parent());
    if (!space.is_found)
      return not_found("The schema {} does not exist{}", catalog::path_text(space.name),
                       space.hint.empty() ? "; create it first" : space.hint);
    for (const Privilege needed : {Privilege::table_create, Privilege::table_write_data})
      CARBON_TRY(view.find_namespace(space.name, needed));
    return home;
  }
  const catalog::TablePtr table = view.resolve(table_name(match.name));
  CARBON_ASSIGN(home.view, find_view(view, table->id, std::nullopt).transform_error([](const Error& error) {
    return Error{error.kind, error.message + "; drop it first, or take another name"};
  }));
  if (declared.if_taken == IfTaken::fail)
    return already_exists("The materialized view {} exists already; write CREATE OR REPLACE",
                          catalog::path_text(home.name));
  for (const Privilege needed : {Privilege::table_write_data, Privilege::table_write_properties}) {
    if (declared.if_taken == IfTaken::replace) CARBON_TRY(view.require(table->target(), needed));
  }
  return home;
}

Result<Run> define_view(const sql::Command& command, Declaration declared) {
  CARBON_ASSIGN(const catalog::View view, command.context.view());
  CARBON_ASSIGN(const Home home, find_home(command, view, declared));
  if (home.view && declared.if_taken == IfTaken::pass)
    return Run{.method = Method::none, .reason = "It exists already"};
  const Clauses& clauses = declared.clauses;
  Settings settings{clauses.lag_seconds > 0 ? clauses.lag_seconds : std::nullopt,
                    clauses.mode.value_or(Mode::automatic)};
  CARBON_ASSIGN(settings.principal, Principal::of(view, clauses.principal));
  return Round(command).define(home.name, home.view ? home.view->table : ObjectId(), declared, settings);
}

Result<Run> request_refresh(const sql::Command& command, ObjectId table, bool is_full) {
  CARBON_ASSIGN(const catalog::View view, command.context.view());
  CARBON_TRY(find_view(view, table, Privilege::table_write_data));
  return Round(command).refresh(table, is_full);
}

Result<Choice> explain_definition(const sql::Command& command, Declaration declared) {
  CARBON_ASSIGN(const catalog::TypedName whole, declared.name.in(command.query.space));
  set_surroundings(command, whole.path(), declared.definition);
  CARBON_ASSIGN(const Examined examined, examine(command, declared, {}));
  return usual_method(examined.shape, declared.clauses.mode.value_or(Mode::automatic),
                      !examined.queries.rejects.empty(), command.engine);
}

Result<Choice> explain_refresh(const catalog::Context& context, ObjectId table, bool is_full) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const ViewPtr found, find_view(view, table, Privilege::table_read_properties));
  return is_full ? asked_for_full() : Foresight(context, view.state()).of(*found);
}

Result<void> alter_view(const catalog::Context& context, ObjectId table, const Clauses& clauses,
                        std::optional<bool> is_paused) {
  std::optional<Principal> principal;
  if (clauses.principal) {
    CARBON_ASSIGN(const catalog::View view, context.view());
    CARBON_TRY(find_view(view, table, Privilege::table_write_properties));
    CARBON_ASSIGN(principal, Principal::of(view, clauses.principal));
  }
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const ViewPtr known, find_view(change, table, Privilege::table_write_properties));
    MaterializedView view = *known;
    Settings& settings = view.settings;
    if (clauses.lag_seconds) settings.lag_seconds = clauses.lag_seconds > 0 ? clauses.lag_seconds : std::nullopt;
    settings.mode = clauses.mode.value_or(settings.mode);
    settings.is_paused = is_paused.value_or(settings.is_paused);
    settings.principal = principal.value_or(settings.principal);
    CARBON_ASSIGN(const sql::Engine* engine, sql::engine_named(view.definition.engine));
    if (clauses.mode) CARBON_TRY(check_mode(settings.mode, view.position.shape, view.position.sets_aside, *engine));
    constexpr std::array pausing{"resumed", "paused"};
    record_event(change.draft(), context.caller(), table, is_paused ? pausing.at(*is_paused ? 1 : 0) : "altered",
                 {{"target_lag_seconds", json::nullable(settings.lag_seconds)},
                  {"refresh_mode", mode_names[settings.mode]},
                  {"run_as", settings.principal.name}});
    view.status.is_late = false;
    if (principal) {
      demand_full(change.draft(), std::move(view), "Its principal has changed");
    } else {
      store_and_review(change.draft(), std::move(view), change.draft().now_ms());
    }
    return {};
  });
}

}  // namespace carbon::pipelines
