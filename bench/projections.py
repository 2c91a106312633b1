"""What a policy costs outside engines: their loads, and the builds of projections."""

import itertools
import statistics
import time
from functools import partial

from bench import wire
from bench.carbon import Tenant
from bench.measure import Loads
from bench.stage import Stage
from bench.statements import attached_duckdb, finished
from bench.wire import Json, WrongAnswerError

SOURCE_ROWS = 10_000_000
FILTER = "region = attribute('region')"


def restrict(tenant: Tenant, name: str, **rules: Json) -> None:
    on = {"namespace": [tenant.space], "table": name}
    tenant.call(
        "POST", f"{tenant.api}/policies", {"on": on, "except_roles": ["ingest"], **rules}, tenant.deployment.operator
    )


def in_regions(stage: Stage, readers: int) -> Tenant:
    """Its readers are in the regions 0 and 1."""
    tenant = Tenant(stage.deployment("--projection-wait-seconds", "600"), "bench", readers)
    for number in range(readers):
        body = {"attributes": {"region": number % 2}}
        tenant.call("PATCH", f"{tenant.api}/principals/r{number}", body, tenant.deployment.operator)
    return tenant


def rows_sql(first: int, end: int) -> str:
    return (
        "SELECT i AS id, i % 2 AS region, 'user' || i || '@example.org' AS email, md5(CAST(i AS TEXT)) AS note, "
        f"DATE '1950-01-01' + CAST(i % 20000 AS INT) AS born, i % 977 / 10 AS spent, "
        "'city ' || i % 5000 AS city, i % 7 AS plan, hash(i) % 1000 / 8 AS score, i * 31 % 100003 AS account "
        f"FROM range({first}, {end}) AS t(i)"
    )


def restricted_loads(stage: Stage) -> None:
    tenant, runs = in_regions(stage, stage.sized(50)), {}
    for kind in ("plain", "restricted"):
        names = [f"{kind}{number}" for number in range(stage.sized(20))]
        for name in names:
            finished(tenant, f"CREATE TABLE {tenant.space}.{name} AS {rows_sql(0, 100)}")
            if kind == "restricted":
                restrict(tenant, name, row_filter=FILTER, masks=[{"column": "email", "action": "mask-alphanum"}])
        paths = [f"{tenant.tables_path}/{name}" for name in names]
        if rows_at(tenant, paths[0]) != (50 if kind == "restricted" else 100):
            raise WrongAnswerError(f"a {kind} load has other rows")
        runs[kind] = partial(Loads(tenant, tenant.loads(paths), snapshots=1).run, stage.options.seconds)
    samples = stage.in_turn(runs)
    stage.report.samples("Warm loads under a policy", samples)
    stage.report.at_least(
        "Warm restricted loads: times plain ones", samples["restricted"].rate / samples["plain"].rate, 0.8
    )


def rows_at(tenant: Tenant, path: str) -> int:
    [snapshot] = tenant.call("GET", path, None, tenant.readers[0])["metadata"]["snapshots"]
    return int(snapshot["summary"]["total-records"]) - int(snapshot["summary"].get("total-position-deletes", 0))


def spent_in_projection(tenant: Tenant, key: int) -> list[float]:
    with attached_duckdb(tenant, tenant.readers[0]) as outside:
        return [spent for (spent,) in outside.execute("SELECT spent FROM customers WHERE id = ?", [key]).fetchall()]


def builds(stage: Stage) -> None:
    """Each time is that of a reader's load, which waits for the build."""
    tenant, rows = in_regions(stage, 1), stage.sized(SOURCE_ROWS)
    table, path = f"{tenant.space}.customers", f"{tenant.tables_path}/customers"
    finished(tenant, f"CREATE TABLE {table} AS {rows_sql(0, rows)}")
    masks = [{"column": "email", "action": "mask-alphanum"}, {"column": "born", "action": "truncate-to-year"}]
    restrict(tenant, "customers", row_filter=FILTER, masks=masks)
    table_id = tenant.call("GET", path)["config"]["carbon.table-id"]
    drop = wire.request("DELETE", f"{tenant.api}/tables/{table_id}/projections", tenant.deployment.operator)
    step, whole, gained = rows // 100, [], []
    updated: list[float] = []
    keys = itertools.count(rows // 100 * 2, rows // 100 * 2)  # even, so in the reader's region

    def waited(count: int) -> float:
        started = time.perf_counter()
        if rows_at(tenant, path) != count // 2:
            raise WrongAnswerError("a projection has other rows")
        return time.perf_counter() - started

    for _ in range(stage.options.rounds):
        wire.run(tenant.addresses, [[drop]])
        whole.append(waited(rows))
        finished(tenant, f"INSERT INTO {table} {rows_sql(rows, rows + step)}")
        rows += step
        gained.append(waited(rows))
        for _ in range(3):
            key, spent = next(keys), 1000 + len(updated)
            finished(tenant, f"UPDATE {table} SET spent = {spent} WHERE id = {key}")
            updated.append(waited(rows))
            if spent_in_projection(tenant, key) != [spent]:
                raise WrongAnswerError("a projection lacks an update")
    full, extension, update = map(statistics.median, (whole, gained, updated))
    stage.report.note(
        f"A build from {100 * step:,} rows takes {full:.2f} s, catching up with 1% more {extension:.2f} s, "
        f"and with an update of one row {update:.2f} s."
    )
    stage.report.at_most("Catching up after an update of one row: times a full build", update / full, 0.05)
    stage.report.at_most("Catching up after a 1% append: times a full build", extension / full, 0.2)
