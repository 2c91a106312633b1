"""The statement API, whichever the engine. tests/sql has what the engines do."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from harness.api import (
    BAD_REQUEST,
    FORBIDDEN,
    GONE,
    NO_TENANT,
    NOT_FOUND,
    UNAUTHENTICATED,
    UNAVAILABLE,
    eventually,
    message,
    ok,
    refusal,
)
from harness.background import age_leases, await_jobs
from harness.certificates import write_certificate
from harness.ports import free_port
from harness.server import Server
from harness.statements import ENDLESS, Statement
from harness.tenant import Bearer

LARGE = "SELECT i, repeat('x', 100) FROM range(50000) AS t(i)"  # 5.5 MB


def history(principal, **query):
    return ok(principal.api("GET", "/sql/statements", params=query))


def test_a_bad_request_is_refused_with_its_cause_and_not_run(owner):
    for fields, words in [
        ({"statement": " \n"}, "empty"),
        ({"statement": "SELECT '\0'"}, "NUL"),
        ({"wait_timeout": "51s"}, "from 0s to 50s"),
        ({"wait_timeout": 5}, "wait_timeout"),
        ({"format": "XML"}, "JSON_ARRAY"),
        ({"row_limit": -1}, "row_limit"),
        ({"rowlimit": 1}, 'did you mean "row_limit"'),
        ({"namespace": ["a", ""]}, "level"),
        ({"parameters": [{"name": "a b"}]}, "name"),
        ({"parameters": [{"name": "a"}, {"name": "a"}]}, "twice"),
        ({"parameters": [{"name": "a", "type": "INT); DROP"}]}, "DECIMAL(P,S)"),
    ]:
        answer = owner.api("POST", "/sql/statements", {"statement": "SELECT 1", **fields})
        assert (refusal(answer), words in message(answer)) == (BAD_REQUEST, True), message(answer)
    assert history(owner)["statements"] == []
    done = owner.run("SELECT 1", format="json_array", wait_timeout="50S")
    assert refusal(done.chunk(1)) == NOT_FOUND
    assert refusal(done.chunk("first")) == BAD_REQUEST
    assert ok(done.chunk(0))["data_array"] == [["1"]]
    assert owner.sql("SELECT (1, 2)") == [['{"1":"1","2":"2"}']]
    owner.run(f"SELECT {'t.*, ' * 20} 1 FROM (SELECT 1 AS {'a' * 60000}) t").fails("RESOURCE_EXHAUSTED", "columns")


@pytest.mark.also_on_minio
def test_a_result_is_its_owners_alone(server, tenant, owner):
    analyst, stranger = tenant.principal(), server.tenant().owner
    done = analyst.run(LARGE)
    assert len(done.rows()) == 50000
    for method, path in [("GET", ""), ("GET", "/result/chunks/1"), ("DELETE", "/result")]:
        assert refusal(owner.api(method, done.path + path)) == NOT_FOUND
        assert refusal(stranger.api(method, done.path + path)) == NOT_FOUND
        assert refusal(Bearer(tenant, stranger.token).api(method, done.path + path)) == NO_TENANT
    assert len(server.files(tenant.root + ".results")) == done.manifest["total_chunk_count"] == 3
    assert refusal(owner.create("sales.over", location=f"{tenant.root}.results/x")) == BAD_REQUEST
    for place in (".results", ".projections/x"):
        assert refusal(tenant.operator.api("PATCH", "", {"authorized_paths": [tenant.root + place]})) == BAD_REQUEST
    assert ".results" not in str(ok(server.operator.request("GET", "/api/v1/census")))


def test_results_are_held_to_a_quota_and_expire(own_server):
    server = own_server("--max-tenant-result-bytes", "8000000")
    tenant = server.tenant()
    owner = tenant.owner
    first = owner.run(LARGE)
    owner.run(LARGE).fails("RESOURCE_EXHAUSTED", "max_tenant_result_bytes is 8000000")
    assert len(server.tenant().owner.sql(LARGE)) == len(first.rows()) == 50000
    ok(owner.api("DELETE", first.path + "/result"))
    assert refusal(first.chunk(0)) == GONE
    assert len(owner.sql(LARGE)) == 50000
    eventually(lambda: list(server.files(f"{tenant.root}.results/{first.id.replace('-', '')}")), equals=[])

    server = own_server("--result-seconds", "1", "--history-seconds", "1")
    tenant = server.tenant()
    server.configure(paused=True)
    small, large = tenant.owner.run("SELECT 1"), tenant.owner.run(LARGE)
    eventually(lambda: large.chunk(0).status_code, equals=410)
    assert (refusal(small.chunk(0)), small.poll().state, "result" in small.answer) == (GONE, "SUCCEEDED", False)
    await_jobs(server, "results", "statement")
    assert len(server.files(tenant.root + ".results")) == 3
    server.configure(paused=False)
    eventually(lambda: history(tenant.owner)["statements"], equals=[])
    assert not server.files(tenant.root + ".results")


@pytest.mark.concurrent
def test_a_tenants_statements_queue_up_to_a_limit_and_hold_up_no_other_tenant(own_server):
    server = own_server("--max-tenant-running-statements", "1", "--max-tenant-statements", "5")
    tenant = server.tenant()
    analyst = tenant.principal()
    running, dropped, waiting = analyst.start(ENDLESS).running(), analyst.start("SELECT 1"), analyst.start("SELECT 2")
    last = [tenant.principal().start("SELECT 3") for _ in range(2)]
    refused = tenant.owner.submit("SELECT 3")
    assert (refusal(refused), "max_tenant_statements is 5" in message(refused)) == (UNAVAILABLE, True)
    assert server.tenant().owner.sql("SELECT 4") == [["4"]]
    assert waiting.poll().state == "PENDING"
    assert refusal(waiting.chunk(0)) == NOT_FOUND
    assert (dropped.cancel().state, dropped.answer["started_at"]) == ("CANCELED", None)

    assert refusal(tenant.principal(roles=["editor"]).api("POST", running.path + "/cancel")) == NOT_FOUND
    assert running.poll().state == "RUNNING"
    ok(tenant.owner.api("POST", running.path + "/cancel"))
    assert (running.poll().state, waiting.wait().rows()) == ("CANCELED", [["2"]])
    assert waiting.cancel().state == "SUCCEEDED"
    assert [each.wait().rows() for each in last] == [[["3"]]] * 2


@pytest.mark.concurrent
def test_more_requests_can_wait_than_there_are_workers(tenant, owner):
    tenant.table_with_rows()
    with ThreadPoolExecutor(60) as pool:
        query = "SELECT sum(id) + {} FROM sales.orders"
        answers = list(pool.map(lambda n: owner.sql(query.format(n), wait_timeout="50s"), range(60)))
    assert answers == [[[str(n + 3)]] for n in range(60)]


def test_the_history_is_ones_own_and_an_auditors_without_what_errors_quote(tenant):
    analyst, auditor = tenant.principal(), tenant.principal(roles=["auditor"])
    texts = ["SELECT 1", "SELECT CAST(:pin AS INT)", "SELECT 3 -- " + "é" * 5000]
    done = [analyst.run(text, parameters=[{"name": "pin", "value": "x1234"}]) for text in texts]
    first = history(analyst, limit=2)
    second = history(analyst, limit=2, after=first["next"])
    listed = first["statements"] + second["statements"]
    assert ([each["statement"] for each in listed], second["next"]) == ([text[:4096] for text in texts[::-1]], None)
    assert done[2].poll().answer["statement"] == texts[2]
    assert "x1234" in str(listed)

    assert history(auditor)["statements"] == []
    everyones = history(auditor, all="true")["statements"]
    assert [each["status"]["state"] for each in everyones] == ["SUCCEEDED", "FAILED", "SUCCEEDED"]
    assert "x1234" not in str(everyones)
    assert refusal(analyst.api("GET", "/sql/statements?all=true")) == FORBIDDEN


def test_only_an_operator_chooses_a_tenants_engine(tenant, owner):
    assert refusal(owner.api("PATCH", "", {"engine": "spark"})) == FORBIDDEN
    assert refusal(tenant.operator.api("PATCH", "", {"engine": "trino"})) == BAD_REQUEST
    assert owner.run("SELECT 1").answer["engine"] == "duckdb"
    assert tenant.server.cli_json("tenant", "update", tenant.name, "--engine", "spark")["engine"] == "spark"
    owner.run("SELECT 1").fails("TEMPORARILY_UNAVAILABLE", "--spark-url")


def test_a_made_up_engine_token_opens_nothing(tenant, owner):
    running = owner.start(ENDLESS).running()
    [(session,)] = tenant.server.sql(
        f"SELECT session_id FROM engine_operations WHERE tenant_id = '{tenant.prefix[2:]}'"
    )
    for token in (f"engine.{tenant.prefix[2:]}.{session}", "engine.", f"engine.{'0' * 31}1.x"):
        assert refusal(Bearer(tenant, token).rest("GET", "/namespaces")) == UNAUTHENTICATED
    running.cancel()
    assert tenant.server.sql(f"SELECT 1 FROM engine_operations WHERE tenant_id = '{tenant.prefix[2:]}'") == []


@pytest.mark.only_on("sqlite")
def test_duckdb_is_held_to_its_memory_and_spills_what_it_can(own_server):
    server = own_server("--duckdb-memory-bytes", str(128 << 20), "--session-idle-seconds", "1")
    owner = server.tenant().owner
    owner.run("SELECT list(i) FROM range(100000000) AS t(i)").fails("RESOURCE_EXHAUSTED", "duckdb_memory_bytes")
    owner.run("SELECT length(repeat('x', 2000000000 + i)) FROM range(2) AS t(i)").fails("RESOURCE_EXHAUSTED", "memory")
    assert owner.sql("SELECT count(DISTINCT i) FROM range(15000000) AS t(i)") == [["15000000"]]
    eventually(lambda: [*server.workers(), *(server.data_dir / "spill").iterdir()], equals=[])


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.only_on("sqlite")
def test_a_server_that_stops_takes_its_engines_along_and_its_statements_fail(own_server, how):
    server = own_server()
    owner = server.tenant().owner
    done, running = owner.run(LARGE), owner.start(ENDLESS).running()
    workers = [Path(f"/proc/{number}/cmdline") for number in server.workers()]
    assert all(map(is_alive, workers))
    if how == signal.SIGTERM:  # the server gives statements 10 s to end, in which this one need not use a processor
        os.kill(*server.workers(), signal.SIGSTOP)
    server.stop(how)
    eventually(lambda: list(filter(is_alive, workers)), equals=[])
    server.start()
    running.fails("TEMPORARILY_UNAVAILABLE", "server")
    assert len(done.poll().rows()) == 50000


def is_alive(command_line):
    with suppress(FileNotFoundError, ProcessLookupError):
        return b"carbon-engine" in command_line.read_bytes()


def test_any_replica_answers_for_a_statement_and_settles_one_whose_replica_is_lost(start_replicas, postgres, minio):
    a, b = start_replicas(postgres)
    a.set_defaults()
    a.use(minio)
    tenant = a.tenant()
    tenant.table_with_rows()
    elsewhere = tenant.owner.via(b.url)

    def seen_elsewhere(statement):
        return Statement(elsewhere, statement.answer)

    assert len(seen_elsewhere(tenant.owner.start(LARGE)).wait().rows()) == 50000
    assert seen_elsewhere(tenant.owner.start(ENDLESS)).running().cancel().state == "CANCELED"
    eventually(a.workers, equals=set())

    lost = seen_elsewhere(tenant.owner.start(f"INSERT INTO sales.orders {ENDLESS}")).running()
    alive = elsewhere.start(ENDLESS).running()
    a.stop(signal.SIGKILL)
    age_leases(b)
    lost.fails("TEMPORARILY_UNAVAILABLE", "was lost")
    leased = f"SELECT lease_ms FROM jobs WHERE job_key = '{alive.id.replace('-', '')}' AND state = 'running'"
    eventually(lambda: b.sql(leased), until=lambda rows: rows and rows[0][0] > time.time() * 1000)
    await_jobs(b, "results")
    assert alive.poll().state == "RUNNING"
    alive.cancel()
    assert elsewhere.sql("SELECT count(*) FROM sales.orders") == [["2"]]


def test_the_embedded_engine_works_under_tls_and_behind_a_public_url(tmp_path, keep, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    write_certificate(certificate, key)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    flags = "--tls-certificate", certificate, "--tls-key", key, "--public-url", f"https://127.0.0.1:{free_port()}"
    owner = keep(Server(tmp_path, *flags)).tenant().owner
    owner.sql("CREATE TABLE sales.orders AS SELECT 7 AS id")
    assert owner.sql("SELECT id FROM sales.orders") == [["7"]]


def test_a_statement_sent_again_with_its_key_runs_once(tenant, owner):
    tenant.table_with_rows(ids=[1])

    def send(text, key):
        return owner.api("POST", "/sql/statements", {"statement": text}, headers={"Idempotency-Key": key})

    insert = "INSERT INTO sales.orders VALUES (2)"
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: Statement(owner, ok(send(insert, "one"))).wait(), range(4)))
    assert len({answer.id for answer in answers}) == 1
    assert owner.sql("SELECT count(*) FROM sales.orders") == [["2"]]
    assert send("SELECT 1", "one").status_code == 400
    assert Statement(owner, ok(send("COMMENT ON SCHEMA sales IS 'x'", "two"))).wait().state == "SUCCEEDED"
