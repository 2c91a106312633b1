#include "sql/open_transaction.h"

#include "auth/restrictions.h"
#include "base/text.h"

namespace carbon::sql {
namespace {

constexpr std::size_t max_history_bytes = 1 * mib;

/// The caller and their rights as a step began.
struct Moment {
  explicit Moment(catalog::Context of) : context(std::move(of)) {}

  catalog::Context context;
  std::optional<catalog::View> view;
};

Result<void> add_to_history(const catalog::Context& context, const std::string& text, std::size_t& bytes) {
  if (bytes > max_history_bytes) return {};
  bytes += text.size();
  const std::string more = bytes > max_history_bytes ? "\n-- and more" : concat("\n", text, ";");
  return context.catalog().database.write(
      {{"UPDATE statements SET statement = statement || $3 WHERE tenant_id = $1 AND id = $2",
        {context.tenant().id, context.caller().operation, more}}});
}

}  // namespace

Result<void> check_rights_stand(const catalog::View& then, const catalog::View& now, std::span<const ObjectId> tables) {
  const auto granted = [](const catalog::View& view, ObjectId table) {
    const access::Decision decision = view.decide(view.state().target(table));
    return decision.held | decision.withheld.value_or({});
  };
  for (const ObjectId table : tables) {
    const std::string restriction = catalog::restriction_key(now, table);
    if (!(granted(then, table) - granted(now, table)).empty() ||
        (!restriction.empty() && restriction != catalog::restriction_key(then, table)))
      return forbidden("A grant or a policy has changed on a table that is being read; begin again");
  }
  return {};
}

void OpenTransaction::add(Query step, StreamPtr stream) {
  const std::scoped_lock lock(mutex_);
  waiting_.emplace_back(std::move(step), std::move(stream));
  added_.notify_one();
}

Result<OpenTransaction::Waiting> OpenTransaction::next(const Guard& still_wanted) {
  const Instant end = this_instant() + max_idle_;
  std::unique_lock lock(mutex_);
  while (!added_.wait_for(lock, std::chrono::milliseconds(100), [&] { return !waiting_.empty(); })) {
    CARBON_TRY(still_wanted());
    if (this_instant() > end)
      return too_large("The transaction was idle, and is rolled back: the limit pg_idle_transaction_seconds is {}",
                       max_idle_.count());
  }
  Waiting first = std::move(waiting_.front());
  waiting_.pop_front();
  return first;
}

Result<std::optional<Query>> OpenTransaction::carry_out(const Command& command) {
  Result<Query> last = run_steps(command);
  // So that its files are deleted. After a step that has failed the engine has done that, or is to be ended.
  if (!last && is_between_steps_) CARBON_TRY(command.run({.text = "ROLLBACK", .step = Step::rollback}));
  return last;
}

Result<Query> OpenTransaction::run_steps(const Command& command) {
  std::unique_ptr<Moment> before;
  std::size_t history_bytes = 0;
  while (true) {
    CARBON_ASSIGN(Waiting step, next(command.still_wanted));
    if (!step.query.only_describes) CARBON_TRY(add_to_history(command.context, step.query.text, history_bytes));
    if (step.query.step == Step::rollback) return canceled("The transaction was rolled back");
    // The engine keeps the tables that it has loaded, with their keys.
    CARBON_ASSIGN(auto now,
                  command.as_statement().transform([](auto of) { return std::make_unique<Moment>(std::move(of)); }));
    CARBON_ASSIGN(const catalog::View view, now->context.view());
    now->view.emplace(view);
    const std::vector<ObjectId> loaded(
        std::from_range,
        std::views::transform(command.context.catalog().engine_operations.loaded_here(now->context.caller()),
                              &catalog::LoadedTable::id));
    if (before) CARBON_TRY(check_rights_stand(*before->view, view, loaded));
    if (step.query.step == Step::commit) return step.query;
    step.query.step = before ? Step::next : Step::first;
    before = std::move(now);
    is_between_steps_ = false;
    CARBON_TRY(command.run_into(step.query, *step.stream));
    is_between_steps_ = true;
    step.stream->put(Stream::Ending::succeeded);
  }
}

}  // namespace carbon::sql
