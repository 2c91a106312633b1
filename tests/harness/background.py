"""A server's background jobs and stored deadlines, for tests that would otherwise wait for a time to pass."""

import re
import time

from harness.api import at_least, eventually

DAY_SECONDS = 86400
LEASE_MS = 15_000
KEY_HORIZON_SECONDS = 960  # a dropped table's place is held this long, since a key from before the drop can write to it


def metric(server, name, /, **labels):
    """The sum of the series in /metrics that have these labels."""
    text = server.operator.request("GET", "/metrics").text
    wanted = [f'{key}="{value}"' for key, value in labels.items()]
    series = re.findall(rf"^{name}(?:{{(.*)}})? (\S+)$", text, re.MULTILINE)
    return sum(float(value) for found, value in series if all(label in found for label in wanted))


def await_poll(server, name):
    """Waits until a periodic task has run once from start to end, so that a test can assert that it did nothing."""

    def runs():
        return metric(server, "carbon_job_runs_total", name=name, outcome="ok")

    eventually(runs, until=at_least(runs() + 2))  # the next run to end may have started before this call


def await_jobs(server, *kinds):
    """The same for the scheduler, and then for the jobs of these kinds that it has started."""
    await_poll(server, "scheduler")
    for kind in kinds:
        eventually(lambda kind=kind: metric(server, "carbon_jobs", name=kind, state="running"), equals=0)


def age_leases(server):
    """Rather than wait for those of a lost replica. A replica that is alive renews its own."""
    server.sql(f"UPDATE jobs SET lease_ms = lease_ms - {LEASE_MS}")
    server.sql(f"UPDATE statements SET alive_ms = alive_ms - {LEASE_MS} WHERE ended_ms IS NULL")


def restart(server, *flags):
    """With other flags: set-up and allowed cases then need not fit into the short limit that a test is about."""
    server.stop()
    server.flags = flags
    server.start()


def age_tables(server, seconds):
    """Moves the times of drops, purges and reservations into the past. The server restarts, as it caches them."""
    server.stop()
    server.sql(
        f"UPDATE tables SET expires_ms = expires_ms - {seconds * 1000}, dropped_ms = dropped_ms - {seconds * 1000}"
    )
    server.sql("UPDATE jobs SET due_ms = 0 WHERE kind IN ('expiry', 'purge') AND state = 'pending'")
    server.start()


def await_next_second():
    """For what is told apart only by a time in whole seconds, such as files in some stores."""
    eventually(time.time, until=at_least(int(time.time()) + 1.05))  # the kernel's clock for files lags by a tick
