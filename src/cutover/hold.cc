#include "cutover/hold.h"

#include <thread>

#include "cutover/follow.h"
#include "cutover/intents.h"

namespace carbon::cutover {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds lapses_after = 10s;
constexpr auto drains_for = 5s;
constexpr auto poll_every = 10ms;

Failure has_changed(const Table& table) { return commit_failed("{} was changed meanwhile; try again", table.name); }

}  // namespace

Hold::~Hold() {
  if (!table_) return;
  const catalog::StatePtr state = session_.context.catalog().states.in_memory(session_.tenant());
  const auto is_ours = [&](const TablePtr& current) {
    return current && current->custody_token() == table_->custody_token();
  };
  if (state && !is_ours(state->table(table_->id))) return;
  std::ignore = without_exceptions([&] {
    return session_.change_as_system([&](Change& change) -> Result<void> {
      if (!is_ours(change.state().table(table_->id))) return {};
      catalog::Custody custody = *table_->custody;
      custody.held_until_ms = 0;
      change.record(*hand(change, table_->id, custody), event_of(*table_, "resumed"), {});
      return {};
    });
  });
}

TablePtr Hold::hand(Change& change, ObjectId table, catalog::Custody custody) {
  Table row = *change.state().table(table);
  custody.token = Uuid::random();
  row.custody = std::make_shared<const catalog::Custody>(std::move(custody));
  return change.draft().put(row);
}

Result<void> Hold::begin(const Table& table) {
  return session_.change_as_system([&](Change& change) -> Result<void> {
    const TablePtr current = change.state().table(table.id);
    const std::int64_t now_ms = change.draft().now_ms();
    if (!current || current->stage != catalog::Stage::live || current->custody_token() != table.custody_token() ||
        current->is_held(now_ms)) {
      return has_changed(table);
    }
    catalog::Custody custody = current->custody ? *current->custody : catalog::Custody();
    custody.held_until_ms = now_ms + lapses_after.count();
    table_ = hand(change, table.id, custody);
    change.record(*table_, event_of(table, "held"), {});
    return {};
  });
}

Result<void> Hold::drain() {
  for (const Instant end = this_instant() + drains_for; this_instant() < end; std::this_thread::sleep_for(poll_every)) {
    CARBON_ASSIGN(const std::vector<Intent> intents, intents_of(session_, table_->id));
    if (std::ranges::none_of(intents, [&](const Intent& each) { return each.is_awaited(session_.now_ms()); })) break;
  }
  CARBON_ASSIGN(const TablePtr current, session_.latest(table_->id));
  CARBON_ASSIGN(const TablePtr followed, follow(session_, current, {.settles = true}));
  if (followed->custody_token() != table_->custody_token()) return has_changed(*table_);
  table_ = followed;
  return {};
}

Result<void> Hold::confirm(const Change& change) const {
  const TablePtr current = change.state().table(table_->id);
  const bool stands = current && current->stage == catalog::Stage::live && current->version == table_->version &&
                      current->custody_token() == table_->custody_token();
  return stands ? Result<void>() : has_changed(*table_);
}

Result<TablePtr> await_release(const Session& session, const TableName& name) {
  for (const Instant end = this_instant() + (2 * lapses_after); this_instant() < end;
       std::this_thread::sleep_for(poll_every)) {
    CARBON_ASSIGN(const View view, session.latest());
    TablePtr table = view.resolve(name);
    if (!table || !table->is_held(session.now_ms())) return table;
  }
  return unavailable("{} is being handed between Carbon and the {}; try again", name.text(), session.upstream->name());
}

}  // namespace carbon::cutover
