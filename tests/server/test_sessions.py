"""Revoking a token ends its session, and no other."""

import base64
import json
import shutil
import uuid

import jwt
import pytest
import requests
from cryptography.hazmat.primitives.asymmetric.ec import SECP256R1
from harness.api import (
    REVOKE,
    TOKENS,
    UNAUTHENTICATED,
    eventually,
    exchange,
    message,
    oauth_refusal,
    ok,
    refusal,
    revoke,
    token_request,
)
from harness.provider import Provider, new_key
from harness.receiver import Receiver
from harness.server import carbon

LOGIN = ".config/carbon/login.json"


def works(server, *tokens):
    """For each token, whether it is let in. One that is not cannot be renewed either."""
    verdicts = []
    for token in tokens:
        status = requests.get(f"{server.url}/api/v1/me", headers={"Authorization": f"Bearer {token}"}).status_code
        assert (status, exchange(server.url, subject_token=token).status_code) in ((200, 200), (401, 400))
        verdicts.append(status == 200)
    return verdicts


def sign_in(principal):
    return ok(token_request(principal.url, principal.client_id, principal.secret))["access_token"]


def exchanged(server, token, **form):
    return ok(exchange(server.url, subject_token=token, **form))["access_token"]


@pytest.mark.parametrize("who", ["operator", "principal", "outside"])
@pytest.mark.parametrize("revoked", range(3))
def test_revoking_any_token_of_a_session_ends_all_of_them_and_no_other_session(server, tenant, keep, who, revoked):
    if who == "outside":
        provider = keep(Provider())
        provider.add_to(server)
        first, other = provider.token(jti="1"), provider.token(jti="2")
    else:
        first, other = (sign_in(tenant.operator if who == "operator" else tenant.owner) for _ in range(2))
    second = exchanged(server, first)
    session = [first, second, exchanged(server, second), exchanged(server, first)]
    assert works(server, *session) == [True] * 4
    assert revoke(server.url, session[revoked]).status_code == 200
    assert works(server, *session, other) == [False] * 4 + [True]


def test_a_revoked_token_opens_no_api_and_its_end_is_audited(server, tenant):
    tenant.table()
    ada = tenant.principal("ada", roles=["reader"])
    ledger = tenant.ledger()

    def ask_everywhere():
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return [ada.load("sales.orders"), ada.api("GET", "/tables"), ada.request("POST", f"/mcp/{tenant.name}", ping)]

    assert [answer.status_code for answer in ask_everywhere()] == [200] * 3
    for _ in range(3):
        ok(revoke(server.url, ada.token))
    for answer in (*ask_everywhere(), ada.submit("SELECT 1")):
        assert refusal(answer) == UNAUTHENTICATED
        assert "revoked" in message(answer)
    assert tenant.count(action="token.revoke", principal=ada.client_id, outcome="allowed") == 1
    assert tenant.ledger() == ledger


def test_the_token_is_all_that_a_revocation_needs_and_a_bad_one_ends_nothing(server, owner):
    for options in (
        {"auth": (owner.client_id, owner.secret)},
        {"headers": {"Authorization": f"Bearer {owner.token}"}},
        {"headers": {"Authorization": "Bearer stale"}},
    ):
        token = sign_in(owner)
        ok(revoke(server.url, token, **options))
        assert works(server, token, owner.token) == [False, True]
    stored = set(server.sql("SELECT session_id FROM revocations"))
    claims = jwt.decode(owner.token, options={"verify_signature": False})
    for junk in ("x", "a.b.c", "login.x", "\0é", owner.token[:-2], jwt.encode(claims, "k" * 32)):
        ok(revoke(server.url, junk))
    assert set(server.sql("SELECT session_id FROM revocations")) <= stored
    assert works(server, owner.token) == [True]
    for form in ("", "token=", "token=%zz", "token_type_hint=access_token"):
        assert oauth_refusal(requests.post(server.url + REVOKE, data=form)) == (400, "invalid_request")


def test_a_renewal_with_client_credentials_stays_in_its_session_while_that_lives(server, owner):
    credentials = {"client_id": owner.client_id, "client_secret": owner.secret}
    renewed = exchanged(server, owner.token, **credentials)
    ok(revoke(server.url, owner.token))
    assert works(server, renewed, exchanged(server, renewed, **credentials)) == [False, True]


def test_a_token_that_acts_for_someone_ends_with_either_source_and_ends_neither(server, tenant):
    app, ada = tenant.holder_of("ACT_AS"), tenant.principal("ada")

    def by_token():
        return exchanged(server, exchanged(server, ada.token, actor_token=app.token))

    def by_name():
        return exchanged(server, app.token, requested_subject="ada")

    alone, with_ada, with_app = by_name(), by_token(), by_name()
    renewed = exchanged(server, alone)
    ok(revoke(server.url, alone))
    assert works(server, alone, renewed, with_ada, with_app, app.token, ada.token) == [False] * 2 + [True] * 4
    ok(revoke(server.url, ada.token))
    assert works(server, with_ada, with_app) == [False, True]
    ada.sign_in()
    with_both = by_token()
    ok(revoke(server.url, app.token))
    assert works(server, with_app, with_both, ada.token) == [False, False, True]


def test_a_providers_token_stays_revoked_under_its_other_valid_signature(server, keep):
    provider = keep(Provider())
    provider.keys["first"] = new_key("ES256")
    provider.add_to(server, algorithms=["ES256"])
    token = provider.token(algorithm="ES256")
    content, _, signature = token.rpartition(".")
    raw = base64.urlsafe_b64decode(signature + "==")
    mirrored = raw[:32] + (SECP256R1.group_order - int.from_bytes(raw[32:])).to_bytes(32)
    twin = f"{content}.{base64.urlsafe_b64encode(mirrored).decode().rstrip('=')}"
    assert works(server, token, twin) == [True, True]
    ok(revoke(server.url, token))
    assert works(server, token, twin) == [False, False]


def test_a_webhook_outlasts_the_session_that_made_it(server, tenant, keep):
    receiver, auditor = keep(Receiver()), tenant.principal(roles=["auditor"])
    ok(tenant.operator.api("PATCH", "", {"allowed_hosts": ["127.0.0.1"]}))
    ok(auditor.api("POST", "/webhooks", {"name": "hook", "url": receiver.url}))
    ok(revoke(server.url, auditor.token))
    tenant.table()
    eventually(lambda: ok(tenant.owner.api("GET", "/webhooks/hook"))["behind"], equals=0)
    ok(tenant.owner.api("DELETE", "/webhooks/hook"))


@pytest.mark.concurrent
def test_a_revocation_holds_at_once_on_another_replica_and_after_a_restart(postgres, start_replicas):
    a, b = start_replicas(postgres)
    tokens = [sign_in(a.operator) for _ in range(10)]
    for number, token in enumerate(tokens):
        here, there = (a, b) if number % 2 else (b, a)
        assert works(there, token) == [True]
        ok(revoke(here.url, token))
        assert works(there, token) == [False]
    b.crash_and_restart()
    assert works(b, *tokens, a.operator.token) == [False] * 10 + [True]


@pytest.mark.only_on("sqlite")
def test_one_caller_can_have_only_so_many_revocations_stored(own_server):
    server = own_server()
    tenant = server.tenant()
    ada, bo = tenant.principal(), tenant.principal()
    ok(revoke(server.url, ada.token))
    server.stop()
    server.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9998) INSERT INTO revocations"
        " SELECT tenant_id, printf('%032x', i), caller_id, expires_ms FROM revocations, n"
    )
    server.start()
    last, too_many = sign_in(ada), sign_in(ada)
    ok(revoke(server.url, last))
    refused = revoke(server.url, too_many)
    assert refused.status_code == 429
    assert "was not revoked" in refused.json()["error_description"]
    ok(revoke(server.url, bo.token))
    assert works(server, ada.token, last, too_many, bo.token) == [False, False, True, False]


def log_in(home, principal):
    run = carbon(home, "login", principal.client_id, "--url", principal.url, stdin=principal.secret)
    assert run.returncode == 0, run.stderr
    return json.loads((home / LOGIN).read_text())


def refresh(server, login):
    return requests.post(server.url + TOKENS, {"grant_type": "refresh_token", "refresh_token": login["refresh_token"]})


def test_logout_ends_a_copy_of_the_login_and_its_tokens_but_no_other_login(server, tenant, tmp_path):
    ada = tenant.principal("ada")
    own, copied, elsewhere = (tmp_path / name for name in ("own", "copied", "elsewhere"))
    login = log_in(own, ada)
    log_in(elsewhere, ada)
    shutil.copytree(own, copied)
    assert ada.client_id in carbon(copied, "whoami").stdout
    assert ada.secret not in str(login)
    assert login["refresh_token"][6:] not in str(server.sql("SELECT * FROM logins"))
    token = ok(refresh(server, login))["access_token"]

    assert carbon(own, "logout").returncode == 0
    assert "login has been ended" in carbon(copied, "whoami").stderr
    assert works(server, token, login["refresh_token"], ada.token) == [False, False, True]
    assert ada.client_id in carbon(elsewhere, "whoami").stdout

    assert carbon(own, "logout", "--url", server.url, env={"CARBON_TOKEN": ada.token}).returncode == 0
    assert works(server, ada.token) == [False]


def test_a_login_ends_with_its_token_its_secret_or_the_next_login(server, tenant, tmp_path):
    ada = tenant.principal("ada", roles=["admin"])
    replaced, revoked = log_in(tmp_path, ada), log_in(tmp_path, ada)
    assert oauth_refusal(refresh(server, replaced)) == (400, "invalid_grant")
    ok(revoke(server.url, ok(refresh(server, revoked))["access_token"]))
    rotated = log_in(tmp_path, ada)
    assert carbon(tmp_path, "principal", "rotate", "ada").returncode == 0
    assert {oauth_refusal(refresh(server, login)) for login in (revoked, rotated)} == {(400, "invalid_grant")}
    assert ada.client_id in carbon(tmp_path, "whoami").stdout
    ok(tenant.owner.api("DELETE", "/principals/ada"))
    assert server.sql("SELECT 1 FROM logins WHERE tenant_id = ?", uuid.UUID(tenant.record["id"]).hex) == []


def test_a_login_file_with_a_secret_works_and_one_whose_server_is_gone_is_removed(server, owner, tmp_path):
    login = log_in(tmp_path, owner)
    (tmp_path / LOGIN).write_text(json.dumps({**login, "url": server.url + "/gone"}))
    run = carbon(tmp_path, "logout")
    assert (run.returncode, "a copy of it would work" in run.stderr, (tmp_path / LOGIN).exists()) == (1, True, False)
    with_secret = {"url": server.url, "client_id": owner.client_id, "client_secret": owner.secret}
    (tmp_path / LOGIN).write_text(json.dumps(with_secret))
    assert owner.client_id in carbon(tmp_path, "whoami").stdout


@pytest.mark.only_on("sqlite")
def test_a_login_outlasts_a_rotation_of_the_master_key_unless_that_ends_tokens(own_server, tmp_path):
    server = own_server()
    login = log_in(tmp_path, server.operator)
    server.cli_json("master-key", "rotate")
    ok(refresh(server, login))
    server.cli_json("master-key", "rotate", "--end-tokens")
    assert oauth_refusal(refresh(server, login)) == (400, "invalid_grant")
