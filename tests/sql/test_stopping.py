"""Statements that are cancelled or lose their engine, and engines that are down."""

import os
import signal
from contextlib import suppress
from functools import partial
from itertools import filterfalse
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness.api import eventually, ok
from harness.background import restart
from harness.ports import free_port
from harness.proxies import CommitGate
from harness.services import Spark
from harness.statements import ENDLESS
from harness.tenant import ids_in

UNAVAILABLE = "TEMPORARILY_UNAVAILABLE"


def status_of(server, engine):
    [found] = [
        each for each in ok(server.operator.request("GET", "/api/v1/engines"))["engines"] if each["name"] == engine
    ]
    return found["status"]


@pytest.fixture
def gated(own_server, minio, keep, engine, spark):
    """A warm session whose next commit stops at the gate, and the id of its engine's process."""
    gate, server = keep(CommitGate(minio.port)), own_server("--storage-timeout-seconds", "300")
    server.use(minio, endpoint=gate.url)
    tenant = server.tenant(engine=engine)
    table = tenant.table_with_rows()
    tenant.owner.sql("INSERT INTO sales.orders VALUES (3)")
    [process] = server.workers() if engine == "duckdb" else [spark.process.pid]
    idle = tenant.principal(roles=["reader"])
    idle.sql("SELECT 1")
    gate.shut()
    statement = tenant.owner.start("INSERT INTO sales.orders VALUES (4)")
    assert gate.reached.wait(60)

    def commits_answered():
        posts = [line for line in server.logged() if line.get("method") == "POST"]
        return [line["status"] for line in posts if line["path"].endswith(("/tables/orders", "/transactions/commit"))][
            2:
        ]

    yield SimpleNamespace(**locals())
    gate.open.set()
    if spark.process.poll() is not None:
        spark.start()
    # Whatever became of it, the next statement finds an engine, and the table whole.
    for caller in (tenant.owner, idle):
        assert caller.sql("SELECT id FROM sales.orders ORDER BY id") == [[str(n)] for n in ids_in(table.refresh())]


def test_a_write_that_landed_has_succeeded_though_its_engine_died_before_saying_so(gated):
    os.kill(gated.process, signal.SIGSTOP)
    gated.gate.open.set()
    assert eventually(gated.commits_answered) in ([200], [204])
    assert gated.statement.poll().state == "RUNNING"
    os.kill(gated.process, signal.SIGKILL)
    status = gated.statement.wait().answer["status"]
    assert (status["state"], status["warning"]["error_code"]) == ("SUCCEEDED", UNAVAILABLE)
    [commit] = gated.statement.answer["commits"]
    assert commit["snapshot_id"] == str(gated.table.refresh().current_snapshot().snapshot_id)
    assert ids_in(gated.table) == [1, 2, 3, 4]


@pytest.mark.also_on_spark
def test_a_write_that_was_reported_as_failed_never_lands(gated, engine):
    os.kill(gated.process, signal.SIGKILL)
    gated.statement.fails(UNAVAILABLE, f"The engine {engine} could not run")
    gated.gate.open.set()
    assert eventually(gated.commits_answered) == [403]
    assert ids_in(gated.table.refresh()) == [1, 2, 3]


@pytest.mark.also_on_spark
def test_a_cancelled_write_never_lands_even_while_its_caller_runs_another(gated):
    assert gated.statement.cancel().state == "CANCELED"
    other = gated.tenant.owner.start(ENDLESS).running()
    gated.gate.open.set()
    assert eventually(gated.commits_answered)[0] == 403
    other.cancel()
    assert ids_in(gated.table.refresh()) == [1, 2, 3]


def runnable_threads(processes):
    """The names of those that compute or wait for a processor: unlike CPU time, that is the same on a busy machine."""
    names = set()
    for file in (each for process in processes for each in Path(f"/proc/{process}/task").glob("*/stat")):
        with suppress(FileNotFoundError, ProcessLookupError):
            name, _, rest = file.read_text().partition("(")[2].rpartition(") ")
            if rest.startswith("R"):
                names.add(name)
    return names


@pytest.fixture
def engine_work(engine, spark):
    """Waits until a server's engine is busy, or idle, in each of several looks in a row."""

    def computes(threads):
        return any(engine == "duckdb" or name.startswith("Executor task") for name in threads)

    def rests(threads):
        # A task also stands still while Java collects garbage, so only its compilers may run.
        return all("Compiler" in name for name in threads)

    def await_all(fits, server):
        def first_misfit():
            processes = server.workers() if engine == "duckdb" else [spark.process.pid]
            return next(filterfalse(fits, map(runnable_threads, [processes] * 10)), None)

        eventually(first_misfit, 120, equals=None)

    return SimpleNamespace(started=partial(await_all, computes), stopped=partial(await_all, rests))


@pytest.mark.also_on_spark
def test_cancelling_stops_the_engines_work(own_server, engine, engine_work):
    server = own_server()
    owner = server.tenant(engine=engine).owner
    owner.sql("SELECT 1")
    engine_work.stopped(server)
    statement = owner.start(ENDLESS).running()
    engine_work.started(server)
    assert statement.cancel().answer["status"]["error"]["message"] == f"{owner.client_id} canceled the statement"
    engine_work.stopped(server)
    assert (statement.poll().state, owner.sql("SELECT 1")) == ("CANCELED", [["1"]])


def test_a_statement_is_stopped_at_its_time_limit(own_server, engine, engine_work):
    server = own_server("--statement-seconds", "2")
    owner = server.tenant(engine=engine).owner
    owner.run(ENDLESS).fails("RESOURCE_EXHAUSTED", "statement_seconds is 2")
    engine_work.stopped(server)
    restart(server)  # on a busy machine, even a short statement can take longer than that limit
    assert owner.sql("SELECT 1") == [["1"]]


@pytest.mark.also_on_spark
def test_a_workers_crash_fails_its_statement_and_nothing_else(own_server, engine, engine_work):
    server = own_server()
    tenant = server.tenant(engine=engine)
    bystander = tenant.principal()
    bystander.sql("SELECT 1")
    [idle] = server.workers()
    tenant.owner.sql("SELECT 1")
    [busy] = server.workers() - {idle}
    statement = tenant.owner.start(ENDLESS).running()
    engine_work.started(server)
    os.kill(busy, signal.SIGKILL)
    statement.fails(UNAVAILABLE, "ended by signal 9")
    engine_work.stopped(server)
    assert bystander.sql("SELECT 2") == [["2"]]
    eventually(server.workers, equals={idle})
    os.kill(idle, signal.SIGKILL)
    eventually(
        Path(f"/proc/{idle}/status").read_text, until=lambda text: "(zombie)" in text and "Threads:\t1\n" in text
    )
    assert bystander.sql("SELECT 3") == tenant.owner.sql("SELECT 3") == [["3"]]


def test_an_engine_that_is_down_fails_its_statements_and_no_other_steps_in(own_server, spark):
    for url, missing in [
        ("", "give `carbon serve` --spark-url"),
        (f"sc://127.0.0.1:{free_port()}", "No Spark Connect server answers at 127.0.0.1"),
        (f"sc://127.0.0.1:{spark.port}/;token=wrong", "refuses the token"),
    ]:
        server = own_server(CARBON_SPARK_URL=url)
        tenant = server.tenant(engine="spark")
        failed = tenant.owner.run("SELECT 1")
        failed.fails(UNAVAILABLE, missing)
        assert failed.answer["engine"] == "spark"
        assert missing in status_of(server, "spark")["missing"]
    ok(tenant.operator.api("PATCH", "", {"engine": "duckdb"}))
    assert tenant.owner.run("SELECT 1").answer["engine"] == "duckdb"

    server = own_server("--engine-program", "/nowhere/carbon-engine")
    server.tenant().owner.run("SELECT 1").fails(UNAVAILABLE, "/nowhere/carbon-engine")
    assert not status_of(server, "duckdb")["up"]


@pytest.mark.also_on_spark
def test_each_engine_says_that_it_is_up(server, engine):
    assert status_of(server, engine) == {"up": True, "missing": None}


def test_a_spark_server_without_the_extension_is_refused(own_server, keep, tmp_path):
    iceberg_only = "spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
    server = own_server(CARBON_SPARK_URL=keep(Spark(tmp_path, "--conf", iceberg_only)).url)
    server.tenant(engine="spark").owner.run("SELECT 1").fails(UNAVAILABLE, "lacks Carbon's extension")
    assert not status_of(server, "spark")["up"]
