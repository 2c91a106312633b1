#pragma once

#include "pipelines/materialized.h"

/// A query goes by names. So whoever can change what a name stands for, by defining a plain view or by renaming a
/// table, could have a view's principal publish what they may not read themselves. They are noted, and asked for.
namespace carbon::pipelines {

/// In the transaction of each commit, rename and undrop.
void note_author(catalog::Change& change, const catalog::Table& after, const ledger::Entry& entry);

/// The name of someone who has changed the meaning of one of these reads since the view's position, and may not read
/// what it now leads to.
Result<std::optional<std::string>> find_unfit_author(const catalog::Context& context, const MaterializedView& view,
                                                     std::span<const Read> reads, const sql::Shape& shape);

}  // namespace carbon::pipelines
