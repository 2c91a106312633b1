#include "engine/lake/transaction.h"

#include <algorithm>
#include <thread>

#include "base/ids.h"

namespace carbon::engine::lake {
namespace {

bool is_same(const Object& a, const Object& b) {
  if (a.index() != b.index()) return false;
  if (const auto* table = std::get_if<Table>(&a)) return table->version == std::get<Table>(b).version;
  return !std::holds_alternative<View>(a) || std::get<View>(a) == std::get<View>(b);
}

}  // namespace

void back_off(int tries) {
  const std::uint64_t longest_us = 1000U << static_cast<unsigned>(std::min(tries, 8));
  std::this_thread::sleep_for(std::chrono::microseconds(Uuid::random().low % longest_us));
}

Result<Objects> Transaction::resolve(const Wanted& wanted) {
  Wanted all = asked_;
  for (const auto& [name, history] : wanted) all[name] = std::max(all[name], history);
  if (all != asked_) {
    CARBON_ASSIGN(Objects now, catalog.resolve(all));
    const auto stands = [&](const auto& known) { return is_same(known.second, now.at(known.first)); };
    if (is_held_ && !std::ranges::all_of(objects_, stands))
      return commit_failed("another commit has come between its statements");
    asked_ = std::move(all);
    objects_ = std::move(now);
    for (const Object& object : std::views::values(objects_))
      has_screened = has_screened || (std::holds_alternative<Table>(object) && std::get<Table>(object).screening);
  }
  Objects found;
  for (const Name& name : std::views::keys(wanted)) {
    const std::string_view uuid = uuid_of(objects_.at(name));
    const auto changed = std::ranges::find_if(pending_, [&](const auto& each) {
      return each.first == name || (!uuid.empty() && each.second.base().metadata->uuid == uuid);
    });
    if (changed == pending_.end()) {
      found[name] = objects_.at(name);
    } else {
      CARBON_ASSIGN(found[name], changed->second.current());
    }
  }
  return found;
}

Result<catalog::Match> Transaction::match(const catalog::MatchRequest& request) const {
  CARBON_ASSIGN(catalog::Match found, catalog.match(request));
  for (const Name& name : std::views::keys(pending_)) {
    const bool is_it = std::ranges::equal(name, request.name.parts,
                                          [](const std::string& text, const auto& part) { return part.matches(text); });
    if (is_it && !request.is_namespace && (!found.is_found || name == request.name.path())) found = {name, true};
  }
  return found;
}

void Transaction::create(const Table& staged) { pending(staged); }

Result<void> Transaction::alter(const Table& table, iceberg::TableCommit commit) {
  return commit.updates.empty() ? Result<void>() : pending(table).add(std::move(commit));
}

Result<void> Transaction::change(const Table& table, iceberg::FileChange change) {
  change.branch = table.ref;
  change.summary = summary;
  for (const iceberg::TableFile& each : change.added)
    added_rows += each.file.content == iceberg::Content::data ? each.file.record_count : 0;
  return change.is_empty() ? Result<void>() : pending(table).add(std::move(change));
}

void Transaction::keep_written() {
  for (const PendingTable& table : std::views::values(pending_)) table.base().files->keep_written();
}

void Transaction::discard() {
  std::vector<std::shared_ptr<TableFiles>> all;
  for (const PendingTable& table : std::views::values(pending_)) all.push_back(table.base().files);
  pending_.clear();  // which waits for the files that are on their way
  for (const auto& files : all) files->discard_written();
}

Result<void> Transaction::report_derivations() {
  if (catalog.is_for_build()) return {};
  std::vector<access::Derivation> all;
  bool has_news = false;
  for (auto& [name, table] : pending_) {
    CARBON_ASSIGN(const Table now, table.current());
    // The catalog takes a table that it has given for a source, unless it is told otherwise.
    const auto is_another = [&](const auto& object) {
      return object.first != name && !std::holds_alternative<std::monostate>(object.second);
    };
    has_news =
        !all.emplace_back(derivations.of(now)).columns.empty() || has_news || std::ranges::any_of(objects_, is_another);
  }
  return !all.empty() && (has_news || has_read_foreign) ? catalog.report(all) : Result<void>();
}

Result<void> Transaction::send() {
  std::map<Name, iceberg::TableCommit> commits;
  for (auto& [name, table] : pending_) {
    CARBON_ASSIGN(commits[name], table.commit());
  }
  Result<void> sent = catalog.commit(commits);
  if (sent || failed_with(sent, ErrorKind::outcome_unknown)) keep_written();
  return sent;
}

Result<bool> Transaction::move_on(const Error& refusal) {
  Wanted names;
  for (const Name& name : std::views::keys(pending_)) names[name] = History::no;
  CARBON_ASSIGN(const Objects objects, catalog.resolve(names));
  std::vector<std::pair<PendingTable*, const Table*>> moved;
  for (auto& [name, table] : pending_) {
    const Table* now = std::get_if<Table>(&objects.at(name));
    // A catalog that keeps no idempotency keys refuses the repetition of a commit that has landed.
    if (now != nullptr && table.has_landed_in(*now->metadata)) return true;
    if (table.base().is_staged && std::holds_alternative<std::monostate>(objects.at(name))) continue;
    if (now == nullptr || now->metadata->uuid != table.base().metadata->uuid)
      return commit_failed("the table has been replaced");
    // A snapshot of an older format version is refused as a bad one.
    if (refusal.kind == ErrorKind::commit_failed ||
        now->metadata->format_version != table.base().metadata->format_version ||
        now->metadata->current_schema_id != table.base().metadata->current_schema_id)
      moved.emplace_back(&table, now);
  }
  if (moved.empty()) return Failure(refusal);
  for (const auto& [table, now] : moved) CARBON_TRY(table->move_to(now->metadata, readings_[now->name]));
  return false;
}

Result<void> Transaction::commit() {
  CARBON_TRY(report_derivations());
  for (int tries = 1; !pending_.empty(); ++tries) {
    const Result<void> sent = send();
    if (sent) break;
    if (!failed_with(sent, ErrorKind::commit_failed) && !failed_with(sent, ErrorKind::bad_request)) return sent;
    back_off(tries);
    CARBON_ASSIGN(const bool has_landed, move_on(sent.error()));
    if (!has_landed) continue;
    keep_written();
    break;
  }
  pending_.clear();
  return {};
}

}  // namespace carbon::engine::lake
