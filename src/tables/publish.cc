#include "tables/publish.h"

#include <future>
#include <ranges>

#include "base/log.h"
#include "tables/authority.h"
#include "tables/install.h"
#include "tenancy/locations.h"

namespace carbon::catalog {
namespace {

constexpr int max_attempts = 20;

bool goes_upstream(const View& view, const NextVersion& next) {
  if (next.is_new()) return next.row.stage == Stage::live && view.tenant()->is_fronting();
  return next.base->is_fronted() && !next.is_unchanged();
}

Result<Loaded> swap_pointer(Change& change, const NextVersion& next, database::Statement copy) {
  CARBON_ASSIGN(Table row, admit(change, next));
  change.outcome()["table_id"] = row.id_text();
  if (next.is_unchanged()) return Loaded{next.base, next.metadata};
  change.draft().write(std::move(copy));
  CARBON_ASSIGN(TablePtr stored, install(change, next, std::move(row)));
  return Loaded{std::move(stored), next.metadata};
}

Failure keeps_changing(const TableName& name) {
  return commit_failed("{} keeps being changed by others; try again", name.text());
}

/// One try at storing versions that have been prepared.
class Attempt {
 public:
  Attempt(const Context& context, storage::ObjectStore& store, std::vector<NextVersion> versions)
      : context_(context), store_(store), versions_(std::move(versions)) {}

  Result<std::vector<Loaded>> run(const std::function<void()>& before_swap) {
    std::vector<Loaded> loaded;
    if (std::ranges::all_of(versions_, &NextVersion::is_unchanged) && !context_.idempotency_key) {
      for (const NextVersion& next : versions_) loaded.push_back({next.base, next.metadata});
      return loaded;
    }
    // Compressing a large copy takes as long as writing its file, so the two are done side by side.
    const auto is_large = [](const NextVersion& next) { return next.metadata->json.size() > 256 * kib; };
    auto copies = std::async(std::ranges::any_of(versions_, is_large) ? std::launch::async : std::launch::deferred,
                             [this] { return make_copies(); });
    const Result<void> stored = write_files().and_then([&] {
      before_swap();
      return swap_pointers(copies.get(), loaded);
    });
    if (!failed_with(stored, ErrorKind::outcome_unknown)) tidy_up(stored.has_value());
    return stored.transform([&] { return std::move(loaded); });
  }

  bool lost_a_race() const { return lost_a_race_; }

 private:
  Result<void> write_files() {
    for (const NextVersion& next : versions_) CARBON_TRY(next.write_file(store_));
    return {};
  }

  std::vector<database::Statement> make_copies() const {
    std::vector<database::Statement> copies(versions_.size());
    for (const auto& [next, copy] : std::views::zip(versions_, copies)) {
      if (!next.is_unchanged()) copy = MetadataCopies::store(context_.tenant().id, next.row.id, *next.metadata);
    }
    return copies;
  }

  Result<void> swap_pointers(std::vector<database::Statement> copies, std::vector<Loaded>& loaded) {
    // Cached first, so that no load finds the new pointer and misses its metadata.
    for (const NextVersion& next : versions_) {
      if (!next.is_unchanged()) context_.catalog().metadata.remember(context_.tenant().id, next.metadata, next.parsed);
    }
    return context_.change([&](Change& change) -> Result<void> {
      for (const auto& [next, copy] : std::views::zip(versions_, copies)) {
        lost_a_race_ =
            !base_stands(change, next) || goes_upstream(change, next) || next.row.is_held(change.draft().now_ms());
        if (lost_a_race_) return keeps_changing(next.name);
        CARBON_ASSIGN(loaded.emplace_back(), swap_pointer(change, next, std::move(copy)));
      }
      return {};
    });
  }

  /// A file that stays behind wastes space and harms nothing, so a failure is only logged.
  void remove_quietly(const std::string& file) {
    if (context_.platform().setup().settings.paused || store_has_failed_) return;
    const Result<void> removed = store_.remove(file);
    store_has_failed_ = !removed;
    if (!removed) log::error(removed.error().message);
  }

  void tidy_up(bool landed) {
    MetadataCopies& cache = context_.catalog().metadata;
    for (const NextVersion& next : versions_) {
      if (next.is_unchanged()) continue;
      if (!landed) {
        cache.forget(context_.tenant().id, next.metadata->version);
        if (next.writes_file) remove_quietly(next.metadata->file);
        continue;
      }
      if (next.base) cache.forget(context_.tenant().id, next.base->version);
      for (const std::string& file : next.obsolete_files) {
        if (next.row.custody && next.row.custody->left_file == file) continue;
        if (tenancy::is_within_any(file, next.claims.locations())) remove_quietly(file);
      }
    }
  }

  const Context& context_;
  storage::ObjectStore& store_;
  std::vector<NextVersion> versions_;
  bool lost_a_race_ = false;
  bool store_has_failed_ = false;
};

Result<std::set<std::string>> queues_of(const Context& context, std::span<const TableName> names) {
  CARBON_ASSIGN(const View view, context.view());
  std::set<std::string> queues;
  for (const TableName& name : names) {
    const TablePtr table = view.resolve(name);
    const std::string queue = context.tenant().id.hex() + (table ? table->id_text() : json::serialize(name.to_json()));
    if (!queues.insert(queue).second) return bad_request("The table {} is named twice in one commit", name.text());
  }
  return queues;
}

}  // namespace

Result<std::vector<Loaded>> publish(const Context& context, std::span<const TableName> names, const Prepare& prepare,
                                    Precedence precedence) {
  CARBON_ASSIGN(const std::set<std::string> queues, queues_of(context, names));
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  std::optional<NamedLocks::Hold> turn;
  const auto take_turn = [&] {
    if (!turn) turn.emplace(context.catalog().queues, queues);
  };
  for (int count = 1;; ++count) {
    if (precedence == Precedence::gives_way && count <= max_attempts / 2) {
      turn.reset();
    } else {
      take_turn();
    }
    Authority* const authority = context.catalog().authority;
    for (const TableName& name : names) {
      if (context.tenant().upstream) CARBON_TRY(authority->await_turn(context, name));
    }
    CARBON_ASSIGN(const View view, context.view());
    CARBON_ASSIGN(std::vector<NextVersion> versions, prepare(view));
    if (std::ranges::any_of(versions, std::bind_front(goes_upstream, std::cref(view)))) {
      CARBON_ASSIGN(auto forwarded, authority->forward(context, versions));
      if (forwarded) return *std::move(forwarded);
      if (count == max_attempts) return keeps_changing(names.front());
      continue;
    }
    Attempt attempt(context, *store, std::move(versions));
    Result<std::vector<Loaded>> outcome = attempt.run(take_turn);
    if (!attempt.lost_a_race() || count == max_attempts) return outcome;
  }
}

Result<Loaded> publish_one(const Context& context, const TableName& name,
                           const std::function<Result<NextVersion>(const View&)>& prepare, Precedence precedence) {
  const Prepare prepare_all = [&](const View& view) -> Result<std::vector<NextVersion>> {
    std::vector<NextVersion> versions;
    CARBON_ASSIGN(NextVersion next, prepare(view));
    versions.push_back(std::move(next));
    return versions;
  };
  CARBON_ASSIGN(std::vector<Loaded> loaded, publish(context, std::span(&name, 1), prepare_all, precedence));
  return std::move(loaded.front());
}

std::string_view published_id(const json::Object& outcome) { return outcome.at("table_id").as_string(); }

}  // namespace carbon::catalog
