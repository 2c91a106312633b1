"""Carbon inside a product: a sign-up hook, the role template, and a back end that acts for its users."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import (
    BAD_REQUEST,
    EXISTS,
    FORBIDDEN,
    NO_TABLE,
    NO_TENANT,
    NOT_EMPTY,
    UNAUTHENTICATED,
    eventually,
    exchange,
    message,
    oauth_refusal,
    ok,
    refusal,
)
from harness.background import DAY_SECONDS, age_tables
from harness.payloads import append, finish_staged
from harness.provider import Provider
from harness.storage import ALLOWED, DENIED
from harness.tenant import Bearer, id_of, on_table

TENANTS, TEMPLATE = "/api/v1/tenants", "/api/v1/role-template"


def acting(tenant, **form):
    return Bearer(tenant, ok(exchange(tenant.server.url, **form))["access_token"])


def test_a_sign_up_hook_makes_a_tenant_with_its_outside_services_however_often_it_retries(own_server, keep, tmp_path):
    server, provider = own_server(), keep(Provider())
    provider.add_to(server)
    before = server.tenant()
    ingest = f"{provider.name}.service:ingest"
    template = {"roles": {"loader": ["table_create", "NAMESPACE_CREATE"]}, "principals": {ingest: ["loader"]}}
    template["groups"] = {f"{provider.name}:support": ["auditor"]}
    (tmp_path / "roles.json").write_bytes(
        b"\xef\xbb\xbf" + json.dumps(template, indent=1).replace("\n", "\r\n").encode()
    )
    shown = server.cli_json("template", "set", tmp_path / "roles.json")
    assert shown["roles"].keys() >= {"admin", "reader", "loader"}
    assert ok(server.operator.request("PUT", TEMPLATE, shown)) == shown == server.cli_json("template", "show")

    server.cli_json("operator", "create", f"{provider.name}.service:hook", "--role", "provisioner")
    hook, service = (Bearer(before, provider.service_token(name)) for name in ("hook", "ingest"))
    body = {"name": "acme", "id": str(uuid.uuid4())}
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda _: ok(hook.request("POST", TENANTS, body)), range(8)))
    assert made == [made[0]] * 8
    assert refusal(hook.request("GET", f"{TENANTS}/acme")) == NO_TENANT
    assert refusal(hook.request("PUT", TEMPLATE, {})) == FORBIDDEN
    ok(service.request("POST", "/api/iceberg/v1/acme/namespaces", {"namespace": ["raw"]}))
    ok(Bearer(before, provider.token("bo", groups=["support"])).request("GET", f"{TENANTS}/acme/ledger"))

    assert refusal(service.create_namespace("raw")) == NO_TENANT
    assert len(server.cli_json("tenant", "reseed", before.name, "--dry-run")) == 5
    assert refusal(service.create_namespace("raw")) == NO_TENANT
    assert {row["tenant"] for row in server.cli_json("tenant", "reseed", "--all")} == {"default", before.name}
    ok(service.create_namespace("raw"))
    assert server.cli_json("tenant", "reseed", "--all") == []
    assert refusal(server.operator.request("DELETE", f"/api/v1/issuers/{provider.name}")) == NOT_EMPTY


def test_reseeding_puts_the_templates_roles_right_and_leaves_the_tenants_own(server, tenant, owner):
    tenant.table()
    reader = tenant.principal(roles=["reader"])
    [own] = [grant for grant in ok(owner.api("GET", "/grants"))["grants"] if grant.get("role") == "reader"]
    tenant.revoke(own["id"])
    ok(owner.api("POST", "/grants", {"role": "reader", "privilege": "AUDIT_READ", "on": {}}))
    ok(owner.api("POST", "/grants", {"role": "reader", "privilege": "TABLE_CREATE", "on": {"namespace": ["sales"]}}))
    assert refusal(owner.api("POST", "/reseed")) == FORBIDDEN
    assert ok(tenant.operator.api("POST", "/reseed"))["differences"] == [
        "the role reader has AUDIT_READ beyond the template",
        "the role reader lacks TABLE_READ_DATA",
    ]
    assert refusal(reader.api("GET", "/ledger")) == FORBIDDEN
    assert ok(reader.create("sales.more"))["storage-credentials"]


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ({"roles": {"admin": ["AUDIT_READ"]}}, "admin cannot be changed"),
        ({"roles": {"x": ["TENANT_MANAGE"]}}, "Unknown privilege"),
        ({"roles": {"x": "AUDIT_READ"}}, '"x"'),
        ({"principals": {"a:b": ["absent"]}}, "no role here"),
        ({"principals": {"local": ["reader"]}}, "not from an issuer"),
        ({"groups": {"nowhere:staff": ["reader"]}}, "after an issuer's name"),
    ],
)
def test_a_bad_template_is_refused_with_the_cause(server, template, cause):
    response = server.operator.request("PUT", TEMPLATE, template)
    assert refusal(response) == BAD_REQUEST
    assert cause in message(response)


def test_a_service_that_acts_for_a_person_has_what_both_have_and_both_are_named(tenant):
    orders, invoices, _ = (tenant.table(f"sales.{name}") for name in ("orders", "invoices", "secrets"))
    app, ada = tenant.holder_of("ACT_AS"), tenant.principal("ada")
    for who, privilege, table in (
        (app, "TABLE_WRITE_DATA", "orders"),
        (ada, "TABLE_WRITE_DATA", "orders"),
        (app, "TABLE_WRITE_DATA", "invoices"),
        (ada, "TABLE_READ_DATA", "invoices"),
        (ada, "TABLE_READ_DATA", "secrets"),
    ):
        tenant.grant(who, privilege, on_table(f"sales.{table}"))
    both = acting(tenant, subject_token=app.token, requested_subject="ada")
    file = invoices["metadata"]["location"] + "/x"

    assert both.names_in("sales") == ["invoices", "orders"]
    assert (app.key("sales.invoices").put(file), both.key("sales.invoices").put(file)) == (ALLOWED, DENIED)
    assert refusal(both.commit("sales.invoices", append(invoices["metadata"]))) == FORBIDDEN
    assert refusal(both.load("sales.secrets")) == NO_TABLE
    stamp = ok(both.commit("sales.orders", append(orders["metadata"])))["metadata"]["snapshots"][0]["summary"]
    assert (stamp["carbon.principal"], stamp["carbon.acting-for"]) == (app.client_id, ada.client_id)
    names = {"principal": app.client_id, "acting_for": ada.client_id}
    assert tenant.ledger(operation_id=stamp["carbon.operation-id"], **names)
    assert tenant.events(action="key.read", object_id=id_of(invoices), **names)
    assert tenant.events(action="token.act-as", outcome="allowed", **names)

    renewed = acting(tenant, subject_token=both.token)
    assert refusal(renewed.commit("sales.invoices", append(invoices["metadata"]))) == FORBIDDEN


def test_acting_needs_the_privilege_and_both_principals_on_every_request(server, tenant):
    tenant.table()
    app, ada = tenant.principal(roles=["reader"]), tenant.principal("ada", roles=["reader"])
    by_name = {"subject_token": app.token, "requested_subject": ada.client_id}
    by_token = {"subject_token": ada.token, "actor_token": app.token}
    for form in (by_name, by_token):
        assert oauth_refusal(exchange(server.url, **form)) == (400, "unauthorized_client")
    assert tenant.count(principal=app.client_id, missing_privilege="ACT_AS") == 2
    grant = tenant.grant(app, "ACT_AS")
    both = acting(tenant, **by_token)
    ok(both.load("sales.orders"))

    foreign = server.tenant().owner
    for form in (
        {**by_name, "requested_subject": "nobody"},
        {**by_name, "requested_subject": foreign.client_id},
        {**by_name, "requested_subject": "admin"},
        {**by_name, "warehouse": foreign.tenant.name},
        {**by_token, "subject_token": foreign.token},
        {**by_token, "subject_token": server.operator.token},
        {**by_token, "subject_token": "made.up.token"},
    ):
        assert oauth_refusal(exchange(server.url, **form)) == (400, "invalid_grant")
    assert exchange(server.url, subject_token=both.token, requested_subject="owner").status_code == 400

    tenant.revoke(grant)
    assert refusal(both.load("sales.orders")) == FORBIDDEN
    tenant.grant(app, "ACT_AS")
    ok(both.load("sales.orders"))
    ok(tenant.owner.api("PATCH", "/principals/ada", {"disabled": True}))
    assert refusal(both.load("sales.orders")) == UNAUTHENTICATED


def test_what_one_person_began_through_a_service_is_not_anothers(tenant):
    people = [tenant.principal(roles=["editor"]).client_id for _ in range(2)]
    ada, bo = (acting(tenant, subject_token=tenant.owner.token, requested_subject=name) for name in people)
    commit = finish_staged(ok(ada.create("sales.orders", staged=True))["metadata"])
    assert refusal(bo.commit("sales.orders", commit)) == FORBIDDEN
    ok(ada.commit("sales.orders", commit))
    ok(ada.create("sales.more", headers={"Idempotency-Key": "k"}))
    assert refusal(bo.create("sales.more", headers={"Idempotency-Key": "k"})) == EXISTS


def test_an_operator_or_an_outside_service_that_acts_is_held_to_that_tenant(server, tenant, keep):
    provider, other = keep(Provider()), server.tenant()
    provider.add_to(server, tenant_claim="tenant", default_role="reader")
    for each in (tenant, other):
        each.table()
        ok(each.owner.api("POST", "/principals", {"name": f"{provider.name}.service:web", "roles": ["admin"]}))
    web, person = provider.service_token("web"), provider.token("ada", tenant=tenant.name)
    assert oauth_refusal(exchange(server.url, subject_token=person, actor_token=web)) == (400, "invalid_request")
    for both in (
        acting(tenant, subject_token=person, actor_token=web, warehouse=tenant.name),
        acting(tenant, subject_token=web, requested_subject=f"{provider.name}:ada", warehouse=tenant.name),
        acting(
            tenant, subject_token=server.operator.token, requested_subject=tenant.principal(roles=["reader"]).client_id
        ),
    ):
        ok(both.load("sales.orders"))
        assert refusal(both.drop("sales.orders")) == FORBIDDEN
        assert refusal(Bearer(other, both.token).load("sales.orders")) == NO_TENANT
        assert refusal(both.request("POST", TENANTS, {"name": "x"})) == FORBIDDEN
        assert refusal(both.api("POST", "/reseed")) == FORBIDDEN


def test_only_an_empty_tenant_is_removed_and_then_nothing_of_it_answers(own_server):
    server = own_server()
    tenant = server.tenant()
    tenant.table()
    assert refusal(tenant.operator.api("DELETE")) == NOT_EMPTY
    ok(tenant.owner.drop("sales.orders"))
    ok(tenant.owner.rest("DELETE", "/namespaces/sales"))
    assert "the trashed table" in message(tenant.operator.api("DELETE"))
    age_tables(server, 7 * DAY_SECONDS)
    eventually(lambda: server.sql("SELECT stage FROM tables"), equals=[])
    assert refusal(tenant.owner.api("DELETE")) == FORBIDDEN
    server.cli_json("tenant", "delete", tenant.name)

    for _ in range(2):
        assert refusal(tenant.owner.api("GET")) == UNAUTHENTICATED
        assert refusal(tenant.operator.api("GET")) == NO_TENANT
        server.crash_and_restart()
    assert refusal(server.operator.request("POST", TENANTS, {"name": "again", "id": tenant.record["id"]})) == EXISTS
    assert [entry["type"] for entry in server.tenant(name=tenant.name).ledger()].count("table.created") == 0
