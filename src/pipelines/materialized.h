#pragma once

#include "pipelines/definition.h"
#include "pipelines/principal.h"
#include "pipelines/reads.h"
#include "state/object_kind.h"

/// Materialized views, as a tenant's state has them. Nothing here authorizes anything.
namespace carbon::pipelines {

struct Settings {
  std::optional<std::int64_t> lag_seconds;
  Mode mode = Mode::automatic;
  Principal principal;
  bool is_paused = false;
};

/// What a view's rows are the result of. It is stored in the transaction of their commit.
struct Position {
  std::int64_t seq = 0;  ///< of the ledger, and when that was
  std::int64_t time_ms = 0;
  std::vector<Read> reads;
  sql::Shape shape;
  bool sets_aside = false;
  std::int64_t definition_number = 0;
  std::string standing;  ///< see Principal::standing_in()
};

enum class Outcome : std::uint8_t { succeeded, failed, blocked, waiting };
inline constexpr EnumNames<Outcome, 4> outcome_names{{"succeeded", "failed", "blocked", "waiting"}};
constexpr const auto& names_of(Outcome) { return outcome_names; }

struct Status {
  std::optional<std::int64_t> stale_ms;  ///< since when it, or a view below it, lacks a change
  bool is_timed = false;                 ///< its rows can change without a commit
  std::string whole_because;             ///< what has happened to itself that calls for a full refresh
  // Of the last try.
  std::int64_t tried_ms = 0;
  Outcome outcome = Outcome::succeeded;
  std::int64_t failures = 0;  ///< in a row, with no change in between
  bool is_asleep = false;     ///< only a change can help, so it is not tried until one comes
  bool is_late = false;       ///< and that has been told
};

struct MaterializedView {
  ObjectId id = ObjectId::random();
  ObjectId table;
  std::string name;  ///< always empty, since its table has it
  Definition definition;
  Settings settings;
  Position position;
  Uuid version;  ///< a refresh is published only if this is what it began with
  Status status;

  /// Since when its rows may differ from its query's.
  std::optional<std::int64_t> behind_ms() const { return status.is_timed ? position.time_ms : status.stale_ms; }
  /// Whether its sources' policies may leave its principal other rows now.
  bool has_other_standing(const catalog::State& state) const;
  /// When its target lag calls for a refresh, and when that lag will have been missed.
  std::optional<std::int64_t> due_ms() const;
  std::optional<std::int64_t> late_ms() const;
};
using ViewPtr = std::shared_ptr<const MaterializedView>;

/// The name of the table that has the rows which the view of this name sets aside.
catalog::Path rejects_of(catalog::Path view);

void add_view_kinds(catalog::Registry& registry);

/// Null unless it is a live one.
ViewPtr view_of(const catalog::State& state, ObjectId table);
/// The same, or the view whose rejects the table has. The table may be null.
ViewPtr view_behind(const catalog::State& state, const catalog::TablePtr& table);
/// The views that it reads, at once or through plain views.
std::vector<ViewPtr> views_read(const catalog::State& state, std::span<const Read> reads);
/// The tables of those, and of all below them.
std::set<ObjectId> views_below(const catalog::State& state, std::span<const Read> reads);
/// The tables of the views that read this name, in any letter case.
std::vector<ObjectId> readers_of(const catalog::State& state, const catalog::Path& name);
/// The same for a view's own name, and that of its rejects.
std::vector<ObjectId> readers_of(const catalog::State& state, const MaterializedView& view);

void store(catalog::Draft& draft, const MaterializedView& view);
/// Makes readers_of() find the view by what it reads now, and no longer by what it read before.
void link(catalog::Draft& draft, ObjectId table, std::span<const Read> before, std::span<const Read> now);
/// In any stage of its table.
ViewPtr stored_view(const catalog::State& state, ObjectId table);

}  // namespace carbon::pipelines
