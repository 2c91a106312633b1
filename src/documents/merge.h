#pragma once

#include "documents/content.h"

namespace carbon::documents {

enum class Overrule : bool { no, yes };

/// Both sides' changes to `base`, field by field and cell by cell. Where both have moved tiles or cells, or with
/// `overrule`, mine counts. Fails with commit_failed, and names the cells, if both have changed anything else in
/// different ways.
Result<Content> merged(const Content& base, const Content& mine, const Content& theirs, std::string_view their_name,
                       Overrule overrule);

}  // namespace carbon::documents
