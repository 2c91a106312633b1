#pragma once

#include "sql/load.h"
#include "sql/protocol.h"

namespace carbon::engine::duck {

/// One file of a load, whose bytes Carbon gives for its ticket. Safe to share between threads.
class Input {
 public:
  /// `on_read` is told the size of each piece that has come.
  Input(const sql::SessionSetup& setup, sql::LoadFile of, std::function<void(std::size_t)> on_read)
      : file(std::move(of)), setup_(setup), on_read_(std::move(on_read)) {}

  const sql::LoadFile file;

  Result<void> read(std::uint64_t offset, std::span<char> out) const;

 private:
  const sql::SessionSetup& setup_;
  const std::function<void(std::size_t)> on_read_;
};

/// How a file's bytes become UTF-8.
struct Decoding {
  std::string compression;  ///< as Arrow names it; empty for none
  std::string encoding;     ///< empty for UTF-8
  bool unifies_line_ends = false;

  bool changes_bytes() const { return !compression.empty() || !encoding.empty() || unifies_line_ends; }
};

/// Gives the next piece of a text, and an empty one at its end. For one thread at a time.
using Pieces = std::move_only_function<Result<std::string>()>;

/// From that byte of the decoded text on. It borrows the input.
Result<Pieces> open_text(const Input& input, const Decoding& decoding, std::uint64_t start = 0);
Pieces pieces_of(std::string text);

}  // namespace carbon::engine::duck
