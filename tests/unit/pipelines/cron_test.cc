#include "pipelines/cron.h"

#include <gmock/gmock.h>

#include "base/clock.h"

namespace carbon::pipelines {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::chrono;

/// In UTC, to the minute.
std::vector<std::string> times_of(std::string_view cron, std::string_view zone, sys_seconds after, int count) {
  const Cron parsed = Cron::parse(cron, zone).value();
  std::vector<std::string> times;
  for (std::int64_t time_ms = after.time_since_epoch().count() * 1000; count > 0; --count) {
    time_ms = parsed.next_after(time_ms).value();
    times.push_back(iso_time(time_ms).substr(0, 16));
  }
  return times;
}

TEST(Cron, TakesListsRangesStepsAndNames) {
  const sys_seconds friday = sys_days(2027y / 1 / 1) + 12h;
  EXPECT_THAT(times_of("30 6 * * MON-fri", "UTC", friday, 2), ElementsAre("2027-01-04T06:30", "2027-01-05T06:30"));
  EXPECT_THAT(times_of(" */25  12,18 * * * ", "UTC", friday, 3),
              ElementsAre("2027-01-01T12:25", "2027-01-01T12:50", "2027-01-01T18:00"));
  EXPECT_THAT(times_of("0 0 * * sat-sun", "UTC", friday, 3),
              ElementsAre("2027-01-02T00:00", "2027-01-03T00:00", "2027-01-09T00:00"));
  EXPECT_THAT(times_of("0 0 29 feb *", "UTC", friday, 2), ElementsAre("2028-02-29T00:00", "2032-02-29T00:00"));
  EXPECT_THAT(times_of("@monthly", "Asia/Kolkata", friday, 1), ElementsAre("2027-01-31T18:30"));
}

TEST(Cron, TakesEitherDayWhenBothAreGiven) {
  EXPECT_THAT(times_of("0 0 5 * 7", "UTC", sys_days(2027y / 1 / 1), 3),
              ElementsAre("2027-01-03T00:00", "2027-01-05T00:00", "2027-01-10T00:00"));
}

TEST(Cron, RunsADailyTimeOnceOnTheDaysWhenTheClocksChange) {
  EXPECT_THAT(times_of("30 2 * * *", "Europe/Berlin", sys_days(2027y / 3 / 27), 3),
              ElementsAre("2027-03-27T01:30", "2027-03-28T01:00", "2027-03-29T00:30"));
  EXPECT_THAT(times_of("30 2 * * *", "Europe/Berlin", sys_days(2027y / 10 / 30), 3),
              ElementsAre("2027-10-30T00:30", "2027-10-31T00:30", "2027-11-01T01:30"));
}

TEST(Cron, LeavesNoHourOutOfAnHourlyOne) {
  EXPECT_THAT(times_of("0,30 * * * *", "Europe/Berlin", sys_days(2027y / 10 / 31), 4),
              ElementsAre("2027-10-31T00:30", "2027-10-31T01:00", "2027-10-31T01:30", "2027-10-31T02:00"));
}

TEST(Cron, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0 0 12 * * ?", "has 6"},     {"", "has 0"},
      {"60 * * * *", "no minute"},   {"* 5-2 * * *", "no hour"},
      {"*/0 * * * *", "no minute"},  {"* * 0 * *", "no day of the month"},
      {"1,,2 * * * *", "no minute"}, {"0 0 30 2 *", "never comes"}};
  for (const auto& [cron, words] : cases)
    EXPECT_THAT(Cron::parse(cron, "UTC").error().message, HasSubstr(words)) << cron;
  EXPECT_THAT(Cron::parse("@daily", "Mars/Olympus").error().message, HasSubstr("no time zone"));
}

}  // namespace
}  // namespace carbon::pipelines
