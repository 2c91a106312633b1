#pragma once

#include "pipelines/runs.h"
#include "sql/engines.h"

/// Which method a refresh takes, and why.
namespace carbon::pipelines {

struct Choice {
  Method method = Method::none;
  std::string reason;
  std::vector<sql::Refresh::Source> sources;  ///< of an incremental one
};

/// For an EXPLAIN: how the views below will have been refreshed, by the tables that they write.
using Foreseen = std::map<ObjectId, Method>;

/// `now` has each of the view's reads as the refresh is to find it.
Result<Choice> choose_method(const catalog::Context& context, const catalog::State& state, const MaterializedView& view,
                             std::span<const Read> now, const Foreseen& foreseen = {});

/// What the refreshes of a query will do when rows are added to its sources.
Choice usual_method(const sql::Shape& shape, Mode mode, bool sets_aside, const sql::Engine& engine);
Choice asked_for_full();

/// A plain view may stand for tables that the view's readers cannot see. So only those that the query names are told.
bool is_named_in(const Definition& definition, const catalog::Path& source);
std::string title_of(const Definition& definition, const catalog::Path& source);

}  // namespace carbon::pipelines
