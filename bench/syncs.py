"""Syncs that follow PostgreSQL's change stream: beside pgbench, and beside a whole copy."""

import random
import re
import statistics
import subprocess
import time

from harness.services import Postgres, program

from bench.carbon import Tenant
from bench.engine.runners import checked, door
from bench.stage import Stage
from bench.wire import Json, WrongAnswerError

TABLE_ROWS = 10_000_000
CHANGES = 1000
PGBENCH_SECONDS = 60
SUMS = (
    "SELECT (SELECT sum(abalance) FROM {0}.pgbench_accounts), (SELECT sum(bbalance) FROM {0}.pgbench_branches), "
    "(SELECT sum(delta) FROM {0}.pgbench_history), (SELECT count(*) FROM {0}.pgbench_history)"
)


class Follower:
    """A database with its connection, and then one sync of all its tables into the namespace `copy`."""

    def __init__(self, stage: Stage) -> None:
        self.postgres = stage.keep(Postgres(stage.folder(), "wal_level=logical", "max_wal_size=4GB"))
        self.tenant = tenant = Tenant(stage.deployment(), "bench", readers=1)
        self.path = f"{tenant.api}/syncs"
        tenant.call("PATCH", tenant.api, {"allowed_hosts": ["127.0.0.1"]}, tenant.deployment.operator)
        [tenant.headers] = tenant.deployment.sign_in(
            tenant.deployment.post_all([(f"{tenant.api}/principals", {"name": "owner", "roles": ["admin"]})])
        )
        address = {"type": "postgresql", "host": "127.0.0.1", "port": self.postgres.port, "database": "postgres"}
        tenant.call("POST", f"{tenant.api}/connections", {"name": "origin", **address, "user": "carbon"})

    def sql(self, script: str) -> Json:
        return self.postgres.sql("postgres", script)

    def pgbench(self, *flags: str) -> list[str]:
        return [
            program("pgbench"),
            "-h",
            "127.0.0.1",
            "-p",
            str(self.postgres.port),
            "-U",
            "carbon",
            *flags,
            "postgres",
        ]

    def start(self, **fields: Json) -> float:
        body = {"name": "s", "mode": "cdc", "from": "origin.public", "to": "copy", **fields}
        return self.caught_up(self.path, body)

    def seen(self) -> Json:
        sync = self.tenant.call("GET", f"{self.path}/s")
        if sync["error"]:
            raise WrongAnswerError(f"the sync failed: {sync['error']}")
        return sync

    def pause(self) -> None:
        self.tenant.call("POST", f"{self.path}/s/pause")

    def steered(self, verb: str) -> float:
        return self.caught_up(f"{self.path}/s/{verb}")

    def caught_up(self, path: str, body: Json = None) -> float:
        """The seconds from this request until the tables have all that the origin had before it."""
        started = time.perf_counter()
        asked_at = self.tenant.call("POST", path, body)["seen_at"]
        while (sync := self.seen())["state"] != "following" or sync["current_at"] < asked_at:
            time.sleep(0.02)
        return time.perf_counter() - started

    def check(self, query: str) -> None:
        wanted = [list(map(str, row)) for row in self.sql(query.format("public"))]
        checked("copy", door(self.tenant), query.format("copy"), wanted)


def transactions_in(report: str) -> int:
    found = re.search(r"actually processed: (\d+)", report)
    if not found:
        raise WrongAnswerError(f"pgbench said {report}")
    return int(found[1])


def beside_pgbench(stage: Stage) -> None:
    """First the sync runs beside pgbench. Then it is paused for as long, and has the machine to itself afterwards."""
    follower, seconds = Follower(stage), stage.sized(PGBENCH_SECONDS)
    subprocess.run(follower.pgbench("--initialize", f"--scale={stage.sized(10)}"), check=True, capture_output=True)
    follower.sql("ALTER TABLE pgbench_history REPLICA IDENTITY FULL")
    follower.start()
    command, lags = follower.pgbench("--no-vacuum", "--client=4", f"--time={seconds}"), []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
        while running.poll() is None:
            lags.append(follower.seen()["lag_seconds"])
            time.sleep(0.25)
        rate = transactions_in(running.communicate()[0]) / seconds
    follower.steered("resume")
    follower.check(SUMS)

    follower.pause()
    alone = transactions_in(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    took = follower.steered("resume")
    follower.check(SUMS)
    early, late = max(lags[: len(lags) // 2]), max(lags[len(lags) // 2 :])
    stage.report.note(
        f"Beside {rate:,.0f} transactions a second, the lag is at most {early} s in the first half and {late} s in the "
        f"second. Of pgbench alone, {alone:,} transactions in {seconds} s are applied in {took:.1f} s."
    )
    stage.report.at_most("A sync beside pgbench, every 5 s: its most lag in seconds", max(lags), 15)
    stage.report.at_least("A sync that catches up: times pgbench's rate", seconds / took, 1)


def few_changes(stage: Stage) -> None:
    """Each turn updates, deletes and inserts rows all over the table, in a transaction for each."""
    follower, size, changes = Follower(stage), stage.sized(TABLE_ROWS), stage.sized(CHANGES)
    follower.sql(
        "CREATE TABLE customers AS SELECT i AS id, 'user' || i || '@example.org' AS email, md5(i::text) AS note, "
        "DATE '1950-01-01' + i % 20000 AS born, (i % 977 / 10.0)::numeric(8, 2) AS spent, 'city ' || i % 5000 AS city, "
        f"i % 7 AS plan FROM generate_series(1, {size}) AS i; ALTER TABLE customers ADD PRIMARY KEY (id)"
    )
    follower.sql("VACUUM (FREEZE) customers")
    follower.sql("CHECKPOINT")
    follower.start(interval_seconds=3600)
    kinds = 8 * ["UPDATE customers SET plan = plan + 1 WHERE id = {0}"]
    kinds += ["DELETE FROM customers WHERE id = {0}", "INSERT INTO customers (id, plan) VALUES (-{0}, 1)"]
    ids = iter(random.Random(1).sample(range(1, size), changes * stage.options.rounds))
    copies, applied = [], []
    for _ in range(stage.options.rounds):
        copies.append(follower.steered("recopy"))
        follower.pause()
        follower.sql("".join(f"BEGIN; {kinds[n % len(kinds)].format(next(ids))}; COMMIT;" for n in range(changes)))
        applied.append(follower.steered("resume"))
        follower.check("SELECT count(*), sum(id), sum(plan * CAST(id AS BIGINT)), count(note) FROM {0}.customers")
    ours, whole = statistics.median(applied), statistics.median(copies)
    stage.report.note(f"{changes:,} changes to {size:,} rows take {ours:.2f} s, and a whole copy {whole:.1f} s.")
    stage.report.at_most("1,000 changes to 10,000,000 rows: times a whole copy", ours / whole, 0.05)
