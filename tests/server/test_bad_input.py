"""Bad input gets a clear refusal and changes nothing."""

import json
import socket
from contextlib import ExitStack

import pytest
import requests
from harness.api import BAD_REQUEST, NOT_FOUND, TOKENS, TOO_LARGE, eventually, message, ok, refusal, succeeded
from harness.payloads import set_properties, updates
from harness.tenant import table_path

MIB = 1024 * 1024
ORDERS = table_path("sales.orders")


@pytest.fixture
def unchanged(tenant):
    """Gives the tenant a table, and afterwards checks that the test has left no trace."""
    tenant.table()

    def everything():
        return tenant.ledger(), tenant.server.files(tenant.root), tenant.owner.metadata("sales.orders")

    before = everything()
    yield
    assert everything() == before


def raw(server, data):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(data)
        return b"".join(iter(lambda: connection.recv(65536), b"")).decode()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"updates": [', "Invalid JSON at byte 13"),
        (b"\xff\xfe{\x00}\x00", "Invalid JSON"),
        (b'{"a": "\xc3"}', "Invalid JSON"),
        (b"{} {}", "Invalid JSON"),
        (b"[]", "Expected a JSON object"),
        (b"[" * 100_000, "max_json_depth is 256"),
    ],
    ids=range(6),
)
@pytest.mark.usefixtures("unchanged")
def test_broken_json_is_refused_on_every_route(owner, body, cause):
    responses = [
        owner.rest("POST", path, data=body)
        for path in (ORDERS, "/namespaces", "/namespaces/sales/tables", "/tables/rename")
    ]
    for response in [*responses, owner.api("POST", "/principals", data=body), owner.api("POST", "/grants", data=body)]:
        assert refusal(response) == BAD_REQUEST
        assert cause in message(response)


@pytest.mark.parametrize(
    ("commit", "cause"),
    [
        (updates({"action": "make-coffee"}), "make-coffee"),
        ({"requirements": [{"type": "assert-sunshine"}], "updates": []}, "assert-sunshine"),
        (updates({"action": "set-properties", "updates": {"a": 1}}), "values are strings"),
        (updates({"action": "set-current-schema", "schema-id": 7}), "7"),
        (updates({"action": "set-current-schema", "schema-id": 2**40}), "32-bit"),
        (updates({"action": "upgrade-format-version", "format-version": 9}), "9"),
        (updates({"action": "add-snapshot"}), "snapshot"),
    ],
)
@pytest.mark.usefixtures("unchanged")
def test_one_bad_update_refuses_the_whole_commit(owner, commit, cause):
    response = owner.commit(
        "sales.orders", {**commit, "updates": set_properties({"a": "b"})["updates"] + commit["updates"]}
    )
    assert refusal(response) == BAD_REQUEST
    assert cause in message(response)


@pytest.mark.parametrize(
    ("name", "cause"), [("", "empty"), ("a\nb", "control"), ("a\x1fb", "control"), ("\0", "control"), ("..", "..")]
)
@pytest.mark.usefixtures("unchanged")
def test_a_name_that_could_not_be_used_is_refused(owner, name, cause):
    for response in (
        owner.create_namespace([name]),
        owner.create(["sales", name]),
        owner.rename("sales.orders", ["sales", name]),
    ):
        assert refusal(response) == BAD_REQUEST
        assert cause in message(response)


def commit_of_size(size):
    return json.dumps(updates()).encode().ljust(size)


def commit_of_depth(depth):
    return b'{"requirements": [], "updates": [], "x": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def in_chunks(data):
    return (data[at : at + MIB] for at in range(0, len(data), MIB))


LIMITS = {
    "body": (32 * MIB, "max_body_bytes", TOO_LARGE, lambda who, n: who.rest("POST", ORDERS, data=commit_of_size(n))),
    "chunked body": (
        32 * MIB,
        "max_body_bytes",
        TOO_LARGE,
        lambda who, n: who.rest("POST", ORDERS, data=in_chunks(commit_of_size(n))),
    ),
    "depth": (256, "max_json_depth", BAD_REQUEST, lambda who, n: who.rest("POST", ORDERS, data=commit_of_depth(n))),
    "table name": (
        255,
        "max_name_bytes",
        BAD_REQUEST,
        lambda who, n: who.create(["sales", "é" * 127 + "x" * (n - 254)]),
    ),
    "namespace name": (255, "max_name_bytes", BAD_REQUEST, lambda who, n: who.create_namespace(["x" * n])),
    "principal name": (
        255,
        "max_name_bytes",
        BAD_REQUEST,
        lambda who, n: who.api("POST", "/principals", {"name": "x" * n}),
    ),
    "levels": (16, "max_namespace_depth", BAD_REQUEST, lambda who, n: who.create_namespace(["x"] * n)),
    "properties": (
        256 * 1024,
        "max_properties_bytes",
        TOO_LARGE,
        lambda who, n: who.create_namespace("x", properties={"": "x" * n}),
    ),
}


@pytest.mark.parametrize("case", LIMITS)
def test_input_at_a_limit_passes_and_past_it_is_refused(tenant, owner, case):
    limit, setting, expected, send = LIMITS[case]
    tenant.table()
    before = tenant.ledger()
    response = send(owner, limit + 1)
    assert refusal(response) == expected
    assert f"{setting} is {limit}" in message(response)
    assert tenant.ledger() == before
    ok(send(owner, limit))


@pytest.mark.usefixtures("unchanged")
def test_headers_past_the_limit_are_refused(owner):
    ok(owner.load("sales.orders", headers={"X-Padding": "x" * 31_000}))
    for response in (
        owner.drop("sales.orders", headers={"X-Padding": "x" * 33_000}),
        owner.load("sales." + "x" * 33_000),
    ):
        assert refusal(response) == (431, "RequestTooLargeException")
        assert "max_header_bytes is 32768" in message(response)


def test_metadata_past_the_limit_is_refused(own_server):
    tenant = own_server("--max-metadata-bytes", "5000").tenant()
    tenant.table()
    before = ok(tenant.owner.commit("sales.orders", set_properties({"a": "x" * 2000})))
    response = tenant.owner.commit("sales.orders", set_properties({"b": "x" * 3000}))
    assert refusal(response) == TOO_LARGE
    assert "max_metadata_bytes is 5000" in message(response)
    assert tenant.owner.metadata("sales.orders") == before["metadata"]


def test_unknown_routes_methods_and_parameters_get_the_error_envelope(owner):
    assert refusal(owner.request("GET", "/nothing")) == NOT_FOUND
    assert refusal(owner.rest("PUT", "/namespaces")) == (405, "MethodNotAllowedException")
    for path in ("/namespaces?pageToken=zz", "/namespaces?pageToken=&pageSize=0", ORDERS + "?snapshots=some"):
        assert refusal(owner.rest("GET", path)) == BAD_REQUEST
    assert refusal(owner.api("GET", "/ledger?after=x")) == BAD_REQUEST


def test_malformed_http_is_refused_and_pipelined_requests_are_answered_in_order(server, owner):
    head = f"Host: x\r\nAuthorization: Bearer {owner.token}\r\nConnection: close\r\n"
    prefix = f"/api/iceberg/v1/{owner.tenant.prefix}"
    for request in (
        "nonsense\r\n\r\n",
        f"GET {prefix}/namespaces/%zz HTTP/1.1\r\n{head}\r\n",
        f"POST {prefix}/namespaces HTTP/1.1\r\n{head}Transfer-Encoding: chunked\r\n\r\nzz\r\n",
        f"POST {prefix}/namespaces HTTP/1.1\r\n{head}Content-Length: 2\r\nContent-Length: 3\r\n\r\n{{}}",
    ):
        assert raw(server, request.encode()).startswith("HTTP/1.1 400 ")
    answers = raw(
        server, f"POST /nothing HTTP/1.1\r\nContent-Length: 2\r\n\r\n{{}}GET /readyz HTTP/1.1\r\n{head}\r\n".encode()
    )
    assert [answer[:3] for answer in answers.split("HTTP/1.1 ")[1:]] == ["404", "200"]


def test_a_client_that_stalls_is_cut_off(own_server):
    assert raw(own_server("--client-timeout-seconds", "1"), b"GET /healthz HTTP/1.1\r\nHost") == ""


def test_a_body_with_a_byte_order_mark_and_nulls_just_works(owner):
    body = '\ufeff{\r\n"namespace": ["x"], "properties": null, "later": 1\r\n}'
    assert ok(owner.rest("POST", "/namespaces", data=body.encode()))["namespace"] == ["x"]


def test_routes_that_need_little_take_little(server, owner):
    form = b"a&" * 40_000
    for body in (form, in_chunks(form)):
        assert refusal(requests.post(server.url + TOKENS, data=body)) == TOO_LARGE
    body = b'{"name": "x"}'
    assert "limit of this route is 1048576" in message(owner.api("POST", "/roles", data=body.ljust(MIB + 1)))
    ok(owner.api("POST", "/roles", data=body.ljust(MIB)))
    assert refusal(owner.rest("POST", "/namespaces/sales/properties", {"removals": [""] * 300_000})) == TOO_LARGE
    assert "at most 256" in message(owner.api("POST", "/principals", {"name": "x", "roles": ["reader"] * 257}))


def test_a_tenants_large_bodies_hold_up_only_its_own_large_bodies(server, tenant, owner):
    other, body = server.tenant(), b'{"namespace": ["x"]}'.ljust(MIB)
    head = f"POST /api/iceberg/v1/{tenant.prefix}/namespaces HTTP/1.1\r\nAuthorization: Bearer {owner.token}\r\n"
    with ExitStack() as stalled:
        for _ in range(2):
            connection = stalled.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=30))
            connection.sendall(f"{head}Content-Length: {32 * MIB}\r\n\r\n".encode() + bytes(24 * MIB))
        assert refusal(owner.rest("POST", "/namespaces", data=body)) == (503, "ServiceUnavailableException")
        ok(owner.create_namespace("small"))
        ok(other.owner.rest("POST", "/namespaces", data=body))
    eventually(lambda: owner.rest("POST", "/namespaces", data=body), until=succeeded)
