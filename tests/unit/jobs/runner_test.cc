#include <cstdlib>
#include <thread>

#include "catalog/fixture.h"
#include "database/postgres.h"
#include "server/parts.h"
#include "sql/engines.h"

namespace carbon::testing {
namespace {

using jobs::State;
using namespace std::chrono_literals;

/// The URL of an empty database. With it, the suite runs there and not on SQLite.
const char* postgres_url() { return std::getenv("CARBON_TEST_POSTGRES"); }  // NOLINT(concurrency-mt-unsafe)

/// The kinds that the server has, without their work.
const std::vector<jobs::Kind>& declared_kinds() {
  static const std::vector<jobs::Kind> kinds = [] {
    const auto database = must(database::open_scratch_sqlite());
    OneMasterKey keys;
    catalog::Catalog catalog{{.engines = sql::known_engines()}, *database, system_clock(), keys, nullptr};
    const server::Parts parts(catalog, {}, {});
    std::vector<jobs::Kind> all;
    for (const jobs::Kind* kind : catalog.jobs.kinds()) {
      all.push_back(*kind);
      all.back().run = nullptr;
      all.back().finders.clear();
    }
    return all;
  }();
  return kinds;
}

void await_that(const std::function<bool()>& holds) {
  for (const Instant end = this_instant() + 60s; !holds(); std::this_thread::sleep_for(1ms)) {
    if (this_instant() > end) throw std::runtime_error("The runner never got there");
  }
}

/// Two replicas' runners. A job's work goes on until it is given an outcome, or its lease says to stop.
class Jobs : public ::testing::TestWithParam<std::size_t> {
 protected:
  Jobs() {
    must(database::migrate(*db));
    must(db->write({{"DELETE FROM jobs"}, {"DELETE FROM builtin_store"}}));
    must(catalog::set_up_platform(host, {"a secret of the tests"}));
    set_paused(false);
    tenant = must(catalog::create_tenant(platform(),
                                         {.name = "jobs", .env = "dev", .storage = "builtin", .engine = "duckdb"}))
                 ->id;
    kind.history = 10;
    kind.max_running_per_tenant = 1;
    kind.run = [this](jobs::Lease& lease) -> Result<jobs::Next> {
      ++runs;
      for (; !is_released; std::this_thread::sleep_for(1ms)) CARBON_TRY(lease.check());
      return outcome;
    };
    first.add(kind);
    second.add(kind);
  }

  catalog::Context platform() {
    const identity::Caller caller =
        must(catalog::authenticate_client(host, "admin", "a secret of the tests", this_instant()));
    return must(catalog::Context::in_platform(host, caller, {"test"}, Blocking::allowed));
  }

  void set_paused(bool paused) {
    must(host.states.change({}, [&](catalog::Draft& draft) -> Result<void> {
      draft.put(catalog::Document::of(catalog::PlatformSettings{.paused = paused}));
      draft.record(catalog::system_caller(), {.type = "platform.settings-updated"});
      return {};
    }));
  }

  jobs::Job queue(std::string key = "builtin") {
    const database::Statement insert = jobs::enqueue({tenant, std::string(kind.name), std::move(key)}, clock.now_ms());
    return jobs::mapping().read(must(db->write_returning(insert)).at(0));
  }

  jobs::Job now(const jobs::Job& job) { return must(jobs::find(*db, tenant, job.id)).value(); }

  /// It polls meanwhile, as a runner that has been started does.
  void await_state(jobs::Runner& runner, const jobs::Job& job, State state) {
    await_that([&] {
      if (now(job).state == state) return true;
      must(runner.poll());
      return false;
    });
  }

  void start_on(jobs::Runner& runner, int run) {
    await_that([&] { return runs >= run || !runner.poll(); });
    ASSERT_EQ(runs, run);
  }

  /// After a crash, a stall, a stop or a pause.
  void expect_it_to_go_on_as_its_kind_says(const jobs::Job& job, std::string_view reason) {
    const int runs_before = runs;
    is_released = true;
    await_state(second, job, kind.resumes ? State::succeeded : State::interrupted);
    EXPECT_EQ(runs, runs_before + (kind.resumes ? 1 : 0));
    EXPECT_THAT(now(job).error.value_or("none"), ::testing::HasSubstr(kind.resumes ? "none" : reason));
  }

  Result<void> confirm(const jobs::Lease& lease) {
    return host.states.change(tenant, [&](catalog::Draft& draft) { return lease.confirm(draft); });
  }

  jobs::Runner another_runner() { return {host.registry, host.states, host.stores, *db, clock}; }

  TemporaryFolder folder;
  ManualClock clock;
  std::unique_ptr<database::Database> db =
      must(postgres_url() != nullptr ? database::open_postgres({postgres_url()})
                                     : database::open_sqlite(folder.path() / "carbon.db"));
  OneMasterKey keys;
  catalog::Catalog host{{.engines = sql::known_engines()},
                        *db,
                        clock,
                        keys,
                        must(storage::BuiltinStore::open({folder.path() / "store", "s"}, clock))};
  TenantId tenant;
  jobs::Kind kind = declared_kinds().at(GetParam());
  std::atomic<int> runs = 0;
  std::atomic<bool> is_released = false;
  Result<jobs::Next> outcome;
  jobs::Runner first = another_runner();
  jobs::Runner second = another_runner();
};

TEST_P(Jobs, AfterACrashAnotherReplicaWaitsForTheLeaseAndNoLonger) {
  const jobs::Job job = queue();
  must(first.take(job));
  clock.advance_ms(jobs::lease_ms);
  must(second.poll());
  EXPECT_EQ(now(job).state, State::running);
  EXPECT_EQ(runs, 0);
  clock.advance_ms(1);
  expect_it_to_go_on_as_its_kind_says(job, "was lost");
}

TEST_P(Jobs, AServerWithADatabaseOfItsOwnDoesNotWaitAfterACrash) {
  const jobs::Job job = queue();
  must(first.take(job));
  must(second.recover_own());
  if (db->is_shared()) {
    must(second.poll());
    EXPECT_EQ(now(job).state, State::running);
  } else {
    expect_it_to_go_on_as_its_kind_says(job, "was lost");
  }
}

TEST_P(Jobs, HeartbeatsKeepALeaseAndAReplicaThatStallsLosesIt) {
  const jobs::Job job = queue();
  const jobs::LeasePtr lease = must(first.take(job));
  for (int beat = 0; beat < 3; ++beat) {
    clock.advance_ms(jobs::lease_ms - 1);
    must(first.send_heartbeats());
    must(second.poll());
  }
  must(confirm(*lease));
  clock.advance_ms(jobs::lease_ms + 1);
  expect_it_to_go_on_as_its_kind_says(job, "was lost");

  const State ended = now(job).state;
  EXPECT_TRUE(fails(confirm(*lease), ErrorKind::canceled, "lease was lost"));
  must(first.finish(*lease, unprocessable("Too late")));
  EXPECT_EQ(now(job).state, ended);
  must(first.send_heartbeats());
  EXPECT_TRUE(fails(lease->check(), ErrorKind::canceled, "lease was lost"));
}

TEST_P(Jobs, ACancellationStopsTheWorkAndStands) {
  const jobs::Job job = queue();
  start_on(first, 1);
  must(db->write({jobs::cancel(job, "Ada canceled the run", clock.now_ms())}));
  must(first.send_heartbeats());
  // With one thread for the tenant, the next job starts only once the work has stopped.
  const jobs::Job next = queue();
  start_on(first, 2);
  is_released = true;
  await_state(first, next, State::succeeded);
  EXPECT_EQ(now(job).state, State::canceled);
  EXPECT_EQ(now(job).error, "Ada canceled the run");
}

TEST_P(Jobs, APauseHoldsBackAndStopsOnlyTheKindsThatSaySo) {
  const jobs::Job job = queue();
  start_on(first, 1);
  set_paused(true);
  must(first.send_heartbeats());
  if (!kind.stops_while_paused) {
    is_released = true;
    await_state(first, job, State::succeeded);
    await_state(first, queue(), State::succeeded);
    return;
  }
  await_that([&] { return now(job).state != State::running; });
  const jobs::Job held = queue("another");
  must(first.poll());
  first.stop();
  EXPECT_EQ(now(held).started_ms, std::nullopt);
  must(db->write({jobs::withdraw(tenant, kind.name, "another")}));
  set_paused(false);
  expect_it_to_go_on_as_its_kind_says(job, "was paused");
}

TEST_P(Jobs, StoppingTheServerInterruptsTheWork) {
  const jobs::Job job = queue();
  start_on(first, 1);
  first.stop();
  expect_it_to_go_on_as_its_kind_says(job, "was stopped");
}

TEST_P(Jobs, AFailureIsTriedAgainAfterTheBackOffOrEndsTheJob) {
  outcome = unprocessable("It broke");
  is_released = true;
  const jobs::Job job = queue();
  if (!kind.backoff) return await_state(first, job, State::failed);
  for (const std::int64_t failures : {1, 2}) {
    await_that([&] { return now(job).failures == failures || !first.poll(); });
    const std::int64_t pause_ms = std::min(kind.backoff->first_ms * failures, kind.backoff->longest_ms);
    EXPECT_EQ(now(job).due_ms, clock.now_ms() + pause_ms);
    EXPECT_EQ(now(job).error, "It broke");
    // As a replica does that saw it due before this failure.
    EXPECT_EQ(must(jobs::Lease::take(host.states, *db, kind, tenant, job.id, clock.now_ms(), clock.now_ms())), nullptr);
    clock.advance_ms(pause_ms);
  }
  EXPECT_EQ(runs, 2);
}

TEST_P(Jobs, RequestsJoinAPendingJobAndFollowARunningOne) {
  const jobs::Job job = queue();
  EXPECT_EQ(queue().id, job.id);
  start_on(first, 1);
  queue();
  is_released = true;
  await_that(
      [&] { return (runs == 2 && !must(jobs::find_unfinished(*db, tenant, kind.name, "builtin"))) || !first.poll(); });
  EXPECT_EQ(must(jobs::read_history(*db, tenant, std::nullopt, INT64_MAX, {})).size(), 2U);
}

TEST_P(Jobs, AReplicaWithoutTheBuiltInStoreTakesOnlyWhatDoesNotNeedIt) {
  catalog::Stores none(*db, clock, host.keyrings, nullptr, 1s);
  jobs::Runner without(host.registry, host.states, none, *db, clock);
  without.add(kind);
  is_released = true;
  const jobs::Job job = queue();
  if (kind.needs_store == jobs::NeedsStore::no) {
    await_state(without, job, State::succeeded);
  } else {
    for (int poll = 0; poll < 5; ++poll) must(without.poll());
    without.stop();
    EXPECT_EQ(now(job).started_ms, std::nullopt);
    await_state(first, job, State::succeeded);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryKind, Jobs, ::testing::Range(std::size_t{0}, declared_kinds().size()),
                         [](const auto& each) {
                           std::string name(declared_kinds()[each.param].name);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace

}  // namespace carbon::testing
