"""It is the same door: sign-in, rights, the record, shares and quotas."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from harness import wire
from harness.api import TOKENS, eventually, exchange, ok, revoke
from harness.background import metric
from harness.certificates import write_certificate
from harness.policies import NAME, analyst, customers, regional, regional_policy
from harness.server import carbon
from harness.services import program
from harness.tenant import on_table
from harness.wire import error_in, query, refused, rows

MANY = "SELECT i, repeat('x', 200) FROM range({}) AS t(i)"


def shut_out(principal, words, **settings):
    with pytest.raises(psycopg.OperationalError, match=words):
        wire.connect(principal, **settings)


def test_a_secret_or_a_token_signs_in_and_nothing_else_does(connect, owner, tenant, server):
    ok(owner.api("GET"))
    for user, password in (owner.client_id, owner.secret), (owner.client_id, owner.token), ("token", owner.token):
        assert rows(connect(owner, user=user, password=password), "SELECT current_user") == [("owner",)]
    assert rows(connect(owner, dbname=None), "SELECT current_database()") == [(tenant.name,)]
    shut_out(owner, "is wrong", password="guess")
    shut_out(tenant.principal(), "another's", password=owner.token)
    shut_out(owner, "no tenant nowhere", dbname="nowhere")
    other = server.tenant().name
    shut_out(owner, f"no tenant {other}", dbname=other)
    shut_out(tenant.principal(kind="agent", roles=["reader"]), "An agent can use only the ontology")
    eventually(lambda: tenant.count(action="postgres.connect", principal=owner.client_id, outcome="allowed"), equals=4)
    assert owner.secret not in server.log.read_text()


def test_failed_logins_count_against_the_same_limit_as_over_http(connect, tenant, server):
    guessed, other = tenant.principal(), tenant.principal()
    for _ in range(10):
        shut_out(guessed, "is wrong", password="guess")
    shut_out(guessed, "max_failed_logins")
    assert exchange(server.url, client_id=guessed.client_id, client_secret=guessed.secret).status_code == 429
    assert rows(connect(other), "SELECT 1") == [(1,)]


@pytest.mark.parametrize("end", ["rotation", "token", "login"])
def test_a_connection_ends_with_what_it_signed_in_with(connect, tenant, server, end):
    reader = tenant.principal("reader1")
    form = {
        "grant_type": "client_credentials",
        "client_id": reader.client_id,
        "client_secret": reader.secret,
        "access_type": "offline",
    }
    tokens = ok(reader.request("POST", TOKENS, data=form))
    password = {"rotation": reader.secret, "token": tokens["access_token"], "login": tokens["refresh_token"]}[end]
    connection = connect(reader, password=password)
    assert rows(connection, "SELECT 1") == [(1,)]
    ok(tenant.owner.api("POST", "/principals/reader1/rotate") if end == "rotation" else revoke(server.url, password))
    with refused("28000"):
        connection.execute("SELECT 1")
    assert connection.closed


@pytest.mark.only_on("postgresql")
def test_a_revocation_on_any_replica_holds_from_the_next_statement(start_replicas, postgres, minio, connect):
    first, second = start_replicas(postgres, **wire.LISTEN)
    first.set_defaults()
    first.use(minio)
    tenant = first.tenant()
    tenant.table_with_rows("sales.t")
    reader = tenant.principal()
    grant = tenant.grant(reader, "TABLE_READ_DATA", on_table("sales.t"))
    connection = connect(reader, port=second.pg_port)
    connection.execute("BEGIN; DECLARE c CURSOR WITH HOLD FOR FROM sales.t ORDER BY id; COMMIT")
    listing = "SELECT relname FROM pg_class WHERE relnamespace <> 11"
    assert (len(connection.execute("FROM sales.t", prepare=True).fetchall()), rows(connection, "FETCH c")) == (
        2,
        [(1,)],
    )
    assert rows(connection, listing) == [("t",)]
    tenant.revoke(grant)
    with refused("42P01"):
        connection.execute("FROM sales.t", prepare=True)
    with refused("42501"):
        connection.execute("FETCH c")
    assert rows(connection, listing) == []


def test_a_restricted_reader_gets_their_rows_and_masks_in_every_way(connect, tenant):
    customers(tenant, 1, 2, 3)
    regional_policy(tenant)
    connection, statement = connect(analyst(tenant, "EU")), f"SELECT * FROM {NAME} ORDER BY id"
    assert rows(connection, statement) == regional(1, 3)
    with connection.cursor().copy(f"COPY ({statement}) TO STDOUT (FORMAT binary)") as copy:
        copy.set_types(["int8", "text", "text", "date"])
        assert list(copy.rows()) == regional(1, 3)
    size = f"SELECT reltuples, pg_table_size(oid) IS NULL FROM pg_class WHERE oid = '{NAME}'::regclass"
    assert (rows(connection, size), rows(connect(tenant.owner), size)) == ([(-1, True)], [(3, False)])
    with refused("42501", "TABLE_WRITE_DATA"):
        connection.execute(f"DELETE FROM {NAME}")


def test_a_statement_is_stamped_audited_and_in_the_history_without_its_parameters(db, owner, tenant):
    db.execute("INSERT INTO sales.t VALUES (%s)", [424242])
    tenant.assert_stamped("sales.t", owner)
    db.execute("FROM sales.t")
    read, write, _ = ok(owner.api("GET", "/sql/statements"))["statements"]
    assert (write["statement"], len(write["commits"])) == ("INSERT INTO sales.t VALUES ( :p1)", 1)
    eventually(lambda: tenant.events(action="table.scan", operation_id=read["operation_id"]))
    assert "result" not in ok(owner.api("GET", f"/sql/statements/{read['statement_id']}"))


def peak_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def test_a_large_result_streams_and_an_idle_connection_holds_no_engine(own_server, connect):
    server = own_server("--duckdb-sessions", "0")
    connection = connect(server.tenant().owner)
    connection.execute(MANY.format(1))
    before = peak_bytes(server)
    with connection.cursor().copy(f"COPY ({MANY.format(1_500_000)}) TO STDOUT") as copy:
        assert sum(len(line) for line in copy) > 300_000_000
    assert peak_bytes(server) - before < 80_000_000
    connection.execute("BEGIN; SELECT 1")
    eventually(server.workers, equals=set())
    assert metric(server, "carbon_pg_connections") == 1


def test_a_reader_who_stalls_frees_its_slot_and_pays_with_the_quota(own_server, connect, raw):
    server = own_server("--max-tenant-running-statements", "1", "--max-tenant-result-bytes", "60000000")
    owner = server.tenant().owner
    stalled = raw(owner)
    stalled.send(query(MANY.format(200_000)))
    eventually(lambda: ok(owner.api("GET", "/sql/statements"))["statements"])
    assert rows(connect(owner), "SELECT 1") == [(1,)]
    assert server.sql("SELECT sum(result_bytes) FROM statements")[0][0] > 10_000_000
    assert [int(body[6 : 6 + body[5]]) for kind, body in stalled.until() if kind == b"D"] == list(range(200_000))
    assert server.sql("SELECT sum(result_bytes) FROM statements") == [(0,)]
    stalled.send(query(MANY.format(1_000_000)))
    eventually(lambda: ok(owner.api("GET", "/sql/statements"))["statements"][0]["status"]["state"], equals="FAILED")
    assert "max_tenant_result_bytes" in error_in(stalled.until())["M"]


def test_a_principal_has_only_its_share_of_places(own_server, connect):
    tenant = own_server("--max-tenant-statements", "2").tenant()
    holder = connect(tenant.owner)
    holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    with refused("53000", "max_tenant_statements"):
        connect(tenant.owner).execute("SELECT 1")
    assert rows(connect(tenant.principal()), "SELECT 1") == [(1,)]


def test_connections_are_limited_for_each_tenant_and_in_all(own_server, connect):
    server = own_server("--max-pg-connections", "3", "--max-tenant-pg-connections", "2")
    tenant, other = server.tenant(), server.tenant().owner
    first = connect(tenant.owner)
    shut_out(tenant.owner, "which principals share")
    connect(tenant.principal())
    shut_out(tenant.principal(), "max_tenant_pg_connections is 2")
    connect(other)
    shut_out(server.tenant().owner, "max_pg_connections is 3")
    first.close()
    eventually(lambda: metric(server, "carbon_pg_connections"), equals=2)
    assert rows(connect(tenant.owner), "SELECT 1") == [(1,)]


def test_tls_uses_the_servers_certificate_and_takes_nothing_sent_before_it(own_server, tmp_path, raw):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    write_certificate(certificate, key)
    server = own_server("--tls-certificate", certificate, "--tls-key", key)
    settings = {
        "host": "127.0.0.1",
        "port": server.pg_port,
        "user": "admin",
        "password": server.admin_secret,
        "dbname": "default",
    }
    with psycopg.connect(**settings, sslmode="verify-full", sslrootcert=certificate) as connection:
        assert len(rows(connection, MANY.format(50_000))) == 50_000
    client = raw(server.pg_port)
    client.send((b"", struct.pack(">hh", 1234, 5679)), query("SELECT 1"))
    assert error_in(client.until())["C"] == "08P01"


def test_beyond_loopback_it_does_not_start_without_tls(tmp_path):
    run = carbon(tmp_path, "serve", "--listen", "127.0.0.1:0", "--pg-listen", "0.0.0.0:0")
    assert (run.returncode, "pg_plaintext" in run.stderr) == (1, True), run.stderr


@pytest.mark.parametrize("plaintext", ["off", "on"])
def test_a_client_on_another_machine_needs_tls_unless_the_operator_says_otherwise(tmp_path, plaintext):
    write_certificate(tmp_path / "certificate.pem", tmp_path / "key.pem")
    command = [
        "unshare",
        "--user",
        "--map-root-user",
        "--net",
        sys.executable,
        Path(__file__).with_name("from_afar.py"),
    ]
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    run = subprocess.run([*command, tmp_path, plaintext], env=env, capture_output=True, text=True, timeout=120)
    with_tls, without = run.stdout.splitlines()
    assert (with_tls, "needs TLS" in without, without == "1") == ("1", plaintext == "off", plaintext == "on"), (
        run.stderr
    )


def test_it_is_off_unless_it_is_set_and_connect_says_how_to_reach_it(own_server, owner):
    command = owner.connect("postgres").replace("psql ", program("psql") + " ")
    run = subprocess.run(
        ["sh", "-c", command.strip() + " -Atc 'SELECT current_user'"],
        env={"CARBON_CLIENT_SECRET": owner.secret},
        capture_output=True,
        text=True,
    )
    assert run.stdout == "owner\n", run.stderr
    assert ok(owner.api("GET", "/engine-configs"))["postgres"] == owner.connect("postgres").strip()
    off = own_server(CARBON_PG_LISTEN="off")
    assert "PostgreSQL" not in off.banner
    assert "--pg-listen" in off.cli("connect", "postgres").stderr
