#pragma once

#include "documents/editing.h"

/// Documents as YAML, to be kept in git and compared.
namespace carbon::documents {

std::string to_yaml(const std::string& name, const Content& content);

struct Difference {
  json::Nullable<std::string> cell;
  json::OneOf<"added removed changed"> change;
  std::string before;
  std::string after;

  static json::About about() {
    return {.name = "DocumentDifference",
            .notes = {{"cell", "Null for the document's settings, and the order of its cells"}, {"before", "As YAML"}}};
  }
};
std::vector<Difference> differences(const Content& before, const Content& after);

struct Apply {
  std::string yaml;
  std::string file = "the YAML";
  bool dry_run = false;
  bool publish = true;

  static json::About about() { return {.defaults = "file dry_run publish", .notes = {{"file", "Its name in errors"}}}; }
};

struct Applied {
  json::Nullable<std::string> id;
  std::string name;
  bool created = false;
  std::vector<Difference> differences;

  static json::About about() {
    return {.notes = {{"id", "Null for a dry run of a new one"}, {"differences", "From its latest version"}}};
  }
};

/// Saves the file as a version of the document that has its name, or makes that.
Result<Applied> apply_file(const catalog::Context& context, const Apply& request);

}  // namespace carbon::documents
