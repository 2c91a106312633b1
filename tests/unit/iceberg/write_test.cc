#include <gmock/gmock.h>

#include <random>
#include <ranges>

#include "base/limits.h"
#include "base/text.h"
#include "iceberg/scan/positions.h"
#include "iceberg/table_creation.h"
#include "iceberg/write/faults.h"
#include "iceberg/write/metrics.h"
#include "iceberg/write/partition.h"
#include "iceberg/write/totals.h"

namespace carbon::iceberg::write_test {
namespace {

using Part = ContentFile::Part;
using ::testing::ElementsAre;

/// A table of `id` and `v`, partitioned by the first, with its files in memory.
class TableInMemory {
 public:
  explicit TableInMemory(int format_version) {
    CreateTable request{.properties = {{"format-version", std::to_string(format_version)}}};
    request.schema.fields = {{1, "id", false, {TypeKind::int64}}, {2, "v", false, {TypeKind::string}}};
    request.spec.fields = {{1000, 1, "id", {}}};
    metadata = new_table_metadata(request, "11111111-1111-4111-8111-111111111111", "s3://b/t", 1).value();
  }

  TableFile file(const std::string& path, Int128 id, std::int64_t rows) const {
    ContentFile::Parts parts{path, "PARQUET"};
    append_partition_field(parts[std::to_underlying(Part::partition)], metadata.default_spec().fields[0],
                           {TypeKind::int64}, id)
        .value();
    TableFile made;
    made.file.record_count = made.file.size_bytes = rows;
    made.file.pack(parts);
    return made;
  }

  Result<void> commit(FileChange change) {
    SnapshotWriter writer(std::move(change), [this](const std::string& path, std::string bytes) {
      stored_[path] = std::move(bytes);
      return Result<void>();
    });
    CARBON_ASSIGN(const TableCommit made, writer.commit_to(metadata, manifests, 2));
    metadata = apply_updates(metadata, "s3://b/t/metadata.json", made.updates, 2).value().value();
    return {};
  }

  std::vector<TaskPtr> tasks() { return plan_tasks(scan_of(metadata, metadata.current_snapshot()), manifests).value(); }

  TableMetadata metadata;
  Manifests manifests{
      {.fetch = [this](const std::string& path, std::size_t) { return stored_.at(path); }, .max_bytes = 64 * mib}};

 private:
  std::map<std::string, std::string> stored_;
};

class InEachFormat : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(SnapshotWriter, InEachFormat, ::testing::Values(1, 2, 3));

TEST_P(InEachFormat, FilesKeepTheirNumbersAndTotalsStayExactWhileManifestsMerge) {
  using Numbers = std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>;
  TableInMemory table(GetParam());
  std::map<std::string, Numbers> model;
  std::seed_seq seed{GetParam()};
  std::mt19937 random(seed);
  for (int step = 1; step <= 100; ++step) {
    const std::string path = fmt::format("s3://b/t/{}", step);
    FileChange change{.added = {table.file(path, random() % 5, 10)}};
    if (step % 10 == 0)
      change.removed.insert(model.extract(std::next(model.begin(), static_cast<int>(random() % model.size()))).key());
    model[path] = {GetParam() >= 2 ? step : 0,
                   GetParam() >= 3 ? std::optional(table.metadata.next_row_id) : std::nullopt};
    ASSERT_TRUE(table.commit(change));

    std::map<std::string, Numbers> found;
    for (const TaskPtr& task : table.tasks())
      found[std::string(task->data.file.path())] = {task->data.file.sequence_number, task->data.file.first_row_id};
    ASSERT_EQ(found, model);
    const Snapshot* current = table.metadata.current_snapshot();
    ASSERT_EQ(totals_in(current->summary.fields()).value().records, 10 * std::ssize(model));
    ASSERT_LE(table.manifests.list_of(current).value()->manifests.size(), 24U);
  }
  EXPECT_EQ(find_faults(table.metadata, table.manifests).value().counts.total(), 0);
}

TEST(SnapshotWriter, RefusesToRemoveAFileThatIsGone) {
  TableInMemory table(2);
  ASSERT_TRUE(table.commit({.added = {table.file("a", 1, 1), table.file("b", 1, 1)}}));
  EXPECT_TRUE(table.commit({.removed = {"a"}}));
  EXPECT_TRUE(failed_with(table.commit({.removed = {"a", "b"}}), ErrorKind::commit_failed));
  EXPECT_EQ(table.tasks().size(), 1U);
}

TEST(Repair, ADeleteFileIsMovedToThePartitionOfItsDataFileAndKeepsItsSequenceNumber) {
  TableInMemory table(2);
  const auto deletes = [&](const std::string& path, Int128 id) {
    TableFile made = table.file(path, id, 1);
    ContentFile::Parts parts = made.file.unpack();
    parts[std::to_underlying(Part::referenced_file)] = "data";
    made.file.pack(parts);
    made.file.content = Content::position_deletes;
    return made;
  };
  ASSERT_TRUE(table.commit({.added = {table.file("data", 1, 5)}}));
  ASSERT_TRUE(table.commit({.added = {deletes("right", 1), deletes("wrong", 2)}}));
  const Faults faults = find_faults(table.metadata, table.manifests).value();
  EXPECT_THAT(faults.restated, ElementsAre(::testing::Key("wrong")));

  ASSERT_TRUE(table.commit({.restated = faults.restated, .keeps_rows = true}));
  EXPECT_EQ(find_faults(table.metadata, table.manifests).value().counts.total(), 0);
  const TaskPtr task = table.tasks().at(0);
  ASSERT_EQ(task->deletes.size(), 2U);
  for (const auto& each : task->deletes) EXPECT_EQ(each->file.sequence_number, 2);
}

std::pair<std::string, std::string> bounds_of_text(const std::string& text) {
  FileMetrics metrics;
  metrics[1].add(Value(text));
  ContentFile::Parts parts;
  set_metrics(parts, metrics, {{1, {.type = {TypeKind::string}, .length = 2}}});
  ContentFile file;
  file.pack(parts);
  return {std::string(file.bytes(Part::lower_bounds, 1).value_or("none")),
          std::string(file.bytes(Part::upper_bounds, 1).value_or("none"))};
}

TEST(Metrics, ABoundOfTextIsCutBetweenCharactersAndStaysAroundItsValue) {
  EXPECT_THAT(bounds_of_text("aÁ"), ::testing::Pair("aÁ", "aÁ"));
  EXPECT_THAT(bounds_of_text("aÁv"), ::testing::Pair("aÁ", "aÂ"));
  EXPECT_THAT(bounds_of_text("a\u007Fv"), ::testing::Pair("a\u007F", "a\u0080"));
  EXPECT_THAT(bounds_of_text("a\uD7FFv"), ::testing::Pair("a\uD7FF", "a\uE000"));
  EXPECT_THAT(bounds_of_text("a\U0010FFFFv"), ::testing::Pair("a\U0010FFFF", "b"));
  EXPECT_THAT(bounds_of_text("\U0010FFFF\U0010FFFFv"), ::testing::Pair("\U0010FFFF\U0010FFFF", "none"));
}

TEST(Positions, ADeletionVectorReadsBackAndNoneWithAByteChangedOrCutOffDoes) {
  Positions positions;
  for (const std::uint64_t position : {0ULL, 65'536ULL, 1ULL << 40U}) positions.add(position);
  const std::string blob = positions.to_vector();
  std::vector<std::uint64_t> found;
  Positions::of_vector(blob).value().for_each(1, UINT64_MAX, [&](std::uint64_t each) { found.push_back(each); });
  EXPECT_THAT(found, ElementsAre(65'536, 1ULL << 40U));
  for (std::size_t at = 0; at < blob.size(); ++at) {
    std::string changed = blob;
    ++changed[at];
    EXPECT_FALSE(Positions::of_vector(changed)) << at;
    EXPECT_FALSE(Positions::of_vector(blob.substr(0, at))) << at;
  }
}

}  // namespace
}  // namespace carbon::iceberg::write_test
