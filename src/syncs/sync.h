#pragma once

#include "database/mapping.h"
#include "loading/copy_into.h"
#include "state/draft.h"
#include "syncs/options.h"

namespace carbon::syncs {

enum class Mode : std::uint8_t { full, cursor, cdc, files };
inline constexpr EnumNames<Mode, 4> mode_names{{"full", "cursor", "cdc", "files"}};
constexpr const auto& names_of(Mode) { return mode_names; }

/// What a sync is asked to do. It never changes.
struct Definition {
  Mode mode = Mode::full;
  std::string from;
  std::string to;
  std::optional<std::int64_t> interval_seconds;
  std::optional<std::string> cursor;
  std::optional<std::string> publication;
  std::vector<std::string> except;
  bool replace = false;
  std::optional<sql::FormatOptions> format_options;
  std::optional<loading::CopyOptions> copy_options;

  /// Fills in the interval.
  Result<void> validate();
  /// Unless it is of files: the connection, the schema, and perhaps the table.
  catalog::Path origin() const;
  /// A namespace, or for files a table.
  catalog::Path target() const;
  /// The statement of one that is of files.
  loading::CopyInto copy_into() const;

  static json::About about() {
    return {
        .name = "SyncDefinition",
        .defaults = "except replace",
        .ranges = {{"interval_seconds", 1, 366LL * 24 * 3600}},
        .notes = {{"from", "CONNECTION.SCHEMA, CONNECTION.SCHEMA.TABLE, or for files a prefix"},
                  {"to", "A namespace, or for files a table"},
                  {"interval_seconds",
                   "From the start of a run to that of the next: by default 3600 for full, 5 for cdc, and else 60"},
                  {"cursor", "The column that rises with each insert and update"},
                  {"publication", "For cdc, one that the database's owner has made; by default Carbon makes its own"},
                  {"except", "Tables of the schema to leave out"},
                  {"replace", "Whether it may take over tables that exist"}}};
  }
};

/// What PostgreSQL's catalog shows of the changes to a table that its stream leaves out. Each is only compared.
struct Marks {
  std::vector<std::string> numbers;  ///< of the columns; one that is dropped and added again has another
  std::string versions;              ///< of the columns' definitions
  std::string files;                 ///< that hold its rows; a rewrite makes new ones
  std::string parts;                 ///< its partitions, and its place in the publication
  std::string spellings;             ///< of its columns' types: enums' labels, and composite types' fields
};

/// One table of a sync, as its last commit left it.
struct Followed {
  std::string name;
  std::string identity;
  std::vector<std::string> columns;
  std::vector<std::string> types;
  std::vector<std::string> key;
  Marks marks;

  std::optional<ObjectId> target;
  std::optional<std::int64_t> written_ms;  ///< the target's, by which another's write is noticed
  std::int64_t schema_id = 0;              ///< the target's too, when it last had only the sync's columns
  std::int64_t checked_schema_id = 0;      ///< the target's last that is known to have them all

  /// Rows from this value of the cursor on are read again.
  std::optional<std::string> cursor;
  /// The cursor moves to this once the transactions before `awaited_xid`, which may hold earlier values, have ended.
  std::optional<std::string> next_cursor;
  std::int64_t awaited_xid = 0;
};

struct Position {
  std::vector<Followed> tables;
  std::string slot;
  std::int64_t lsn = 0;  ///< the tables have each transaction that committed before this, and no other
};

enum class State : std::uint8_t { active, paused, stopped, deleting };
inline constexpr EnumNames<State, 4> state_names{{"active", "paused", "stopped", "deleting"}};
constexpr const auto& names_of(State) { return state_names; }

struct Sync {
  TenantId tenant;
  Uuid id = Uuid::random();
  std::string name;
  Definition definition;
  ObjectId connection;
  SubjectId owner_id;
  std::string owner;
  std::string claims;
  std::int64_t created_ms = 0;
  State state = State::active;
  bool wants_copy = true;
  Position position;
  Uuid version = Uuid::random();
  std::optional<std::int64_t> current_ms;
  std::optional<std::int64_t> slot_bytes;
  std::optional<std::string> error;
  std::optional<std::string> note;

  /// At the origin, its publication has this name, and the names of its slots start with it.
  std::string own_name() const { return "carbon_" + id.hex(); }
  std::string publication() const { return definition.publication.value_or(own_name()); }
  catalog::Path coordinate_of(const std::string& table) const;
};

inline constexpr const char* sync_kind = "sync";

const database::Mapping<Sync>& mapping();

/// Under the tenant's lock: stores its state, its wish and its position under its version. Fails with canceled unless
/// the row still has the version `before`, so a pause or a deletion shuts out the commit that is on its way.
Result<void> advance(catalog::Draft& draft, const Sync& sync, Uuid before);

/// For what stops a sync until a person has looked at it. Any other failure is tried again.
Failure cannot_follow(std::string reason);

}  // namespace carbon::syncs
