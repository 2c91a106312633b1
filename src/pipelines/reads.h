#pragma once

#include "state/state.h"
#include "tenancy/table_id.h"

namespace carbon::pipelines {

/// Something that a view's query reads, as it was at one position of the ledger.
struct Read {
  /// A mapping table is read by a policy that restricts the view's principal.
  enum class Kind : std::uint8_t { table, view, foreign, mapping };

  catalog::Path name;
  Kind kind = Kind::table;
  tenancy::TableId table;  ///< nil if nothing has the name
  std::string form;        ///< while it is equal, the query means the same by the name
  std::optional<std::int64_t> snapshot;
  std::optional<std::int64_t> written_ms;  ///< while it is equal, so are the rows
  std::string protection;                  ///< a digest of its policies and its columns' tags
  std::string restriction;                 ///< of the view's principal; in() leaves it alone

  /// Of what has that name there.
  Read in(const catalog::State& state) const;
  /// Whether a view that has read the one needs no refresh for the other.
  bool is_like(const Read& other) const {
    return form == other.form && written_ms == other.written_ms && protection == other.protection;
  }
};
inline constexpr EnumNames<Read::Kind, 4> read_kinds{{"table", "view", "foreign", "mapping"}};
constexpr const auto& names_of(Read::Kind) { return read_kinds; }

catalog::Path name_in(const catalog::State& state, const catalog::Table& table);
/// The live table or view, or null.
catalog::TablePtr table_at(const catalog::State& state, const catalog::Path& name);
catalog::TableName table_name(const catalog::Path& name);

}  // namespace carbon::pipelines
