#include "upkeep/procedures.h"

#include <gtest/gtest.h>

namespace carbon::upkeep {
namespace {

TEST(ProcedureSql, CompactionHasThePolicysThresholdsAndKeepsPartialProgress) {
  EXPECT_EQ(compaction_sql(*sql::engine_named("spark").value(), {{"prod", "w_1"}, "ds_2"}, 5, 6'000'000'000),
            "CALL system.rewrite_data_files(table => '`prod.w_1`.ds_2', options => map('min-input-files', '5',"
            " 'delete-file-threshold', '5', 'partial-progress.enabled', 'true', 'remove-dangling-deletes', 'true',"
            " 'min-file-size-bytes', '6000000000'))");
}

TEST(ProcedureSql, ManifestsAreRewrittenWithIcebergsDefaults) {
  EXPECT_EQ(manifest_rewrite_sql(*sql::engine_named("spark").value(), {{"prod", "w_1"}, "ds_2"}),
            "CALL system.rewrite_manifests(table => '`prod.w_1`.ds_2')");
}

}  // namespace
}  // namespace carbon::upkeep
