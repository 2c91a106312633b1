#include "sql/probes.h"

#include "sql/worker.h"

namespace carbon::sql {
namespace {

constexpr std::chrono::seconds probe_timeout{45};

}  // namespace

void Probes::look(const std::function<void(const Findings&)>& done) {
  // Each request that waits has a connection, and those are limited.
  std::ignore = pool_.submit("", [this, done, asked = this_instant()] {
    if (looked_at_ < asked) {
      looked_at_ = this_instant();
      for (const Engine& engine : all_engines())
        findings_[engine.name] = without_exceptions([&] { return probe(engine); });
    }
    done(findings_);
  });
}

Result<void> Probes::probe(const Engine& engine) const {
  const Instant end = this_instant() + probe_timeout;
  CARBON_ASSIGN(const auto worker, Worker::start(options_, {.engine = std::string(engine.name), .probe = true}));
  CARBON_TRY(worker->receive([&] -> Result<void> {
    if (stopping_) return unavailable("Carbon is stopping");
    if (this_instant() > end) return unavailable("It gave no answer in {} s", probe_timeout.count());
    return {};
  }));
  return {};
}

}  // namespace carbon::sql
