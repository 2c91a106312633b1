#pragma once

#include <deque>

#include "engine/duckdb/connection.h"
#include "engine/duckdb/load/input.h"
#include "engine/duckdb/load/reading.h"

namespace carbon::engine::duck {

/// The table function that gives the query at a place in Inputs::queries. Only a load's own statements may call it.
inline constexpr std::string_view input_function = "carbon_input";
/// What the paths of Inputs start with.
inline constexpr std::string_view input_scheme = "input://";

/// What DuckDB is shown of a file.
struct Excerpt {
  const Input* input = nullptr;  ///< if null, it is `text`
  Decoding decoding;
  std::uint64_t start = 0;
  std::string text;

  Result<Pieces> open() const { return input != nullptr ? open_text(*input, decoding, start) : pieces_of(text); }
};

/// All that DuckDB can reach of the load that is running; at other times, nothing. It changes only between queries.
class Inputs {
 public:
  /// Gives its path.
  std::string add(Excerpt excerpt);
  /// Raises if there is none.
  const Excerpt& at(const std::string& path) const;
  void forget(const std::string& path) { excerpts_.erase(path); }

  /// `carbon_read(text, N)` gives the value by the reading at that place, and fails if there is none. `carbon_fits`
  /// says whether there is.
  std::deque<Reading> readings;
  std::vector<std::string> queries;

  void clear();

 private:
  std::map<std::string, Excerpt> excerpts_;
  std::uint64_t added_ = 0;  ///< no path comes twice, since DuckDB caches by path
};

/// Adds their file system and their functions. `inputs` must outlive the connection.
void add_inputs(Connection& connection, Inputs& inputs);

}  // namespace carbon::engine::duck
