"""Replicas on one PostgreSQL: exact reads, one winner of each race, and a database that goes away or back."""

# Each race is over before its loop goes on.
# ruff: noqa: B023

import random
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import requests
from harness.api import (
    BAD_REQUEST,
    FORBIDDEN,
    NO_TABLE,
    NO_TENANT,
    UNAUTHENTICATED,
    UNAVAILABLE,
    UNKNOWN_OUTCOME,
    Caller,
    containing,
    eventually,
    message,
    ok,
    refusal,
    succeeded,
    token_request,
)
from harness.background import restart
from harness.payloads import append, set_properties, snapshot_id
from harness.proxies import DatabaseLink, Proxy, SlowQueryLink
from harness.server import MASTER_KEY, ROOT, carbon
from harness.services import Postgres
from harness.sizes import sizes
from harness.tenant import id_of, ids_in, on_table, rows

pytestmark = pytest.mark.concurrent
TENANTS = "/api/v1/tenants"
RACES = 25


@pytest.fixture
def pair(postgres, minio, start_replicas):
    a, b = start_replicas(postgres)
    a.set_defaults()
    b.use(minio)
    a.minio = minio
    return a, b


@pytest.fixture
def own_postgres(tmp_path, keep):
    return keep(Postgres(tmp_path))


def race(*calls):
    """The answers to calls that start together."""
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def statuses(answers):
    return [answer.status_code for answer in answers]


def test_replicas_that_start_together_migrate_and_set_up_once(postgres, start_replicas):
    servers = start_replicas(postgres, count=5, CARBON_ADMIN_SECRET="")
    numbers = sorted((int(file.name[:3]),) for file in (ROOT / "src/database/migrations").glob("*.sql"))
    assert servers[0].sql("SELECT number FROM migrations ORDER BY number") == numbers
    assert servers[0].sql("SELECT type FROM ledger") == [("principal.created",)]
    [first] = [server for server in servers if (server.data_dir / "admin-secret").exists()]
    token = first.operator.token
    for server in servers:
        assert ok(requests.get(server.url + TENANTS, headers={"Authorization": f"Bearer {token}"}))["tenants"] == []


def test_postgresql_needs_a_master_key_and_has_no_defaults(postgres, start_replicas, tmp_path):
    [server] = start_replicas(postgres, count=1)
    serve = ("serve", "--listen", "127.0.0.1:0", "--database", server.env["CARBON_DATABASE"])
    assert "set CARBON_MASTER_KEY to the same 64 hex digits" in carbon(tmp_path, *serve).stderr
    assert "not the one that this database" in carbon(tmp_path, *serve, env={"CARBON_MASTER_KEY": "00" * 32}).stderr
    absent = postgres.url("absent").replace("carbon@", "carbon:hunter2@")
    failure = carbon(tmp_path, "serve", "--database", absent, env={"CARBON_MASTER_KEY": MASTER_KEY}).stderr
    assert 'database "absent" does not exist' in failure
    assert "hunter2" not in failure

    body = {"name": "acme"}
    for field, value in (("env", "prod"), ("storage", "builtin"), ("engine", "duckdb")):
        response = server.operator.request("POST", TENANTS, body)
        assert refusal(response) == BAD_REQUEST
        assert f"set default_{field}" in message(response)
        body[field] = value
    assert ok(server.operator.request("POST", TENANTS, body))["env"] == "prod"


@sizes("changes", 150, 1000)
def test_a_change_on_one_replica_is_seen_by_the_other_at_once(pair, changes):
    tenant = pair[0].tenant()
    tenant.table()
    tenant.table("sales.t0")
    metadata, name = tenant.owner.metadata("sales.orders"), "sales.t0"
    reader = tenant.principal()
    owners = [tenant.owner.via(server.url) for server in pair]
    readers = [reader.via(server.url) for server in pair]
    operators = [tenant.operator.via(server.url) for server in pair]

    def commit(here, there, number):
        nonlocal metadata
        body = append(metadata) if number % 10 == 0 else set_properties({"round": str(number)})
        metadata = ok(owners[here].commit("sales.orders", body))["metadata"]
        assert owners[there].metadata("sales.orders") == metadata

    def revoke(here, there, _):
        body = {"principal": reader.client_id, "privilege": "TABLE_READ_DATA", "on": on_table("sales.orders")}
        grant = ok(owners[here].api("POST", "/grants", body))["id"]
        ok(readers[there].load("sales.orders"))
        ok(owners[here].api("DELETE", f"/grants/{grant}"))
        assert refusal(readers[there].load("sales.orders")) == NO_TABLE

    def rename(here, there, number):
        nonlocal name
        old, name = name, f"sales.t{number}"
        ok(owners[here].rename(old, name))
        assert refusal(owners[there].load(old)) == NO_TABLE
        ok(owners[there].load(name))

    def disable(here, there, number):
        made = ok(owners[here].api("POST", "/principals", {"name": f"n{number}"}))
        newcomer = Caller(pair[there].url, made["client_id"], made["client_secret"])
        ok(newcomer.request("GET", TENANTS))
        ok(owners[here].api("PATCH", f"/principals/n{number}", {"disabled": True}))
        assert refusal(newcomer.request("GET", TENANTS)) == UNAUTHENTICATED

    def new_tenant(here, there, number):
        assert refusal(operators[there].request("GET", f"{TENANTS}/n{number}")) == NO_TENANT
        made = ok(operators[here].request("POST", TENANTS, {"name": f"n{number}"}))
        assert ok(operators[there].request("GET", f"/api/iceberg/v1/{made['prefix']}/namespaces")) == {"namespaces": []}

    chance = random.Random(4)
    for number in range(1, changes + 1):
        here = chance.randrange(2)
        [commit, revoke, rename, disable, new_tenant][number % 5](here, 1 - here, number)


def test_a_replica_that_catches_up_holds_what_a_fresh_one_reads(pair, postgres, start_replicas):
    a, b = pair
    tenant, chance = a.tenant(), random.Random(11)
    owner = tenant.owner

    def everything(server):
        api = tenant.operator.via(server.url)
        lists = ("/tables", "/tables?trash=true", "/grants", "/principals", "/groups", "/roles", "/settings", "")
        return [ok(api.api("GET", path)) for path in lists], api.namespaces(), api.namespaces(["sales"])

    def pick(prefix):
        return f"{prefix}{chance.randrange(3)}"

    def table():
        return f"{chance.choice(['sales', pick('sales.n')])}.{pick('t')}"

    def undrop():
        for dropped in ok(owner.api("GET", "/tables?trash=true"))["tables"][:1]:
            owner.api("POST", f"/tables/{dropped['id']}/undrop", {"namespace": ["sales"], "name": pick("t")})

    edits = [
        lambda: owner.create(table(), headers=None),
        lambda: owner.rename(table(), table()),
        lambda: owner.drop(table()),
        undrop,
        lambda: owner.create_namespace(pick("sales.n")),
        lambda: owner.rest("DELETE", "/namespaces/" + pick("sales%1Fn")),
        lambda: owner.api("POST", "/principals", {"name": pick("p"), "roles": ["reader"]}),
        lambda: owner.api("DELETE", "/principals/" + pick("p")),
        lambda: owner.api("POST", "/groups", {"name": pick("g"), "roles": ["editor"]}),
        lambda: owner.api("DELETE", "/groups/" + pick("g")),
        lambda: owner.api(chance.choice(["PUT", "DELETE"]), f"/groups/{pick('g')}/principals/{pick('p')}"),
        lambda: owner.api("POST", "/grants", {"group": pick("g"), "privilege": "TABLE_DROP", "on": on_table(table())}),
        lambda: tenant.configure(trash_seconds=chance.randrange(9000, 9999)),
        lambda: tenant.operator.api("PATCH", "", {"authorized_paths": [f"s3://lakehouse/{tenant.name}/{pick('a')}"]}),
    ]
    for _ in range(40):
        for _ in range(chance.randrange(1, 20)):
            chance.choice(edits)()
        assert everything(b) == everything(a)
    assert len({entry["type"] for entry in tenant.ledger()}) >= 15
    [fresh] = start_replicas(postgres, count=1, database=a.database)
    assert everything(fresh) == everything(b)


def test_pyiceberg_works_through_a_plain_load_balancer_while_a_replica_is_replaced(pair, keep):
    a, b = pair
    a.engine_url = keep(Proxy(a.port, b.port)).url
    tenant = a.tenant()
    tenant.table_with_rows(ids=[0])
    for number in range(1, 7):
        if number == 3:
            b.crash_and_restart()
        tenant.owner.catalog().load_table("sales.orders").append(rows(number))
        ok(requests.get(a.engine_url + "/readyz"))  # so that the catalogs' connections alternate
    assert ids_in(tenant.owner.catalog().load_table("sales.orders")) == list(range(7))
    for server in pair:
        assert any(line.get("path", "").endswith("/tables/orders") for line in server.logged())


def test_of_two_creates_at_one_location_one_wins(pair):
    tenant = pair[0].tenant()
    a, b = (tenant.owner.via(server.url) for server in pair)
    for n in range(RACES):
        place = f"{tenant.root}/p{n}"
        answers = race(
            lambda: a.create(f"sales.a{n}", location=place, headers=None),
            lambda: b.create(f"sales.b{n}", location=place + "/inside" * (n % 2), headers=None),
        )
        assert sorted(statuses(answers)) == [200, 400]
    assert len(a.names_in("sales")) == RACES


def test_a_create_or_the_drop_of_its_namespace_wins(pair):
    tenant = pair[0].tenant()
    a, b = (tenant.owner.via(server.url) for server in pair)
    for name in (f"n{n}" for n in range(RACES)):
        ok(a.create_namespace(name))
        answers = race(lambda: a.create(f"{name}.t", headers=None), lambda: b.rest("DELETE", f"/namespaces/{name}"))
        assert (statuses(answers), b.load(f"{name}.t").status_code) in (([200, 409], 200), ([404, 204], 404))


def test_a_commit_lands_before_a_drop_or_a_revocation_or_not_at_all(pair):
    tenant = pair[0].tenant()
    writer, other = tenant.principal(roles=["reader"]), tenant.owner.via(pair[1].url)
    for n in range(2 * RACES):
        name = f"sales.t{n}"
        table = tenant.table(name, headers=None)
        grant, body = tenant.grant(writer, "TABLE_WRITE_DATA", on_table(name)), append(table["metadata"])
        stop = (lambda: other.drop(name)) if n % 2 else (lambda: other.api("DELETE", f"/grants/{grant}"))
        commit, stopped = race(lambda: writer.commit(name, body), stop)
        ok(stopped)
        types = [
            entry["type"] for entry in ok(other.api("GET", "/ledger", params={"object_id": id_of(table)}))["entries"]
        ]
        assert types[2:] == ["table.committed"] * commit.ok + ["table.dropped" if n % 2 else "grant.revoked"]
        assert commit.ok or refusal(commit) == (NO_TABLE if n % 2 else FORBIDDEN)


def test_an_undrop_or_a_purge_wins(pair):
    tenant = pair[0].tenant()
    a, b = (tenant.owner.via(server.url) for server in pair)
    kept = set()
    for n in range(RACES):
        table = tenant.table(f"sales.t{n}", headers=None)
        ok(a.drop(f"sales.t{n}"))
        path = f"/tables/{id_of(table)}"
        answers = race(lambda: a.api("POST", path + "/undrop"), lambda: b.api("POST", path + "/purge"))
        assert statuses(answers) in ([200, 409], [404, 204])
        if answers[0].ok:
            kept.add(table["metadata-location"].removeprefix(tenant.root + "/"))
    eventually(lambda: len(tenant.ledger(type="table.purged")), equals=RACES - len(kept))
    assert pair[0].files(tenant.root).keys() == kept


def test_a_create_or_the_removal_of_its_path_or_tenant_wins(pair):
    a, b = pair
    for n in range(RACES):
        path = f"s3://lakehouse/{a.database}-{n}"
        tenant = a.tenant(authorized_paths=[path])
        operator = tenant.operator.via(b.url)
        answers = race(
            lambda: tenant.owner.create("sales.t", staged=True, location=path + "/t", headers=None),
            lambda: operator.api("PATCH", "", {"authorized_paths": []}),
        )
        assert sorted(statuses(answers)) == [200, 400]
        ok(a.operator.request("POST", TENANTS, {"name": f"e{n}"}))
        answers = race(
            lambda: a.operator.request("POST", f"/api/iceberg/v1/e{n}/namespaces", {"namespace": ["x"]}),
            lambda: operator.request("DELETE", f"{TENANTS}/e{n}"),
        )
        assert statuses(answers) in ([200, 409], [404, 204])


def test_one_idempotency_key_on_two_replicas_runs_once(pair):
    tenant = pair[0].tenant()
    a, b = (tenant.owner.via(server.url) for server in pair)
    for n in range(RACES):
        headers = {"Idempotency-Key": f"k{n}"}
        answers = race(*(lambda who=who: who.create(f"sales.t{n}", headers=headers) for who in (a, b)))
        assert id_of(ok(answers[0])) == id_of(ok(answers[1]))


def test_a_repeat_shows_a_table_that_the_other_replica_made_after_the_repeat_arrived(postgres, start_replicas, keep):
    link, database = keep(SlowQueryLink(postgres.port, b"the-same-key")), postgres.create_database()
    [fast] = start_replicas(postgres, count=1, database=database)
    [slow] = start_replicas(postgres, count=1, database=database, CARBON_DATABASE=postgres.url(database, link.port))
    fast.set_defaults()
    owner, headers = fast.tenant().owner, {"Idempotency-Key": "the-same-key"}
    with ThreadPoolExecutor(1) as pool:
        repeat = pool.submit(owner.via(slow.url).create, "sales.orders", headers=headers)
        assert link.holds.wait(60)
        made = ok(owner.create("sales.orders", headers=headers))
        link.go_on.set()
        assert id_of(ok(repeat.result())) == id_of(made)


def test_a_commit_that_is_cut_is_answered_by_what_became_of_it(postgres, start_replicas, keep):
    link, database = keep(DatabaseLink(postgres.port)), postgres.create_database()
    [server] = start_replicas(postgres, count=1, database=database, CARBON_DATABASE=postgres.url(database, link.port))
    server.set_defaults()
    tenant = server.tenant()
    tenant.table()
    for how, lands in (("before", False), ("after", True), ("late", True)):
        body = append(tenant.owner.metadata("sales.orders"))
        link.cut_next_commit(how)
        response = tenant.owner.commit("sales.orders", body)
        assert link.cut.wait(60)
        assert response.ok if lands else refusal(response) == UNKNOWN_OUTCOME
        assert len(tenant.ledger(snapshot_id=str(snapshot_id(body)))) == lands
        assert (tenant.owner.metadata("sales.orders").get("current-snapshot-id") == snapshot_id(body)) == lands


def test_an_insert_whose_commit_lands_as_the_database_goes_away_keeps_its_files(postgres, start_replicas, keep):
    link, database = keep(DatabaseLink(postgres.port)), postgres.create_database()
    [server] = start_replicas(postgres, count=1, database=database, CARBON_DATABASE=postgres.url(database, link.port))
    server.set_defaults()
    tenant = server.tenant()
    table = tenant.table_with_rows()
    tenant.owner.sql("INSERT INTO sales.orders VALUES (3)")
    link.cut_next_commit("outage")
    with ThreadPoolExecutor() as pool:
        pool.submit(tenant.owner.submit, "INSERT INTO sales.orders VALUES (4)", wait_timeout="0s")
        eventually(server.log.read_text, until=containing("could not run the statement"))
        link.is_down = False

    def states():
        history = tenant.owner.api("GET", "/sql/statements")
        return [each["status"]["state"] for each in history.json().get("statements", [])]

    eventually(states, equals=["SUCCEEDED"] * 2)
    assert ids_in(table.refresh()) == [1, 2, 3, 4]
    assert tenant.owner.sql("SELECT sum(id) FROM sales.orders") == [["10"]]


def assert_all_fail_naming_the_database(server, tenant, commit):
    assert refusal(tenant.owner.load("sales.orders")) == refusal(requests.get(server.url + "/readyz")) == UNAVAILABLE
    assert refusal(token_request(server.url, "admin", server.admin_secret)) == UNAVAILABLE
    assert refusal(tenant.owner.commit("sales.orders", commit)) == UNKNOWN_OUTCOME
    assert "The database cannot be reached" in message(tenant.owner.load("sales.orders"))
    assert "127.0.0.1" not in requests.get(server.url + "/readyz").text
    ok(requests.get(server.url + "/healthz"))


def test_while_the_database_is_down_requests_fail_and_then_service_returns(own_postgres, start_replicas):
    # With this timeout, a request that waited for the database would outlast the test.
    [server] = start_replicas(own_postgres, "--database-timeout-seconds", "3600", count=1)
    server.set_defaults()
    tenant = server.tenant()
    commit = append(tenant.table()["metadata"])
    ok(tenant.owner.load("sales.orders"))
    own_postgres.stop(signal.SIGQUIT)
    assert_all_fail_naming_the_database(server, tenant, commit)
    own_postgres.start()
    ok(tenant.owner.commit("sales.orders", commit))
    assert tenant.count(action="table.load") == 1


def test_a_silent_database_is_waited_for_once_and_not_by_every_request(postgres, start_replicas, keep):
    link, database = keep(Proxy(postgres.port)), postgres.create_database()
    [server] = start_replicas(postgres, count=1, database=database, CARBON_DATABASE=postgres.url(database, link.port))
    server.set_defaults()
    tenant = server.tenant()
    commit = append(tenant.table()["metadata"])
    restart(server, "--database-timeout-seconds", "2")
    eventually(lambda: tenant.owner.load("sales.orders"), until=succeeded)
    link.flowing.clear()
    for _ in range(100):  # which would outlast the test if each waited
        assert_all_fail_naming_the_database(server, tenant, commit)
    link.flowing.set()
    eventually(lambda: requests.get(server.url + "/readyz"), until=succeeded)
    ok(tenant.owner.commit("sales.orders", commit))


def test_after_a_rewind_no_replica_answers_from_its_old_memory(own_postgres, minio, start_replicas, tmp_path):
    a, b = start_replicas(own_postgres)
    a.set_defaults()
    a.use(minio)
    tenant = a.tenant()
    before, reader = tenant.table()["metadata"], tenant.principal()
    own_postgres.copy_to(tmp_path / "older")

    tenant.grant(reader, "TABLE_READ_DATA")
    ok(tenant.owner.commit("sales.orders", set_properties({"history": "lost"})))
    later, last = a.tenant(), tenant.ledger()[-1]
    for server in (a, b):
        assert ok(reader.via(server.url).load("sales.orders"))["metadata"]["properties"]["history"] == "lost"
        ok(later.owner.via(server.url).api("GET"))
    for _ in range(20):
        event = tenant.events()[-1]
    b.process.send_signal(signal.SIGSTOP)  # so that it first looks when the numbers are the same again
    try:
        own_postgres.rewind_to(tmp_path / "older")
        assert tenant.owner.metadata("sales.orders") == before
        assert refusal(tenant.owner.api("GET", "/ledger", params={"after": last["seq"]})) == (410, "GoneException")
        assert tenant.owner.api("GET", "/access-events", params={"after": event["seq"]}).status_code == 410
        for value in ("new", "newer"):
            ok(tenant.owner.commit("sales.orders", set_properties({"history": value})))
        a.tenant()
    finally:
        b.process.send_signal(signal.SIGCONT)

    head = tenant.ledger()[-1]
    assert head["seq"] == last["seq"]
    for server in (a, b):
        owner = tenant.owner.via(server.url)
        assert refusal(reader.via(server.url).load("sales.orders")) == NO_TABLE
        assert owner.metadata("sales.orders")["properties"]["history"] == "newer"
        assert refusal(later.operator.via(server.url).api("GET")) == NO_TENANT
        assert refusal(later.owner.via(server.url).api("GET")) == UNAUTHENTICATED
        for entry, status in ((last, 410), (head, 200)):
            cursor = {"after": entry["seq"], "after_operation": entry["operation_id"]}
            assert owner.api("GET", "/ledger", params=cursor).status_code == status


def test_a_replica_serves_through_an_expansion_and_stands_down_at_a_contraction(pair):
    a, _ = pair
    tenant = a.tenant()
    tenant.table_with_rows()
    for (table,) in a.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'migrations'"):
        a.sql(f"ALTER TABLE {table} ADD COLUMN later BIGINT NOT NULL DEFAULT 0")
    a.sql("INSERT INTO documents (kind, name, json) VALUES ('later', '', '{}')")
    a.sql("INSERT INTO migrations VALUES (900, 1)")
    tenant.owner.catalog().load_table("sales.orders").append(rows(3))
    a.crash_and_restart()
    assert ids_in(a.tenant().table_with_rows(ids=[4])) == [4]
    assert ids_in(tenant.owner.catalog().load_table("sales.orders")) == [1, 2, 3]
    ok(requests.get(a.url + "/readyz"))
    a.sql("INSERT INTO migrations VALUES (901, 900)")
    assert "run a newer Carbon" in message(requests.get(a.url + "/readyz"))
