#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "base/crypto.h"
#include "base/files.h"
#include "base/json.h"
#include "database/database.h"

/// A backup's file: the line `carbon backup 1`, records, and the SHA-256 of all before it. A record is a letter for its
/// type, its size as 8 bytes with the highest first, and that many bytes of zstd.
namespace carbon::server {

struct Record {
  enum class Type : char {
    header = 'H',  ///< the first; JSON
    rows = 'R',    ///< JSON: a table's name, and some of its rows
    file = 'F',    ///< the key of a file in the built-in store
    bytes = 'B',   ///< the next piece of that file
  };

  Type type;
  std::string content;
};

std::string rows_text(std::string_view table, const database::Rows& rows);
/// Throws if rows_text() did not write it.
std::pair<std::string, database::Rows> parse_rows(std::string_view text);

class ArchiveReader;

/// The file gets its name, and only its owner can read it, once it is whole and durable.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(std::filesystem::path file) : file_(std::move(file)) {}
  ~ArchiveWriter();

  /// Fails if the file exists.
  Result<void> begin();
  Result<void> add(Record::Type type, std::string_view content);
  Result<void> finish();

  /// Where the next record will start.
  std::uint64_t position() const { return position_; }
  /// Reads the records between two positions again, before finish().
  Result<ArchiveReader> read_back(std::uint64_t from, std::uint64_t to) const;

 private:
  Result<void> write(std::string_view bytes);

  std::filesystem::path file_;
  std::string draft_name_;
  Descriptor draft_;
  std::uint64_t position_ = 0;
  crypto::Hasher digest_{crypto::Hasher::Algorithm::sha256};
};

class ArchiveReader {
 public:
  /// Reads the whole file once, and fails unless it is a backup and is undamaged.
  static Result<ArchiveReader> open(const std::filesystem::path& file);

  /// Nothing at the end.
  Result<std::optional<Record>> next();

 private:
  friend class ArchiveWriter;

  Result<std::string> read(std::uint64_t count);

  std::ifstream in_;
  std::uint64_t left_ = 0;
};

}  // namespace carbon::server
