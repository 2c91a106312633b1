#include "state/loading.h"

#include <ranges>

namespace carbon::catalog {
namespace {

using database::Row;
using database::Rows;
using database::Statement;

/// Further behind than this, reading everything is the quicker way.
constexpr std::size_t max_entries_to_follow = 5000;

/// Fills a state, with all its reads in one round trip.
class Loading {
 public:
  Loading(const Registry& registry, TenantId tenant, State base)
      : registry_(registry), tenant_(tenant), state_(std::move(base)) {}

  void want_all() {
    if (tenant_.is_nil()) want({"SELECT kind, name, json FROM documents"}, nullptr);
    for (const RowKind* kind : registry_.kinds()) want({kind->select_all, {tenant_}}, kind);
  }

  /// All rows are forgotten before any is added, since a name or a location may have passed from one to another.
  void want_again(std::string_view row) {
    const std::string_view key = row.substr(row.find(' ') + 1);
    const std::string_view name = row.substr(0, row.find(' '));
    // Not one of the users' documents, whose key is an id.
    if (name == "document" && key.contains('/')) {
      const std::size_t slash = key.find('/');
      const Document& absent =
          documents_.emplace_back(std::string(key.substr(0, slash)), std::string(key.substr(slash + 1)));
      want({"SELECT kind, name, json FROM documents WHERE kind = $1 AND name = $2", {absent.kind, absent.name}},
           nullptr);
    } else if (const RowKind* kind = registry_.kind_named(name)) {  // else it is a later Carbon's
      kind->forget(state_, Uuid::parse(key).value());
      want({kind->select_one, {tenant_, key}}, kind);
    }
  }

  Result<StatePtr> finish(database::Transaction& transaction, ledger::Revision revision) {
    CARBON_ASSIGN(const std::vector<Rows> results, transaction.run_all(selects_));
    for (const auto& [kind, rows] : std::views::zip(kinds_, results)) {
      for (const Row& row : rows) {
        if (kind != nullptr) {
          kind->add(state_, row);
        } else {
          documents_.push_back({row[0].text(), row[1].text(), row[2].text()});
        }
      }
    }
    state_.apply(documents_);
    state_.revision = revision;
    return std::make_shared<const State>(std::move(state_));
  }

 private:
  void want(Statement select, const RowKind* kind) {
    selects_.push_back(std::move(select));
    kinds_.push_back(kind);
  }

  const Registry& registry_;
  TenantId tenant_;
  State state_;
  std::vector<Statement> selects_;
  std::vector<const RowKind*> kinds_;  ///< null for documents
  std::vector<Document> documents_;
};

Result<StatePtr> load(const Registry& registry, database::Transaction& transaction, TenantId tenant,
                      const StatePtr& known) {
  if (known) {
    CARBON_ASSIGN(const auto trail, ledger::read_trail(transaction, tenant, known->revision, max_entries_to_follow));
    if (trail && trail->end == known->revision) return known;
    if (trail) {
      Loading loading(registry, tenant, *known);
      for (const std::string& row : trail->touched) loading.want_again(row);
      return loading.finish(transaction, trail->end);
    }
  }
  CARBON_ASSIGN(const ledger::Revision revision, ledger::read_revision(transaction, tenant));
  Loading loading(registry, tenant, {});
  loading.want_all();
  return loading.finish(transaction, revision);
}

}  // namespace

Result<StatePtr> load_state(const Registry& registry, database::Transaction& transaction, TenantId tenant,
                            const StatePtr& known) {
  return without_exceptions([&] { return load(registry, transaction, tenant, known); });
}

}  // namespace carbon::catalog
