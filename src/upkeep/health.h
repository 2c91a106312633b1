#pragma once

#include "iceberg/write/faults.h"
#include "upkeep/open_table.h"
#include "upkeep/step.h"

namespace carbon::upkeep {

struct Health {
  struct Small {
    Amount amount;
    std::int64_t below_bytes = 0;

    static json::About about() { return {.flat = "amount"}; }
  };

  struct Deletes {
    Amount position;
    Amount equality;
    Amount vectors;
  };

  struct Snapshots {
    std::size_t total = 0;
    std::int64_t expired = 0;
  };

  struct Reclaimable {
    std::int64_t bytes = 0;
    Amount expired;
    Amount orphans;
  };

  struct Faults {
    iceberg::Faults::Counts counts;

    static json::About about() {
      return {.flat = "counts",
              .notes = {{"misplaced_deletes", "Delete files that are not in their data file's partition"},
                        {"wrong_bounds", "Data files with a wrong bound"},
                        {"misplaced_rows", "Data files whose rows may belong in other partitions"},
                        {"wrong_types", "Data files that store a fixed as a binary"},
                        {"wrong_summaries", "Of manifests, and of the current snapshot"}}};
    }
  };

  std::string table_id;
  Amount data_files;
  Small small_files;
  Deletes delete_files;
  Amount manifests;
  Snapshots snapshots;
  Reclaimable reclaimable;
  Faults faults;
  Policy policy;
  std::vector<std::string> advice;

  static json::About about() { return {.name = "TableHealth"}; }
};

/// It reads every manifest, and lists the table's locations.
Result<Health> health_of(const OpenTable& opened);

}  // namespace carbon::upkeep
