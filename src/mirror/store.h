#pragma once

#include "connections/origin.h"
#include "mirror/fence.h"
#include "state/draft.h"
#include "tables/foreign_outlines.h"

/// What foreign databases were last seen to hold: for governing, browsing and search, and never for queries.
namespace carbon::mirror {

enum class Presence : std::uint8_t { fresh, known, gone, gone_accepted };
inline constexpr EnumNames<Presence, 4> presence_names{{"fresh", "known", "gone", "gone_accepted"}};

/// A schema or a table.
struct Entry {
  Presence presence = Presence::fresh;
  bool is_view = false;
  std::string identity;
  bool is_replaced = false;  ///< the identity is not the one that was accepted
  bool has_details = false;
  std::string comment;
  std::string base_comment;
  json::Array changes;          ///< from the base to the origin
  std::string accepted_labels;  ///< a digest
  bool has_lineage = false;     ///< when it was found gone
  std::string fault;            ///< why the last refresh could not see it

  bool is_gone() const { return presence >= Presence::gone; }
  bool operator==(const Entry&) const = default;
};

struct Column {
  std::string name;
  std::string origin_type;
  std::string type;
  bool is_nullable = true;
  std::string comment;

  /// Its labels hang on this. It comes from the name, as nothing else about a column lasts in every database.
  std::int32_t field_id() const;
  bool operator==(const Column&) const = default;
};

struct Details {
  std::vector<Column> columns;
  std::vector<connections::Key> keys;

  bool operator==(const Details&) const = default;
};

enum class Side : std::uint8_t {
  base,    ///< what was last agreed
  origin,  ///< what was last seen
  former,  ///< the columns that had labels when their loss was accepted
};

/// In the order of `objects`; nothing for one that the mirror lacks.
Result<std::vector<std::optional<Entry>>> read_entries(database::Transaction& transaction, TenantId tenant,
                                                       std::span<const catalog::ForeignPtr> objects);
Result<Details> read_details(database::Transaction& transaction, TenantId tenant, ObjectId table, Side side);
catalog::ForeignOutlines outlines_in(database::Database& database);

void store(catalog::Draft& draft, const catalog::Foreign& object, const Entry& entry);
void store(catalog::Draft& draft, ObjectId table, Side side, const Details& details);

}  // namespace carbon::mirror
