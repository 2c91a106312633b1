"""The SQL door, beside the same engines used directly on the same tables."""

import importlib.resources
import os
import statistics
import threading
import time
from collections.abc import Callable
from functools import partial

import duckdb
from harness.services import Spark
from pyspark.sql.connect import plan
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession

from bench import wire
from bench.carbon import Tenant
from bench.processes import resident_mib
from bench.stage import Stage
from bench.wire import Json, WrongAnswerError

type Run = Callable[[str], list[list[str]]]

TABLE_ROWS = 1_000_000


def finished(tenant: Tenant, text: str, headers: dict[str, str] | None = None, **fields: Json) -> Json:
    path = f"{tenant.api}/sql/statements"
    answer = tenant.call("POST", path, {"statement": text, "wait_timeout": "50s", **fields}, headers)
    while not answer["ended_at"]:
        answer = tenant.call("GET", f"{path}/{answer['statement_id']}?wait_timeout=50s", None, headers)
    if answer["status"]["state"] != "SUCCEEDED":
        raise WrongAnswerError(str(answer["status"]))
    return answer


def door(stage: Stage, engine: str, spark_url: str) -> Tenant:
    tenant = Tenant(stage.deployment("--spark-url", spark_url), "bench", readers=1)
    wire.run(tenant.addresses, [[wire.request("PATCH", tenant.api, tenant.deployment.operator, {"engine": engine})]])
    return tenant


def catalog_of(tenant: Tenant, headers: dict[str, str] | None = None) -> tuple[str, str]:
    """Its URL, and the token in those headers or the writer's."""
    token = (headers or tenant.headers)["Authorization"].split()[1]
    return "http://{}:{}/api/iceberg".format(*tenant.addresses[0]), token


def load_extension(connection: duckdb.DuckDBPyConnection, name: str) -> None:
    package = importlib.resources.files(f"duckdb_extension_{name}")
    connection.execute(f"LOAD '{package}/extensions/v{duckdb.__version__}/{name}.duckdb_extension'")


def attached_duckdb(tenant: Tenant, headers: dict[str, str] | None = None) -> duckdb.DuckDBPyConnection:
    """In this process, with its default settings."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in ("avro", "httpfs", "iceberg"):
        load_extension(connection, name)
    url, token = catalog_of(tenant, headers)
    connection.execute(f"ATTACH 'bench' AS lake (TYPE iceberg, ENDPOINT '{url}', TOKEN '{token}')")
    connection.execute(f"USE lake.{tenant.space}")
    return connection


def direct_duckdb(tenant: Tenant) -> Run:
    connection = attached_duckdb(tenant)
    return lambda text: [list(map(str, row)) for row in connection.execute(text).fetchall()]


def direct_spark(tenant: Tenant, spark_url: str) -> Run:
    """One call of Spark Connect for each statement. Its table cache is off, since that hides others' commits."""
    session = SparkSession(spark_url.replace("127.0.0.1", "localhost"))  # else a token implies TLS
    url, token = catalog_of(tenant)
    session.conf.set("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
    for key, value in {"type": "rest", "uri": url, "token": token, "cache-enabled": "false"}.items():
        session.conf.set(f"spark.sql.catalog.lake.{key}", value)
    session.conf.set("spark.sql.defaultCatalog", "lake")

    def run(text: str) -> list[list[str]]:
        table, _ = DataFrame(plan.SQL(text), session)._to_table()
        return [list(map(str, row.values())) for row in table.to_pylist()]

    return run


def warm_statements(stage: Stage, engine: str, tenant: Tenant, direct: Run) -> None:
    table, rows = f"{tenant.space}.numbers", stage.sized(TABLE_ROWS)
    finished(tenant, f"CREATE TABLE {table} AS SELECT i, i % 4 AS k FROM range({rows}) AS t(i)")
    sums = [[str(k), str(sum(range(k, rows, 4)))] for k in range(4)]
    runs: dict[str, Run] = {"door": lambda text: finished(tenant, text)["result"]["data_array"], "direct": direct}
    for title, text, wanted in [
        ("SELECT 1", "SELECT 1", [["1"]]),
        ("sums of 1,000,000 rows", f"SELECT k, sum(i) FROM {table} GROUP BY k ORDER BY k", sums),
    ]:
        times: dict[str, list[float]] = {name: [] for name in runs}
        count = stage.sized(40) * stage.options.rounds
        for _ in range(2 * count):
            for name, run in runs.items():
                started = time.perf_counter()
                if run(text) != wanted:
                    raise WrongAnswerError(f"{engine} gave other rows for {title}")
                times[name].append((time.perf_counter() - started) * 1000)
        through, alone = (statistics.median(each[count:]) for each in times.values())
        stage.report.note(f"{title} on {engine} takes {through:.1f} ms through the door, and {alone:.1f} ms directly.")
        stage.report.at_most(
            f"Warm {title} on {engine}: ms, against 1.2 x direct + 5", through, round(1.2 * alone + 5, 1)
        )


def many_rows(stage: Stage, engine: str, tenant: Tenant) -> None:
    """The server's peak memory while a result is stored and read, for a tenth of the rows and for all."""
    peaks = []
    for count in (stage.sized(1_000_000), stage.sized(10_000_000)):
        seen, over = [resident_mib(tenant.process_ids[0])], threading.Event()

        def watch(seen: list[float], over: threading.Event) -> None:
            while not over.wait(0.01):
                seen.append(resident_mib(tenant.process_ids[0]))

        threading.Thread(target=partial(watch, seen, over), daemon=True).start()
        started = time.perf_counter()
        try:
            answer = finished(tenant, f"SELECT i, 'row ' || CAST(i AS STRING) FROM range({count}) AS t(i)")
            stored, chunk = time.perf_counter() - started, answer["result"]
            read = len(chunk["data_array"])
            while link := chunk.get("next_chunk_internal_link"):
                chunk = tenant.call("GET", link)
                read += len(chunk["data_array"])
        finally:
            over.set()
        if read != count:
            raise WrongAnswerError(f"{read} of {count} rows came")
        peaks.append(max(seen))
        size = answer["manifest"]["total_byte_count"] / 2**20
        stage.report.note(
            f"{count:,} rows from {engine}, {size:.0f} MiB, are stored in {stored:.1f} s; "
            f"the server peaks at {peaks[-1]:.0f} MiB."
        )
    stage.report.at_most(f"Peak memory for 10,000,000 rows from {engine}: times 1,000,000", peaks[1] / peaks[0], 1.2)


def statements(stage: Stage) -> None:
    os.environ["AWS_REGION"] = "us-east-1"
    stage.report.note("### The SQL door")
    spark_url = stage.keep(Spark(stage.folder())).url
    for engine, direct in (("duckdb", direct_duckdb), ("spark", partial(direct_spark, spark_url=spark_url))):
        tenant = door(stage, engine, spark_url)
        warm_statements(stage, engine, tenant, direct(tenant))
        many_rows(stage, engine, tenant)
