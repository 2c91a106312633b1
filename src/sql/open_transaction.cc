#include "sql/open_transaction.h"

#include "auth/restrictions.h"
#include "base/text.h"

namespace carbon::sql {
namespace {

constexpr std::size_t max_text_bytes = 32 * mib;
constexpr std::size_t short_text_bytes = 64 * kib;

/// The caller and their rights as a step began.
struct Moment {
  explicit Moment(catalog::Context of) : context(std::move(of)) {}

  catalog::Context context;
  std::optional<catalog::View> view;
};

}  // namespace

Result<void> check_rights_stand(const catalog::View& then, const catalog::View& now,
                                std::span<const catalog::LoadedTable> tables) {
  const auto granted = [](const catalog::View& view, ObjectId table) {
    const access::Decision decision = view.decide(view.state().target(table));
    return decision.held | decision.withheld.value_or({});
  };
  const auto version = [](const catalog::View& view, ObjectId id) {
    const catalog::TablePtr table = view.state().table(id);
    return table ? table->version : Uuid();
  };
  for (const catalog::LoadedTable& loaded : tables) {
    const ObjectId table = loaded.id;
    const std::string restriction = catalog::restriction_key(now, table);
    if ((loaded.is_looked_up && version(then, table) != version(now, table)) ||
        !(granted(then, table) - granted(now, table)).empty() ||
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
  if (!last) std::ignore = store_text(command.context);
  // So that its files are deleted. After a step that has failed the engine has done that, or is to be ended.
  if (!last && is_between_steps_) CARBON_TRY(command.run({.text = "ROLLBACK", .step = Step::rollback}));
  return last;
}

Result<void> OpenTransaction::store_text(const catalog::Context& context) {
  if (unstored_text_.empty()) return {};
  stored_bytes_ += unstored_text_.size();
  return context.catalog().database.write(
      {{"UPDATE statements SET statement = statement || $3 WHERE tenant_id = $1 AND id = $2",
        {context.tenant().id, context.caller().operation, std::exchange(unstored_text_, {})}}});
}

Result<Query> OpenTransaction::run_steps(const Command& command) {
  std::unique_ptr<Moment> before;
  while (true) {
    CARBON_ASSIGN(Waiting step, next(command.still_wanted));
    if (!step.query.only_describes) unstored_text_ += concat("\n", step.query.text, ";");
    if (stored_bytes_ + unstored_text_.size() > max_text_bytes)
      return too_large("The statements of a transaction have at most {} bytes together", max_text_bytes);
    // A long text is stored each time that it has doubled, and whole before its commit.
    if (stored_bytes_ < std::max(short_text_bytes, unstored_text_.size()) || step.query.step == Step::commit)
      CARBON_TRY(store_text(command.context));
    if (step.query.step == Step::rollback) return canceled("The transaction was rolled back");
    // The engine keeps the tables that it has loaded, with their keys.
    CARBON_ASSIGN(auto now,
                  command.as_statement().transform([](auto of) { return std::make_unique<Moment>(std::move(of)); }));
    CARBON_ASSIGN(const catalog::View view, now->context.view());
    now->view.emplace(view);
    const auto loaded = command.context.catalog().engine_operations.loaded_here(now->context.caller());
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
