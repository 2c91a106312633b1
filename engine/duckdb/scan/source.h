#pragma once

#include "engine/duckdb/file_system.h"
#include "engine/duckdb/scan/deletes.h"
#include "engine/lake/catalog_client.h"
#include "iceberg/scan/name_mapping.h"
#include "iceberg/time_travel.h"
#include "iceberg/write/conflicts.h"

namespace duckdb {
class TableCatalogEntry;
}

namespace carbon::engine::duck {

struct Screen;

/// A table at one version, as a statement reads it. Safe to share between threads once its scans have begun.
class Source {
 public:
  Source(lake::Table of, iceberg::TableVersion at, std::vector<iceberg::Field> read, OpenableFiles& openable);

  /// Gives the number under which the statement knows the file.
  std::uint64_t note_opened(const iceberg::TaskPtr& task);
  iceberg::TaskPtr opened(std::uint64_t number);
  /// Of a scan that has begun.
  void note_filter(const iceberg::Expression& filter);
  /// What its screen leaves.
  iceberg::Expression base_filter() const;
  /// All that its scans have read, or would have.
  iceberg::ReadSet read_set();

  const lake::Table table;
  const iceberg::TableVersion version;
  /// Its columns. One may have the reserved id of a column of row lineage.
  const std::vector<iceberg::Field> fields;
  OpenableFiles& files;
  const iceberg::Scan whole;  ///< for its layouts and columns
  /// One that cannot be read fails only the files that need it.
  const Result<std::optional<std::vector<iceberg::MappedField>>> name_mapping;
  Deletes deletes{*this};

  /// If set, it reads these in place of a snapshot.
  std::optional<std::vector<iceberg::TaskPtr>> tasks;
  /// Of a data file that is in here, only these rows are read.
  std::map<std::string, iceberg::Positions, std::less<>> only;
  std::shared_ptr<const Screen> screen;
  /// With a screen, the name of each hidden column that a write needs. No statement can know it.
  const std::string hidden_name = Uuid::random().hex();
  duckdb::TableCatalogEntry* entry = nullptr;

 private:
  std::mutex mutex_;
  std::vector<iceberg::TaskPtr> opened_;
  std::map<std::string_view, std::uint64_t> numbers_;  ///< by path
  std::vector<iceberg::Expression> filters_;
};

/// The files of a source that a filter leaves. They are planned when they are first needed.
class Selection {
 public:
  Selection(std::shared_ptr<Source> of, iceberg::Expression by, std::size_t at)
      : source(std::move(of)), filter(std::move(by)), place(at) {}

  /// Raises a failure.
  const std::vector<iceberg::TaskPtr>& tasks();
  /// For a filter that is known only once the scan begins.
  std::shared_ptr<Selection> narrowed(const iceberg::Expression& by);

  const std::shared_ptr<Source> source;
  const iceberg::Expression filter;
  const std::size_t place;

 private:
  std::mutex mutex_;
  std::optional<std::vector<iceberg::TaskPtr>> tasks_;
};

}  // namespace carbon::engine::duck
