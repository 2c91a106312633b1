#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace YAML {  // NOLINT(readability-identifier-naming): the library's
class Node;
}

namespace carbon::ontology {

/// Calls `read` with the file's one document, of which `key` is a hint. What the parser or `read` throws of YAML's own
/// becomes a bad_request with the line.
Result<void> with_yaml(const std::string& text, const std::string& file, std::string_view key,
                       const std::function<void(const YAML::Node&)>& read);

}  // namespace carbon::ontology
