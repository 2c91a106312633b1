"""TLS, logs, metrics, limits, retention, stopping, and the master key."""

import os
import select
import signal
import socket
import ssl
from contextlib import ExitStack, suppress

import pytest
import requests
from harness.api import (
    FORBIDDEN,
    TOKENS,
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
from harness.background import await_poll
from harness.certificates import write_certificate
from harness.payloads import set_properties
from harness.r2 import R2
from harness.server import Server, carbon
from harness.storage import Key
from harness.tenant import ids_in
from prometheus_client.parser import text_string_to_metric_families

on_sqlite = pytest.mark.only_on("sqlite")
ROTATE = "/api/v1/master-key/rotate"


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def samples(caller):
    response = caller.request("GET", "/metrics")
    assert response.status_code == 200
    return [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]


@pytest.mark.concurrent
def test_tls_serves_the_api_and_the_store_and_follows_a_new_certificate(tmp_path, keep, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    write_certificate(certificate, key)
    server = keep(Server(tmp_path, "--tls-certificate", certificate, "--tls-key", key))
    assert server.url.startswith("https://")
    with pytest.raises(requests.ConnectionError):
        requests.get(f"http://127.0.0.1:{server.port}/healthz")
    assert "certificate" in server.cli("whoami").stderr
    assert server.cli_json("doctor", env={"SSL_CERT_FILE": str(certificate)})

    for name in ("REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"):
        monkeypatch.setenv(name, str(certificate))
    table, data = server.tenant().table(), os.urandom(3_000_000)
    client, name = (
        Key.of(table["config"]).client(),
        table["metadata"]["location"].removeprefix("s3://lakehouse/") + "/x",
    )
    client.put_object(Bucket="lakehouse", Key=name, Body=data)
    assert client.get_object(Bucket="lakehouse", Key=name)["Body"].read() == data

    old = certificate.read_text()
    key.write_text("not a key")
    eventually(server.log.read_text, until=containing("is not the key of"))
    assert ssl.get_server_certificate(("127.0.0.1", server.port)) == old
    write_certificate(certificate, key)
    eventually(lambda: ssl.get_server_certificate(("127.0.0.1", server.port)), equals=certificate.read_text())
    assert "set together" in carbon(tmp_path, "serve", "--tls-key", key).stderr
    assert "not a certificate" in carbon(tmp_path, "serve", "--tls-certificate", key, "--tls-key", key).stderr


def test_the_log_is_json_with_each_requests_id_and_no_secret(own_server):
    server = own_server("--log-requests", "all")
    tenant = server.tenant()
    tenant.table_with_rows()
    loaded = tenant.owner.load("sales.orders")
    key = Key.of(loaded.json()["config"])
    file = loaded.json()["metadata-location"].removeprefix("s3://lakehouse/")
    requests.get(
        key.client(signature_version="s3v4").generate_presigned_url("get_object", {"Bucket": "lakehouse", "Key": file})
    )
    refused = tenant.owner.create_namespace(['a"\n{"level":"forged"}'])
    given = tenant.owner.rest("GET", '/namespaces/a"%0A', headers={"X-Request-Id": "mine-2"})
    replaced = tenant.owner.api("GET", headers={"X-Request-Id": 'a "quoted" one'})

    lines = {line.get("request_id"): line for line in server.logged()}
    wanted = {
        "level": "info",
        "method": "GET",
        "status": 200,
        "tenant": tenant.name,
        "principal": tenant.owner.client_id,
    }
    assert wanted.items() <= lines[loaded.headers["X-Request-Id"]].items()
    assert lines[refused.headers["X-Request-Id"]]["status"] == 400
    assert (given.headers["X-Request-Id"], lines["mine-2"]["status"]) == ("mine-2", 404)
    assert replaced.headers["X-Request-Id"].isalnum()
    for secret in (
        server.admin_secret,
        tenant.owner.secret,
        tenant.owner.token,
        key.secret_access_key,
        key.session_token[:60],
    ):
        assert secret not in server.log.read_text()


def test_by_default_changes_and_failures_are_logged_and_an_error_carries_its_requests_id(own_server, keep):
    server, r2 = own_server(), keep(R2())
    ok(server.operator.request("POST", "/api/v1/storage", r2.profile()))
    tenant = server.tenant(storage="r2")
    created, loaded = tenant.owner.create("sales.orders"), tenant.owner.load("sales.orders")
    r2.parents.clear()
    failed = tenant.owner.commit("sales.orders", set_properties({"a": "b"}))

    def levels(response):
        return {line["level"] for line in server.logged() if line.get("request_id") == response.headers["X-Request-Id"]}

    assert [levels(response) for response in (created, loaded, failed)] == [{"info"}, set(), {"info", "error"}]


@on_sqlite
def test_max_poll_ms_shortens_the_pauses_of_background_jobs(own_server):
    await_poll(own_server("--max-poll-ms", "20"), "uploads")  # its own pause is a minute, so two would outlast the wait


@on_sqlite
def test_a_mistyped_variable_is_reported(own_server):
    server = own_server(CARBON_DATABASE_URL="postgresql://u:hunter2@h/d", CARBON_KEY_SECONDS="900")
    assert [line["message"] for line in server.logged() if line["level"] == "error"] == [
        "CARBON_DATABASE_URL is set, and is no setting of Carbon's"
    ]


def test_metrics_count_by_tenant_and_are_for_monitors(own_server):
    server = own_server()
    tenant = server.tenant(name='say "hi" \\ ü')
    tenant.table()
    for name in ("orders", "orders", "orders", "absent"):
        tenant.owner.load(f"sales.{name}")
    made = server.cli_json("operator", "create", "prometheus", "--role", "monitor")
    monitor = Caller(server.url, made["client_id"], made["client_secret"])
    loads = [sample for sample in samples(monitor) if sample.labels.get("action") == "table.load"]
    counts = {(s.labels["tenant"], s.labels["status"]): s.value for s in loads if s.name == "carbon_requests_total"}
    assert counts == {(tenant.name, "200"): 3, (tenant.name, "404"): 1}
    assert [s.value for s in loads if s.name == "carbon_request_seconds_count"] == [4]
    assert all(s.value > 0 for s in samples(monitor) if s.name.startswith("process_") or s.name == "carbon_connections")
    assert refusal(requests.get(server.url + "/metrics")) == UNAUTHENTICATED
    assert (
        refusal(tenant.owner.request("GET", "/metrics"))
        == refusal(monitor.request("GET", "/api/v1/ledger"))
        == FORBIDDEN
    )


@pytest.mark.concurrent
def test_a_stopping_server_says_so_serves_on_and_finishes_what_it_has_begun(own_server):
    server = own_server("--drain-seconds", "3600")
    tenant = server.tenant()
    body = b'{"namespace": ["late"]}'
    with connect(server) as slow:
        head = f"POST /api/iceberg/v1/{tenant.prefix}/namespaces HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n"
        slow.sendall(f"{head}Authorization: Bearer {tenant.owner.token}\r\n\r\n".encode() + body[:5])
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: requests.get(server.url + "/readyz").status_code, equals=503)
        assert tenant.owner.namespaces() == [["sales"]]
        server.process.send_signal(signal.SIGTERM)

        def port_state():
            # A connection that was waiting to be accepted when the port closed is reset rather than refused.
            with suppress(ConnectionError), connect(server):
                return "open"
            return "closed"

        eventually(port_state, equals="closed")
        slow.sendall(body[5:])
        answer = slow.recv(4096)
    assert answer.startswith(b"HTTP/1.1 200")
    assert b"Connection: close" in answer
    server.stop()
    server.flags = ()
    server.start()
    assert tenant.count(action="namespace.list") == 1
    assert tenant.owner.namespaces() == [["late"], ["sales"]]


@on_sqlite
@pytest.mark.parametrize(
    "start", [b"", b"GET /healthz HTTP/1.1\r\nX: ", f"POST {TOKENS} HTTP/1.1\r\nContent-Length: 9000\r\n\r\n".encode()]
)
def test_a_client_that_is_silent_or_only_drips_is_dropped(own_server, start):
    server = own_server("--client-timeout-seconds", "1")
    with connect(server) as slow:
        slow.sendall(start)

        def drip():
            with suppress(ConnectionError):
                if not select.select([slow], [], [], 0)[0]:
                    slow.sendall(b"x" if start else b"")
                    return "connected"
            return "dropped"

        eventually(drip, equals="dropped")
    ok(requests.get(server.url + "/healthz"))


@on_sqlite
def test_connections_beyond_the_limit_are_told_so(own_server):
    server = own_server("--max-connections", "5")
    with ExitStack() as stack:
        for _ in range(5):
            held = stack.enter_context(connect(server))
        extra = requests.get(server.url + "/healthz")
        assert refusal(extra) == UNAVAILABLE
        assert "the limit max_connections is 5" in message(extra)
        assert refusal(requests.post(server.url + "/api/iceberg/v1/default/transactions/commit")) == UNKNOWN_OUTCOME
        held.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert held.recv(4096).startswith(b"HTTP/1.1 200")
    eventually(lambda: requests.get(server.url + "/healthz"), until=succeeded)
    assert sum(s.value for s in samples(server.operator) if s.name == "carbon_connections_refused_total") >= 1


@on_sqlite
@pytest.mark.parametrize("proxies", [0, 1])
def test_failed_logins_hold_up_that_client_id_from_that_address_only(own_server, proxies):
    server = own_server("--max-failed-logins", "3", "--trusted-proxies", str(proxies))
    tenant = server.tenant()

    def login(client_id, secret, forwarded):
        form, headers = {"grant_type": "client_credentials"}, {"X-Forwarded-For": forwarded}
        return requests.post(server.url + TOKENS, form, auth=(client_id, secret), headers=headers)

    tries = [login("admin", "guess", f"192.0.2.{n}, 192.0.2.100").status_code for n in range(5)]
    assert tries == [401, 401, 401, 429, 429]
    last = server.logged()[-1]
    assert (last["principal"], last["address"]) == ("admin", "192.0.2.100" if proxies else "127.0.0.1")
    assert "Too many failed logins" in last["reason"]
    login(server.admin_secret, "admin", "192.0.2.100")
    assert server.admin_secret not in server.log.read_text()
    held = login("%61dmin", server.admin_secret, "192.0.2.100")
    assert (held.status_code, 0 < int(held.headers["Retry-After"]) <= 60) == (429, True)
    assert login("admin", server.admin_secret, "192.0.2.200").status_code == (200 if proxies else 429)
    ok(login(tenant.owner.client_id, tenant.owner.secret, "192.0.2.100"))
    ok(tenant.operator.api("GET"))


def test_old_access_events_are_deleted_and_the_ledger_is_not(own_server):
    server = own_server()
    tenant = server.tenant()
    tenant.table()
    [old], ledger = tenant.events(action="key.write"), tenant.ledger()
    server.sql("UPDATE access_batches SET time_ms = time_ms - 7200000")
    tenant.principal(roles=["reader"]).key("sales.orders")
    assert server.cli_json("settings", "update", "--access-event-seconds", "3600")["access_event_seconds"] == 3600
    eventually(lambda: tenant.events(action="key.write"), equals=[])
    assert tenant.events(action="key.read")[0]["seq"] > old["seq"]
    assert tenant.ledger()[: len(ledger)] == ledger
    assert refusal(tenant.owner.request("PATCH", "/api/v1/settings", {"access_event_seconds": 1})) == FORBIDDEN


@on_sqlite
def test_a_generated_master_key_is_rotated_while_serving(own_server, minio):
    server = own_server()
    server.use(minio)
    tenant, file = server.tenant(), server.data_dir / "master-key"
    old = file.read_text()
    assert refusal(tenant.owner.request("POST", ROTATE)) == FORBIDDEN
    server.cli_json("master-key", "rotate")
    assert [kept.read_text() for kept in server.data_dir.glob("master-key.*")] == [old] != [file.read_text()]
    tenant.table()
    server.stop()
    serve = ("serve", "--data-dir", server.data_dir, "--listen", "127.0.0.1:0")
    assert "not the one" in carbon(server.home, *serve, env={"CARBON_MASTER_KEY": old}).stderr
    server.start()
    assert ids_in(tenant.table_with_rows("sales.more")) == [1, 2]

    server.cli_json("master-key", "rotate", "--end-tokens")
    assert refusal(tenant.owner.load("sales.orders")) == UNAUTHENTICATED
    tenant.owner.sign_in()
    ok(tenant.owner.load("sales.orders"))


def test_replicas_follow_a_rotation_if_they_have_the_next_key(postgres, minio, start_replicas):
    new = "77" * 32
    a, b = start_replicas(postgres, CARBON_NEXT_MASTER_KEY=new)
    [behind] = start_replicas(postgres, count=1, database=a.database)
    a.set_defaults()
    a.use(minio)
    tenant = a.tenant()
    assert "first start every replica" in message(behind.operator.request("POST", ROTATE))
    ok(a.operator.request("POST", ROTATE))
    assert "already" in message(a.operator.request("POST", ROTATE))

    assert ok(tenant.owner.via(b.url).create("sales.orders"))["storage-credentials"]
    tenant.owner.sign_in()
    ok(tenant.owner.via(b.url).load("sales.orders"))
    assert (
        refusal(requests.get(behind.url + "/readyz"))
        == refusal(token_request(behind.url, "admin", a.admin_secret))
        == UNAVAILABLE
    )
    behind.env["CARBON_MASTER_KEY"] = new
    behind.crash_and_restart()
    assert ok(tenant.owner.via(behind.url).create("sales.more"))["storage-credentials"]
