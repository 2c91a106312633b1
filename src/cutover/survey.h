#pragma once

#include "cutover/remote.h"

/// What an upstream holds, for people who plan a move. These only read.
namespace carbon::cutover {

struct Browse {
  Path space;

  static json::About about() { return {.defaults = "namespace"}; }
};

/// What is directly in a namespace.
struct Contents {
  std::set<std::string> namespaces;
  std::set<std::string> tables;
  std::set<std::string> views;
};

Result<Contents> browse(Remote& upstream, const Browse& request);

struct Inspect {
  Kind kind = Kind::table;
  TableName source;

  static json::About about() { return {.defaults = "kind"}; }
};

struct Inspection {
  std::vector<std::string> locations;
  std::size_t snapshots = 0;
  std::vector<std::string> problems;  ///< why Carbon would refuse it
  std::vector<std::string> losses;
};

Result<Inspection> inspect(Remote& upstream, const Inspect& request);

}  // namespace carbon::cutover
