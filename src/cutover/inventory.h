#pragma once

#include "base/dotted.h"
#include "cutover/remote.h"
#include "state/names.h"

/// What an upstream holds.
namespace carbon::cutover {

struct Item {
  std::string kind;
  catalog::TableName source;

  // Known once it has been inspected:
  std::vector<std::string> locations;
  std::int64_t snapshots = 0;
  std::vector<std::string> problems;  ///< why it cannot be fronted
  std::vector<std::string> losses;
  std::vector<std::string> overlaps;  ///< the others whose locations touch its own
};

struct Inventory {
  std::vector<Levels> namespaces;
  std::vector<Item> items;
  std::map<std::string, std::string> unlisted;  ///< the namespaces that could not be read, and why
};

/// Puts the question `browse` or `inspect` to an upstream.
using Ask = std::function<Result<json::Value>(std::string_view question, const json::Object& request)>;
Ask ask_directly(Remote& upstream);

/// Is told what is being done. The work gives up with its failure.
using Progress = std::function<Result<void>(const std::string& doing)>;

/// Names alone, from every level.
Result<Inventory> walk(const Ask& ask, const Progress& progress);
/// The same, with each item inspected.
Result<Inventory> survey(const Ask& ask, const Progress& progress);

using carbon::dotted;
std::string dotted(const catalog::TableName& name);

}  // namespace carbon::cutover
