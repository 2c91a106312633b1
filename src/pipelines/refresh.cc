#include "pipelines/refresh.h"

#include "auth/restrictions.h"
#include "base/text.h"
#include "pipelines/authors.h"
#include "pipelines/writing.h"

namespace carbon::pipelines {
namespace {

class Refreshing {
 public:
  Refreshing(Round& round, const sql::Command& command, Attempt& attempt)
      : round_(round),
        command_(command),
        context_(command.context),
        attempt_(attempt),
        view_(attempt.view),
        run_(attempt.run),
        definition_(attempt.definition()) {}

  Result<void> define() {
    CARBON_ASSIGN(const catalog::StatePtr state, context_.catalog().states.latest(context_.tenant().id));
    const ViewPtr old = view_of(*state, view_.table);
    std::vector<quality::Gate> gates;
    if (old) {
      CARBON_ASSIGN(
          gates, gates_of(context_, *state->table(view_.table), command_.engine.dialect, old->definition.constraints));
    }
    CARBON_ASSIGN(Examined examined, examine(command_, *attempt_.declared, gates));
    CARBON_ASSIGN(const std::vector<Read> reads, loaded_reads(command_));
    CARBON_TRY(round_.begin(view_.table, reads));
    if (const ViewPtr now = view_of(round_.moment(), view_.table); now && old && now->version != old->version) {
      // A refresh has come between, or a check.
      CARBON_ASSIGN(gates, gates_of(context_, *round_.moment().table(view_.table), command_.engine.dialect,
                                    now->definition.constraints));
      CARBON_ASSIGN(examined, examine(command_, *attempt_.declared, std::move(gates)));
    }
    if (const ViewPtr now = view_of(round_.moment(), view_.table)) {
      view_.version = now->version;
      view_.position = now->position;
    }
    ++view_.position.definition_number;
    CARBON_TRY(pin(reads));
    return write_whole(examined.queries, examined.shape, old ? "It has been defined again" : "It is new");
  }

  Result<void> refresh() {
    if (definition_.engine != command_.engine.name)
      return unprocessable("Its query was written for {}, and the tenant's engine is now {}; define it again",
                           definition_.engine, command_.engine.name);
    const bool is_redefined = reads_changed_view(round_.moment(), view_);
    if (is_redefined)
      attempt_.reads = {std::from_range, std::views::transform(view_.position.reads, [&](const Read& read) {
                          return read.in(round_.moment());
                        })};
    CARBON_TRY(note_restrictions());
    CARBON_ASSIGN(Choice choice, attempt_.is_full ? asked_for_full()
                                                  : choose_method(context_, round_.moment(), view_, attempt_.reads));
    if (choice.method == Method::none) {
      run_.outcome = Outcome::succeeded;
      run_.method = choice.method;
      run_.reason = choice.reason;
      return {};
    }
    CARBON_ASSIGN(auto gates, gates_of(context_, *round_.moment().table(view_.table), command_.engine.dialect));
    const Queries queries = Queries::of(definition_, std::move(gates), command_.engine.dialect);
    const bool is_incremental = choice.method != Method::full;
    if (is_incremental) {
      const Result<void> done = write(queries, view_.position.shape, choice, Making::overwrite, Making::overwrite);
      const bool may_do_whole =
          failed_with(done, ErrorKind::unprocessable) || failed_with(done, ErrorKind::bad_request);
      if (!may_do_whole || run_.outcome == Outcome::blocked) return done;
      choice.reason = "The changes alone did not give its new rows";
    }
    CARBON_ASSIGN(const sql::Shape shape, inspect(command_, definition_, queries.rows));
    CARBON_TRY(check_mode(view_.settings.mode, shape, !queries.rejects.empty(), command_.engine));
    CARBON_ASSIGN(std::vector<Read> reads, loaded_reads(command_));
    if (is_incremental)
      std::erase_if(reads, [&](const Read& read) {
        return read.name == attempt_.name || read.name == rejects_of(attempt_.name);
      });
    CARBON_TRY(pin(reads));
    CARBON_TRY(check_authors(shape));
    return write_whole(queries, shape, std::move(choice.reason));
  }

 private:
  Result<void> pin(std::span<const Read> reads) {
    CARBON_TRY(round_.pin(command_, attempt_, reads));
    if (!std::ranges::equal(reads, attempt_.reads, {}, &Read::table, &Read::table))
      return unprocessable("One of its sources was replaced during the refresh; try again");
    return note_restrictions();
  }

  Result<void> note_restrictions() {
    CARBON_ASSIGN(const catalog::View view, context_.view());
    for (Read& read : attempt_.reads)
      read.restriction = read.kind == Read::Kind::mapping || read.table.id.is_nil()
                             ? ""
                             : catalog::restriction_key(view, read.table.id);
    return {};
  }

  Result<void> check_authors(const sql::Shape& shape) {
    if (attempt_.is_vouched_for) return {};
    CARBON_ASSIGN(const std::optional<std::string> author, find_unfit_author(context_, view_, attempt_.reads, shape));
    if (!author) return {};
    run_.outcome = Outcome::waiting;
    run_.reason = fmt::format(
        "What it reads was changed by {}, who may not read all of that. A REFRESH of it by {} or an admin accepts that",
        *author, view_.settings.principal.name);
    return forbidden("{}", run_.reason);
  }

  Result<void> write_whole(const Queries& queries, const sql::Shape& shape, std::string reason) {
    const auto type_of = [](const sql::Shape::Column& column) { return std::tie(column.name, column.type); };
    const bool stays = attempt_.declared == nullptr &&
                       std::ranges::equal(shape.columns, view_.position.shape.columns, {}, type_of, type_of);
    Making making = stays ? Making::overwrite : Making::replace;
    if (view_.table.is_nil()) making = Making::create;
    const catalog::Path name = rejects_of(attempt_.name);
    const catalog::TablePtr rejects = table_at(round_.moment(), name);
    if (!queries.rejects.empty() && rejects && (!rejects->is_materialized || stored_view(round_.moment(), rejects->id)))
      return already_exists("The rows that it sets aside need the name {}, which is taken", catalog::path_text(name));
    return write(queries, shape, {Method::full, std::move(reason)}, making, rejects ? Making::replace : Making::create);
  }

  Result<void> check_reads() const {
    CARBON_ASSIGN(const catalog::View view, context_.view());
    if (view.tenant()->is_fronting())
      return bad_request("A tenant that fronts another catalog has no materialized views; cut it over first");
    for (const Read& read : attempt_.reads) {
      // An incremental refresh may scan only some of them.
      if (read.kind == Read::Kind::table) CARBON_TRY(view.find_readable(table_name(read.name)));
      if (!read.restriction.empty() && !command_.engine.is_embedded)
        return forbidden(
            "A policy restricts {} on {}, and Spark's copy for such a reader has no history; name a principal that is "
            "exempt",
            context_.caller().name, catalog::path_text(read.name));
    }
    return {};
  }

  Result<void> write(const Queries& queries, const sql::Shape& shape, const Choice& choice, Making making,
                     Making rejects) {
    CARBON_TRY(check_reads());
    run_.method = choice.method;
    run_.reason = choice.reason;
    const Pending pending{
        .name = attempt_.name,
        .version = Uuid::random(),
        .position = {round_.moment().revision.seq, round_.moment_ms(), attempt_.reads, shape, !queries.rejects.empty(),
                     view_.position.definition_number, view_.settings.principal.standing_in(round_.moment())},
        .run = run_,
        .version_before = view_.version,
        .definition = attempt_.declared != nullptr ? std::optional(definition_) : std::nullopt,
        .settings = view_.settings};
    const auto failures = write_refresh(command_, {definition_, queries, pending, choice, making, rejects});
    // The ledger decides, whatever became of the engine.
    CARBON_ASSIGN(const std::optional<Run> published, find_published(context_, run_));
    if (published) {
      run_ = *published;
      attempt_.version = pending.version;
      return {};
    }
    CARBON_TRY(failures);
    for (const auto& [gate, count] : std::views::zip(queries.blocking, *failures)) {
      if (count == 0) continue;
      run_.outcome = Outcome::blocked;
      run_.reason = concat("The check ", gate.name, " has failed, so nothing was published");
      if (gate.breach.empty()) return unprocessable("{}", run_.reason);
      return unprocessable("{}: {} {} it", run_.reason, count, count == 1 ? "row breaks" : "rows break");
    }
    return internal_error("The engine has committed nothing");
  }

  Round& round_;
  const sql::Command& command_;
  const catalog::Context& context_;
  Attempt& attempt_;
  MaterializedView& view_;
  Run& run_;
  const Definition& definition_;
};

}  // namespace

Result<void> refresh_view(Round& round, const sql::Command& command, Attempt& attempt) {
  Refreshing refreshing(round, command, attempt);
  return attempt.declared != nullptr ? refreshing.define() : refreshing.refresh();
}

}  // namespace carbon::pipelines
