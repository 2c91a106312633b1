"""PostgreSQL's protocol, beside the HTTP API and beside PostgreSQL itself."""

import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from functools import partial

import psycopg
from harness.ports import free_port
from harness.services import program

from bench.carbon import Tenant
from bench.stage import Stage
from bench.statements import finished
from bench.wire import WrongAnswerError

ROWS = """
    SELECT i::BIGINT AS id, (i % 1000)::INT AS shop, (i % 100000 * 0.01)::DECIMAL(12,2) AS amount,
      (i * 0.37)::FLOAT8 AS weight, 'order ' || i AS note, TIMESTAMP '2024-01-01' + i * INTERVAL '1 second' AS at
    FROM generate_series(1, {}) AS t(i)"""


def medians(runs: Mapping[str, Callable[[], object]], wanted: object, count: int) -> list[float]:
    """In seconds. They take turns, after as many turns to warm up."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(2 * count):
        for name, run in runs.items():
            started = time.perf_counter()
            if (given := run()) != wanted:
                raise WrongAnswerError(f"{name} gave {given}")
            times[name].append(time.perf_counter() - started)
    return [statistics.median(each[count:]) for each in times.values()]


def small_queries(stage: Stage, tenant: Tenant, url: str) -> None:
    table = f"{tenant.space}.few"
    finished(tenant, f"CREATE TABLE {table} AS SELECT i FROM range(100) AS t(i)")
    with psycopg.connect(url, autocommit=True) as connection:

        def over_wire(text: str) -> object:
            return [[str(value) for value in row] for row in connection.execute(text, binary=True)]

        def over_http(text: str) -> object:
            return finished(tenant, text)["result"]["data_array"]

        for text, wanted in ("SELECT 1", "1"), (f"SELECT sum(i) FROM {table}", "4950"):
            title = text.replace(table, "100 rows")
            runs = {"the wire": partial(over_wire, text), "HTTP": partial(over_http, text)}
            wire, http = medians(runs, [[wanted]], stage.sized(100) * stage.options.rounds)
            stage.report.note(f"{title} takes {wire * 1000:.2f} ms over the wire, and {http * 1000:.2f} ms over HTTP.")
            stage.report.at_most(f"Warm {title}: the wire's time over HTTP's", wire / http, 1)


def selected(form: int, table: str, url: str) -> int:
    """libpq takes them apart, and keeps only some at a time. To keep all would take it longer than either server."""
    connection = psycopg.pq.PGconn.connect(url.encode())
    connection.send_query_params(f"SELECT * FROM {table}".encode(), [], result_format=form)
    connection.set_chunked_rows_mode(10_000)
    count = sum(result.ntuples for result in iter(connection.get_result, None))
    connection.finish()
    return count


def copied(table: str, url: str) -> int:
    command = [program("psql"), "--no-psqlrc", url, "-c", rf"\copy {table} TO '/dev/null' CSV"]
    return int(subprocess.run(command, check=True, capture_output=True).stdout.split()[1])


def large_results(stage: Stage, tenant: Tenant, url: str) -> None:
    count, table = stage.sized(10_000_000), f"{tenant.space}.many"
    database = stage.postgres.create_database()
    finished(tenant, f"CREATE TABLE {table} AS {ROWS.format(count)}")
    for text in (
        f"CREATE SCHEMA {tenant.space}",
        f"CREATE TABLE {table} AS {ROWS.format(count)}",
        f"VACUUM ANALYZE {table}",
        "CHECKPOINT",
    ):
        stage.postgres.sql(database, text)
    ways: dict[str, Callable[[str, str], int]] = {
        "text": partial(selected, 0),
        "binary": partial(selected, 1),
        "CSV": copied,
    }
    for way, read in ways.items():
        runs = {"Carbon": partial(read, table, url), "PostgreSQL": partial(read, table, stage.postgres.url(database))}
        own, real = medians(runs, count, stage.options.rounds)
        stage.report.note(f"{count:,} rows as {way} arrive in {own:.2f} s, and from PostgreSQL in {real:.2f} s.")
        stage.report.at_most(f"10,000,000 rows as {way}: Carbon's time over PostgreSQL's", own / real, 1)


def wire_protocol(stage: Stage) -> None:
    stage.report.note("### PostgreSQL's protocol")
    port = free_port()
    tenant = Tenant(stage.deployment("--pg-listen", f"127.0.0.1:{port}"), "bench", readers=1)
    url = f"postgresql://token:{tenant.headers['Authorization'].split()[1]}@127.0.0.1:{port}/bench?sslmode=disable"
    small_queries(stage, tenant, url)
    large_results(stage, tenant, url)
