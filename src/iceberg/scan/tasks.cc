#include "iceberg/scan/tasks.h"

#include <algorithm>

#include "iceberg/scan/pruning.h"
#include "iceberg/scan/scan_files.h"

namespace carbon::iceberg {
namespace {

TableFile copy_of(const PlannedFile& planned) {
  TableFile copy{*planned.file, planned.layout->spec->id};
  copy.file.sequence_number = planned.sequence_number;
  copy.file.first_row_id = planned.first_row_id;
  return copy;
}

}  // namespace

std::vector<const ContentFile*> Task::own_deletes() const {
  std::vector<const ContentFile*> own;
  for (const auto& each : deletes) {
    if (each->file.only_target() == data.file.path()) own.push_back(&each->file);
  }
  return own;
}

Result<std::vector<TaskPtr>> plan_tasks(const Scan& scan, Manifests& manifests) {
  std::vector<TaskPtr> tasks;
  std::map<const PlannedFile*, std::shared_ptr<const TableFile>> shared;
  CARBON_TRY(scan_files(scan, manifests, [&](const PlannedFile& data, std::span<const PlannedFile* const> deletes) {
    Task task{copy_of(data)};
    for (const PlannedFile* each : deletes) {
      std::shared_ptr<const TableFile>& copy = shared[each];
      if (!copy) copy = std::make_shared<const TableFile>(copy_of(*each));
      task.deletes.push_back(copy);
    }
    tasks.push_back(std::make_shared<const Task>(std::move(task)));
    return Result<void>();
  }));
  std::ranges::stable_sort(tasks, {}, [](const TaskPtr& task) { return task->data.file.sequence_number; });
  return tasks;
}

bool may_match(const Scan& scan, const TableFile& data) {
  return scan.layouts.at(data.spec_id).may_hold(data.file) && columns_may_match(scan.filter.expression, data.file);
}

}  // namespace carbon::iceberg
