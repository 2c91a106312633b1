#include "state/memory.h"

#include "support.h"

namespace carbon::testing {
namespace {

using catalog::StatePtr;

StatePtr state_at(std::int64_t seq) {
  auto state = std::make_shared<catalog::State>();
  state->revision = {seq, Uuid::random()};
  return state;
}

/// Later than every instant before the call.
Instant tick() {
  const Instant before = this_instant();
  while (this_instant() == before) {
  }
  return this_instant();
}

TEST(Memory, ServesOnlyRequestsThatArrivedBeforeItWasLastConfirmed) {
  catalog::TenantMemory known;
  const StatePtr state = state_at(1);
  const Instant earlier = tick();
  known.offer(state, tick());
  const Instant later = tick();
  EXPECT_EQ(known.as_of(earlier), state);
  EXPECT_EQ(known.as_of(later), nullptr);
  EXPECT_FALSE(known.confirm(state_at(1)->revision, tick()));
  EXPECT_EQ(known.as_of(later), nullptr);
  EXPECT_TRUE(known.confirm(state->revision, tick()));
  EXPECT_EQ(known.as_of(later), state);
}

TEST(Memory, ASlowReadDoesNotUndoACommitButALaterOneShowsARewind) {
  catalog::TenantMemory known;
  const StatePtr committed = state_at(5);
  const Instant committing = tick();
  const Instant reading = tick();
  known.offer(committed, committing);
  known.offer(state_at(4), reading);
  EXPECT_EQ(known.last(), committed);
  EXPECT_EQ(known.as_of(committing), nullptr);

  const StatePtr rewound = state_at(2);
  known.offer(rewound, tick());
  EXPECT_EQ(known.as_of(reading), rewound);
}

TEST(Memory, AfterAnUnknownOutcomeOnlyAReadUnderTheLockIsBelieved) {
  catalog::TenantMemory known;
  const StatePtr state = state_at(1);
  known.offer(state, tick());
  known.doubt();
  known.offer(state, tick());
  EXPECT_EQ(known.as_of({}), nullptr);
  known.settle(state, tick());
  EXPECT_EQ(known.as_of({}), state);
}

}  // namespace
}  // namespace carbon::testing
