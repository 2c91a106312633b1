#include "tables/landed.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "tables/authority.h"

namespace carbon::catalog {
namespace {

std::string digest(std::string_view text) { return to_hex(crypto::sha256(text).substr(0, 16)); }

/// Whether `name` meant the entry's table then, or means it now.
bool is_about(const ledger::Entry& entry, const TableName& name, const State& state) {
  const NamespacePtr space = state.space_at(name.space);
  const TablePtr table = space ? state.table_named(space->id, name.leaf) : nullptr;
  return entry.object_id == name.leaf || (table && entry.object_id == table->id_text()) ||
         (entry.detail.at("name").as_string() == name.leaf &&
          entry.detail.at("namespace") == json::to_array(name.space));
}

bool is_latest(const ledger::Entry& entry, const State& state) {
  const TablePtr table = state.table(tenancy::parse_table_id(entry.object_id.value()).value());
  return table && table->stage == Stage::live &&
         entry.detail.at("metadata_location").as_string() == table->metadata_file;
}

}  // namespace

Fingerprint::Fingerprint(const Context& context, std::span<const NamedCommit> commits)
    : context_(context), commits_(commits) {
  std::string snapshots;
  std::string updates;
  std::string requirements;
  for (const NamedCommit& each : commits) {
    updates += each.updates_text;
    requirements += each.requirements_text;
    for (const iceberg::TableUpdate& update : each.commit.updates) {
      const auto* added = std::get_if<iceberg::AddSnapshot>(&update);
      if (added != nullptr) snapshots += fmt::format("{} {}\n", added->snapshot.id, added->snapshot.manifest_list);
    }
  }
  adds_snapshots_ = !snapshots.empty();
  snapshots_ = digest(context.caller().id().hex() + (adds_snapshots_ ? snapshots : requirements + updates));
  request_ = digest(updates);
}

Result<std::optional<std::string>> Fingerprint::find_landed(const Error& refusal) const {
  // A snapshot's random id makes two requests one act. Without one, an equal request may be a new act, so it counts as
  // repeated only where that cannot mislead: it conflicts with nothing but its own result, and no key says otherwise.
  if (!adds_snapshots_ && (refusal.kind != ErrorKind::commit_failed || context_.idempotency_key)) return std::nullopt;

  const TenantId tenant = context_.tenant().id;
  std::vector<ledger::Entry> entries;
  // Under the tenant's lock, since a plain read can miss a commit in flight.
  const Result<void> looked = context_.catalog().states.change(tenant, [&](Draft& draft) -> Result<void> {
    if (adds_snapshots_ && context_.tenant().upstream) {
      CARBON_ASSIGN(const bool in_doubt, context_.catalog().authority->is_in_doubt(draft, snapshots_));
      if (in_doubt) return unavailable("It was sent to the upstream catalog before, and no answer came");
    }
    CARBON_ASSIGN(entries, ledger::find_landed(draft.transaction(), tenant, snapshots_, commits_.size() + 8));
    std::erase_if(entries, [&](const ledger::Entry& entry) {
      const auto named = [&](const NamedCommit& each) { return is_about(entry, each.name, draft.state()); };
      return std::ranges::none_of(commits_, named) || (!adds_snapshots_ && !is_latest(entry, draft.state()));
    });
    return {};
  });
  if (!looked) {
    return outcome_unknown("{}; so Carbon cannot tell whether this commit has landed", looked.error().message);
  }
  if (entries.empty() || (!adds_snapshots_ && entries.size() < commits_.size())) return std::nullopt;
  const auto same = std::ranges::find(entries, text(), &ledger::Entry::fingerprint);
  if (same != entries.end()) return same->object_id;
  return outcome_unknown(
      "Its snapshot has landed in an earlier commit, so keep its files; this one was not applied. {}", refusal.message);
}

}  // namespace carbon::catalog
