"""Tokens, as each Iceberg client asks for them, and what ends them."""

from urllib.parse import quote_plus

import jwt
import pytest
import requests
from harness.api import BAD_REQUEST, TOKENS, UNAUTHENTICATED, eventually, message, ok, refusal, token_request
from harness.background import restart

EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange"
ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token"


def exchange(caller, token, **options):
    form = {"grant_type": EXCHANGE, "subject_token": token, "subject_token_type": ACCESS_TOKEN, "scope": "catalog"}
    return requests.post(caller.url + TOKENS, data=form, **options)


def use(caller, token):
    return caller.rest("GET", "/namespaces", headers={"Authorization": f"Bearer {token}"})


def oauth_error(response):
    return response.status_code, response.json()["error"]


def test_client_credentials_work_in_the_form_and_as_basic(tenant):
    caller = tenant.principal("a b+c", roles=["reader"])
    form = {"grant_type": "client_credentials", "scope": "PRINCIPAL_ROLE:ALL"}
    responses = [token_request(caller.url, caller.client_id, caller.secret)]
    for client_id in (caller.client_id, quote_plus(caller.client_id)):
        responses.append(requests.post(caller.url + TOKENS, data=form, auth=(client_id, caller.secret)))
    for response in responses:
        answer = ok(response)
        assert ok(use(caller, answer.pop("access_token")))["namespaces"] == [["sales"]]
        assert answer == {"token_type": "bearer", "expires_in": 3600, "issued_token_type": ACCESS_TOKEN}
        assert response.headers["Cache-Control"] == "no-store"


def test_a_wrong_secret_and_an_unknown_client_look_alike(owner):
    wrong = token_request(owner.url, owner.client_id, "wrong")
    assert oauth_error(wrong) == (401, "invalid_client")
    for client_id in (f"{owner.tenant.name}.nobody", "nowhere.owner", "owner", ""):
        assert token_request(owner.url, client_id, owner.secret).text == wrong.text


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("", (400, "invalid_request")),
        ("grant_type=%zz", (400, "invalid_request")),
        ("grant_type=password", (400, "unsupported_grant_type")),
        ("grant_type=client_credentials", (401, "invalid_client")),
        ("grant_type=client_credentials&client_secret=x", (401, "invalid_client")),
        (f"grant_type={EXCHANGE}", (400, "invalid_request")),
        (f"grant_type={EXCHANGE}&subject_token=x", (400, "invalid_grant")),
        (f"grant_type={EXCHANGE}&subject_token=x&actor_token=y", (400, "invalid_grant")),
    ],
)
def test_bad_token_requests_get_oauths_own_errors(server, form, expected):
    assert oauth_error(requests.post(server.url + TOKENS, data=form)) == expected


def test_renewal_works_as_java_does_it_before_and_after_expiry(own_server):
    owner = own_server().tenant().owner

    def renew(token, **options):
        return ok(exchange(owner, token, **options))["access_token"]

    as_bearer = {"Authorization": f"Bearer {owner.token}"}
    renewed = renew(owner.token, headers=as_bearer)
    assert renewed != owner.token
    ok(use(owner, renewed))

    restart(owner.tenant.server, "--token-seconds", "1")
    renewed = renew(owner.token, headers=as_bearer)
    eventually(lambda: use(owner, renewed), until=lambda response: not response.ok)
    assert refusal(use(owner, renewed)) == UNAUTHENTICATED
    assert "expired" in message(use(owner, renewed))
    assert oauth_error(exchange(owner, renewed, headers={"Authorization": f"Bearer {renewed}"})) == (
        400,
        "invalid_grant",
    )
    assert oauth_error(exchange(owner, renewed, auth=(owner.client_id, "wrong"))) == (401, "invalid_client")
    restart(owner.tenant.server)
    ok(use(owner, renew(renewed, auth=(owner.client_id, owner.secret))))


def test_an_exchange_with_client_credentials_issues_for_that_client_only(tenant):
    nobody = tenant.principal()
    token = ok(exchange(nobody, tenant.owner.token, auth=(nobody.client_id, nobody.secret)))["access_token"]
    assert ok(use(nobody, token))["namespaces"] == []


def test_forged_tokens_are_refused(owner):
    claims = jwt.decode(owner.token, options={"verify_signature": False})
    header, _, signature = owner.token.split(".")
    later = jwt.encode({**claims, "exp": claims["exp"] + 1}, None, "none").split(".")[1]
    for token in (jwt.encode(claims, None, "none"), jwt.encode(claims, "k" * 32), f"{header}.{later}.{signature}", "x"):
        assert refusal(use(owner, token)) == UNAUTHENTICATED
        assert oauth_error(exchange(owner, token)) == (400, "invalid_grant")
    assert refusal(requests.get(f"{owner.url}/api/iceberg/v1/config")) == UNAUTHENTICATED
    ok(use(owner, owner.token))


def test_rotation_ends_the_old_secret_and_its_tokens(tenant):
    reader = tenant.principal("reader", roles=["reader"])
    secret = ok(tenant.owner.api("POST", "/principals/reader/rotate"))["client_secret"]
    assert refusal(use(reader, reader.token)) == UNAUTHENTICATED
    assert oauth_error(exchange(reader, reader.token)) == (400, "invalid_grant")
    assert oauth_error(token_request(reader.url, reader.client_id, reader.secret)) == (401, "invalid_client")
    ok(use(reader, ok(token_request(reader.url, reader.client_id, secret))["access_token"]))
    assert "client_secret" not in ok(tenant.owner.api("GET", "/principals/reader"))


def test_disabling_ends_tokens_for_good_and_the_secret_until_enabled(tenant):
    reader = tenant.principal("reader", roles=["reader"])
    ok(tenant.owner.api("PATCH", f"/principals/{reader.client_id}", {"disabled": True}))
    assert refusal(use(reader, reader.token)) == UNAUTHENTICATED
    assert oauth_error(token_request(reader.url, reader.client_id, reader.secret)) == (401, "invalid_client")
    ok(tenant.owner.api("PATCH", "/principals/reader", {"disabled": False}))
    assert refusal(use(reader, reader.token)) == UNAUTHENTICATED
    reader.sign_in()
    ok(use(reader, reader.token))
    assert refusal(tenant.operator.request("PATCH", "/api/v1/operators/admin", {"disabled": True})) == BAD_REQUEST


def test_a_new_principal_with_a_deleted_ones_name_inherits_nothing(tenant):
    old = tenant.principal("same", roles=["reader"])
    tenant.grant(old, "TABLE_READ_DATA")
    ok(tenant.owner.api("DELETE", "/principals/same"))
    new = tenant.principal("same")
    assert refusal(use(old, old.token)) == UNAUTHENTICATED
    assert ok(use(new, new.token))["namespaces"] == []
