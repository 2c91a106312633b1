#pragma once

#include "base/json.h"

/// Between YAML and the values of JSON. What is written reads back as the same.
namespace carbon::documents {

/// A scalar without quotes is a number or a boolean if JSON would take it for one. `file` is its name in errors.
Result<json::Value> read_yaml(const std::string& text, const std::string& file);
std::string write_yaml(const json::Value& value);

}  // namespace carbon::documents
