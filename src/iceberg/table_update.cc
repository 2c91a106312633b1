
#include "iceberg/table_update.h"

namespace carbon::iceberg {
namespace {

template <class... Updates>
bool is_one_of(const TableUpdate& update) {
  return (std::holds_alternative<Updates>(update) || ...);
}

}  // namespace

bool touches_data(const TableUpdate& update) {
  return is_one_of<AddSnapshot, RemoveSnapshots, SetSnapshotRef, RemoveSnapshotRef, SetStatistics, RemoveStatistics,
                   SetPartitionStatistics, RemovePartitionStatistics, AddEncryptionKey, RemoveEncryptionKey>(update);
}

std::string_view action_of(const TableUpdate& update) {
  return std::visit([]<class Update>(const Update&) { return Update::action; }, update);
}

}  // namespace carbon::iceberg
