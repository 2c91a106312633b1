#pragma once

#include "ontology/draft.h"

/// What the model says of the data, as SQL that makes a statement fail where it is untrue. The SQL is part of the
/// caller's own statement, so it reads the snapshots that the answer is made from, and no row that is hidden from them.
namespace carbon::ontology {

/// That no two rows of a table agree in `columns`; or, if there are `dependents`, that those which do agree in these
/// too. As in SQL's UNIQUE, a row with a null in any of them is like no other.
struct Claim {
  std::vector<Column> columns;
  std::vector<Column> dependents;
  std::string complaint;  ///< in the ontology's words alone, and without a quote
};

/// Nothing if a part of the key is masked, since different keys can then look the same.
std::optional<Claim> key_claim(const Lens& lens, const ObjectType& type);
/// What a hop needs in order to lead to one object, besides the key of that object's type. It is about the link table,
/// or without one about the table that the hop leads to.
std::optional<Claim> cardinality_claim(const Hop& hop);

/// Some rows of a side's table, as the parts of a statement that select them.
struct Selection {
  std::string from;
  std::string condition;
};

/// Adds a check of the whole table to the draft.
Result<void> check_claim(Draft& draft, const Side& side, const Claim& claim);
/// Adds one of the selected rows alone.
Result<void> check_claim_among(Draft& draft, const Side& side, const Claim& claim, const Selection& rows);
/// The side's table for a FROM clause, with the claim checked. Each mention of a foreign table sees its own moment, so
/// there the check is made on the rows as they pass. `condition` is on that side alone, and narrows such a scan.
Result<std::string> checked_table(Draft& draft, const Side& side, std::span<const Claim> claims,
                                  std::string_view condition = "true");

/// Adds checks that the foreign columns which the draft has used still have the types that the model was bound to.
void check_foreign_types(Draft& draft);

/// The one of a draft's complaints with which an engine has failed, if any.
std::optional<std::string> complaint_in(std::string_view engine_message, std::span<const std::string> complaints);

}  // namespace carbon::ontology
