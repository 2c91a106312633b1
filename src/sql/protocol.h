#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/message.h"
#include "sql/load.h"
#include "sql/refresh.h"

/// What `carbon` and `carbon-engine` say to each other over a Channel, which is the engine's standard input. The first
/// message is a SessionSetup. Each later one is a Query, which is answered with `{"columns": [...]}`, then any number
/// of `{"rows": N}` with a chunk as the payload, and last `{"truncated": B}`; or at any point with `{"error": Fault,
/// "cause": N}`. Before the last may come `{"progress": Progress}` and `{"note": TEXT}`. When the channel is hung up,
/// the engine abandons its work and exits.
///
/// For a query that is `for_postgres`, each column is a PgColumn, `parameters` beside them lists a PgColumn for each
/// parameter whose type the engine has found, and a chunk is PostgreSQL's DataRow messages with binary values.
namespace carbon::sql {

/// The most that an engine spills between two looks at the disk's free room.
inline constexpr std::size_t spill_step_bytes = 256 * kib;

struct SessionSetup {
  std::string engine;
  bool probe = false;  ///< only say whether the engine is up, as the answer to this message
  std::string catalog_url;
  std::string resolve_url;
  std::string engine_url;  ///< below which are `/match`, `/reads`, `/derivations` and `/foreign`; empty for a build
  std::string warehouse;
  std::string token;
  std::string user;  ///< what `current_user` gives
  std::string bucket;
  std::string storage_url;
  std::string spark_url;
  std::string spark_session;  ///< a UUID; if empty, the engine chooses
  std::string spill_folder;
  std::uint64_t spill_reserve_bytes = 0;
  std::int64_t memory_bytes = 0;
  std::size_t max_manifest_bytes = 0;
  bool confined = true;
  bool maintains = false;  ///< whether it may call the procedures that compact a table
};

enum class Format : std::uint8_t { json_array, arrow_stream, csv, plain_csv, parquet };
inline constexpr EnumNames<Format, 5> format_names{{"JSON_ARRAY", "ARROW_STREAM", "CSV", "PLAIN_CSV", "PARQUET"}};
constexpr const auto& names_of(Format) { return format_names; }
/// Whether its values keep their types, and are not written as text.
constexpr bool is_typed(Format format) { return format == Format::arrow_stream || format == Format::parquet; }

/// One of the types that a Parameter can have. It goes into SQL, so it is made anew from what was understood. A
/// failure's message continues a sentence about the type.
Result<std::string> parse_type(std::string_view typed);

inline constexpr std::size_t max_parameters = 32'767;

/// A parameter of this type is read as a text in quotes would be in its place.
inline constexpr std::string_view unknown_type = "UNKNOWN";

struct Parameter {
  std::string name;
  json::Nullable<std::string> value;
  std::string type = "STRING";  ///< validate() gives it its one spelling

  Result<void> validate();

  static json::About about() {
    return {.defaults = "type",
            .notes = {{"type",
                       "STRING, BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL(P,S), DATE, TIMESTAMP, "
                       "TIMESTAMP_NTZ, or UNKNOWN for the type that its place asks for"}}};
  }
};

/// What Carbon has a statement do beyond its text. No request can set it.
enum class Purpose : std::uint8_t {
  ordinary,
  compaction,     ///< Spark may call the procedures that compact a table
  erasure,        ///< the text is a DELETE, whose rows are to leave the files of every branch
  erasure_count,  ///< the same DELETE only counts them
  erasure_texts,  ///< it gives the texts that only those rows have
  catch_up,       ///< it may read `AT (VERSION => 'added since ID')`, and `'removed since ID'`
  sync,  ///< each of its writes leaves an exact copy of the foreign table that it reads, and its block has no limit
};
inline constexpr EnumNames<Purpose, 7> purpose_names{
    {"ordinary", "compaction", "erasure", "erasure_count", "erasure_texts", "catch_up", "sync"}};
constexpr const auto& names_of(Purpose) { return purpose_names; }

/// From this size on, a text can tell of a person wherever it stands.
inline constexpr std::size_t rare_text_bytes = 8;
inline constexpr std::size_t max_erased_texts = 10'000;

/// A query's part in a transaction that the embedded engine keeps open. Any other query rolls that back, as a failure
/// does.
enum class Step : std::uint8_t { none, first, next, commit, rollback };
inline constexpr EnumNames<Step, 5> step_names{{"none", "first", "next", "commit", "rollback"}};
constexpr const auto& names_of(Step) { return step_names; }

/// What a query of `pg_catalog` knows of its connection.
struct PgSession {
  std::string database;
  std::int32_t process = 0;
  std::map<std::string, std::string> settings;
  std::string version;  ///< what the caller sees is the same for the same text
};

struct Query {
  std::string text;
  std::vector<std::string> space;  ///< of tables that are named without one
  std::vector<Parameter> parameters;
  std::int64_t row_limit = INT64_MAX;
  Format format = Format::json_array;
  std::vector<std::string> connections;  ///< the names of those that the caller can see
  bool prunes = true;                    ///< whether the embedded engine may skip files and row groups
  std::string time_zone = "UTC";
  Purpose purpose = Purpose::ordinary;
  std::optional<Load> load;  ///< the embedded engine does this in place of the text
  std::string load_plan;     ///< for Spark, which reads the planned files as the table `_carbon_files.rows`
  std::optional<Refresh> refresh;
  std::vector<std::string> notes;  ///< that its result has, before the engine's own
  bool for_postgres = false;       ///< in place of `format`
  bool only_describes = false;     ///< it gives its columns, and does not run
  bool only_reads = false;         ///< the embedded engine refuses it if it is a write
  bool is_generated = false;       ///< for a question to the ontology, a cell or an alert
  Step step = Step::none;
  std::optional<PgSession> pg_catalog;  ///< the embedded engine runs the text on that, in place of the tenant's tables

  /// Only its first line may be stored, and its error only sealed.
  bool is_secret() const { return purpose >= Purpose::erasure && purpose <= Purpose::erasure_texts; }
  Result<void> validate();
  static json::About about() {
    return {
        .defaults =
            "namespace parameters row_limit format connections pruning time_zone purpose load_plan notes "
            "for_postgres only_describes only_reads is_generated step",
        .renamed = {{"text", "statement"}, {"prunes", "pruning"}},
        .ranges = {{"row_limit"}},
        .notes = {{"statement", "One statement"},
                  {"parameters", "For the markers :name"},
                  {"time_zone", "UTC, or a name such as Europe/Berlin, in which it reads and computes times"},
                  {"pruning", "If false, the embedded engine reads every file and row group. The rows are the same"}}};
  }
};

/// Of a statement that reads files.
struct Progress {
  std::string doing;
  std::int64_t done_bytes = 0;
  std::int64_t total_bytes = 0;

  static json::About about() { return {.name = "StatementProgress"}; }
};

struct ResultColumn {
  std::string name;
  std::size_t position = 0;
  std::string type_name;
  std::string type_text;
};

/// A statement's failure.
struct ShownFault {
  json::OneOf<
      "BAD_REQUEST PERMISSION_DENIED NOT_FOUND EXECUTION_FAILED WRITE_CONFLICT RESOURCE_EXHAUSTED "
      "TEMPORARILY_UNAVAILABLE CANCELED INTERNAL_ERROR">
      error_code;
  std::string message;

  static json::About about() { return {.name = "StatementFault"}; }
};

ShownFault shown(const Error& fault);

/// As it is sent and stored.
json::Object to_json(const Error& fault);
Error fault_in(const json::Value& value);

/// Storage has refused an engine, for the cause read_refused or write_refused.
Error storage_refusal(Cause cause, std::string_view detail);

/// Whether a fault of this kind shows that the engine tried to change nothing, so that its session can be used again.
bool is_harmless(ErrorKind kind);

}  // namespace carbon::sql
