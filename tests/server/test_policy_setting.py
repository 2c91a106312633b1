"""Setting policies: who may, what a filter means, what is refused, previews and the commands."""

import json
from decimal import Decimal

import pyarrow as pa
import pytest
from harness.api import BAD_REQUEST, EXISTS, FORBIDDEN, NOT_FOUND, message, ok, refusal
from harness.policies import (
    NAME,
    analyst,
    customer,
    customers,
    ids_of,
    regional,
    regional_policy,
    set_policy,
    try_policy,
)
from harness.tenant import on_table

ON = on_table(NAME)


def test_only_access_managers_see_and_set_policies(tenant, owner, server):
    customers(tenant, 1)
    customers(tenant, 1, name="sales.other")
    made = regional_policy(tenant)
    reader, manager = analyst(tenant, "EU"), tenant.holder_of("CATALOG_MANAGE_ACCESS", on=on_table("sales.other"))
    path = f"/policies/{made['id']}"
    for method, body in (("GET", None), ("PATCH", {"masks": []}), ("DELETE", None)):
        assert refusal(reader.api(method, path, body)) == FORBIDDEN
        assert (
            refusal(manager.api(method, path, body))
            == refusal(server.tenant().owner.api(method, path, body))
            == NOT_FOUND
        )
    assert refusal(reader.api("POST", "/policies", {"on": ON, "row_filter": "id = 1"})) == FORBIDDEN
    assert refusal(manager.api("POST", "/policies", {"on": {}, "tag": "a", "row_filter": "a = 1"})) == FORBIDDEN
    own = ok(manager.api("POST", "/policies", {"on": on_table("sales.other"), "row_filter": "id = 1"}))
    assert ok(manager.api("GET", f"/policies/{own['id']}")) == own
    listed = [ok(who.api("GET", "/policies"))["policies"] for who in (reader, manager, owner)]
    assert listed == [[], [own], sorted([made, own], key=lambda each: each["id"])]
    assert ok(owner.api("GET", "/policies", params={"table": made["object_id"]}))["policies"] == [made]
    assert ok(reader.api("GET", "/projections"))["projections"] == []
    assert [entry["detail"]["policy"]["id"] for entry in tenant.ledger(type="policy.created")] == [
        made["id"],
        own["id"],
    ]


@pytest.mark.only_on("sqlite")
def test_a_policy_that_cannot_be_applied_is_refused_with_the_cause(tenant, owner):
    customers(tenant)
    tenant.table(
        "sales.strict", schema={"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": True}]}
    )
    ok(owner.create_view("sales.view"))
    bucket = {"type": "eq", "term": {"type": "transform", "transform": "bucket[2]", "term": "id"}, "value": 1}
    for fields, words in [
        ({}, "needs a row filter"),
        ({"row_filter": "regoin = 'EU'"}, 'did you mean "region"'),
        ({"row_filter": "region = EU"}, "single quotes"),
        ({"row_filter": "region = 'EU' AND"}, "ends where it needs a column"),
        ({"row_filter": "id = 1; DROP TABLE x"}, 'at "DROP TABLE x"'),
        ({"row_filter": "lower(region) = 'eu'"}, "cannot call the function lower"),
        ({"row_filter": "region LIKE '%U'"}, "only a start"),
        ({"row_filter": "region = NULL"}, "IS NULL"),
        ({"row_filter": "id = 'seven'"}, "not a value of type long"),
        ({"row_filter": "starts_with(id, current_user())"}, "needs a string"),
        ({"row_filter": "(" * 100 + "id = 1" + ")" * 100}, "nested"),
        ({"row_filter": f"id IN {tuple(range(501))}"}, "500 values"),
        ({"row_filter": bucket}, "no transform"),
        ({"row_filter": {"type": "equals"}}, "unknown type"),
        ({"masks": {"id": "show-last-4"}}, "is not for id, which is a long"),
        ({"masks": {"email": "sha-256-query-local"}}, "use keyed-hash"),
        ({"masks": {"email": "hide"}}, "A mask is one of"),
        ({"masks": {"id": "replace-with-null"}, "table": "sales.strict"}, "is required"),
        ({"row_filter": "id = 1", "table": "sales.view"}, "tables below it"),
        ({"row_filter": "id = 1", "tag": "pii"}, "either on a table"),
        ({"row_filter": "id = 1", "on": {}}, "either on a table"),
        ({"row_filter": "id = 1", "on": {}, "tag": "pii"}, "write the tag"),
        ({"row_filter": "id = 1", "max_staleness_seconds": -1}, "from 0"),
    ]:
        refused = try_policy(tenant, **fields)
        assert (refusal(refused), words in message(refused)) == (BAD_REQUEST, True), message(refused)
    for fields in ({"row_filter": "id = 1", "except_roles": ["nobody"]}, {"row_filter": "NOT is_member('nobody')"}):
        assert refusal(try_policy(tenant, **fields)) == NOT_FOUND
    assert ok(owner.api("GET", "/policies"))["policies"] == []
    regional_policy(tenant)
    assert refusal(try_policy(tenant, "id = 1", name="regions")) == EXISTS


@pytest.mark.only_on("sqlite")
def test_sql_text_means_what_it_means_in_sql(tenant, owner):
    data = pa.table({"id": range(6), "n": [1, 2, 3, None, -1, 2], "it's": ["a", "ab", None, "b", "a'", None]})
    data = data.append_column("date", pa.array([customer(n)[3] if n else None for n in range(6)]))
    data = data.append_column("ok", pa.array([True, False, None] * 2))
    owner.catalog().create_table(NAME, data.schema).append(data)
    set_policy(tenant, False, name="text")
    reader = tenant.principal(roles=["reader"])
    for text in [
        "n <> 2",
        "not (n < 2 OR \"it's\" = 'ab')",
        "NOT (NOT n IN (1, 2) AND ok)",
        "n NOT BETWEEN -1 AND 1.5 or \"it's\" not like 'a%' -- a comment\r\n",
        "2 <= n AND date >= DATE '1982-03-04'",
        "\ufeffN is distinct from 2 and ok IS NOT TRUE",
        "(\"it's\" IN ('a''', 'b')) IS NOT TRUE",
        "NOT ok OR n IS NULL",
    ]:
        expected = [
            int(row[0]) for row in owner.sql(f"SELECT id FROM {NAME} WHERE {text.lstrip('\ufeff')} ORDER BY id")
        ]
        shown = ok(owner.api("PATCH", "/policies/text", {"row_filter": text}))
        assert ids_of(reader) == expected, text
        for form in ("row_filter_text", "row_filter"):
            ok(owner.api("PATCH", "/policies/text", {"row_filter": shown[form]}))
            assert ids_of(reader) == expected, shown[form]


def test_a_preview_shows_what_someone_would_see_and_is_audited(tenant, owner):
    customers(tenant, 1, 2, 3)
    regional_policy(tenant, except_roles=["ingest"])
    europe = analyst(tenant, "EU")

    def preview(principal, by=owner, **fields):
        return by.api("POST", "/policies/preview", {"on": ON, "principal": principal.client_id, **fields})

    seen = ok(preview(europe))
    assert (seen["access"], seen["policies"], seen["row_filter_text"]) == ("restricted", ["regions"], "region = 'EU'")
    assert sorted(seen["sample"]["rows"]) == [[str(value) for value in row] for row in regional(1, 3)]
    assert tenant.events(action="key.read", principal=owner.client_id, acting_for=europe.client_id)
    whole = ok(preview(tenant.principal(roles=["ingest"]), by=tenant.operator, limit=2))
    assert (whole["access"], len(whole["sample"]["rows"])) == ("full", 2)
    for principal, words in ((tenant.principal(), "no TABLE_READ_DATA"), (owner, "attribute region")):
        denied = ok(preview(principal))
        assert (denied["access"], words in denied["reason"], denied["sample"]) == ("denied", True, None)
    assert refusal(preview(europe, by=europe)) == FORBIDDEN
    assert ok(preview(europe, by=tenant.holder_of("CATALOG_MANAGE_ACCESS")))["sample"] is None


@pytest.mark.only_on("sqlite")
def test_the_commands(tenant):
    customers(tenant, 1, 2)
    ada = tenant.principal("ada", roles=["reader"], attributes={"region": "EU"})
    rules = "--filter", "region = attribute('region')", "--mask", "email=Show_Last_4", "--name", "regions"
    assert "No role is exempt" in tenant.carbon("policy", "create", NAME, *rules)
    changed = tenant.carbon("policy", "update", "regions", "--except-role", "admin", "--max-staleness", "10m")
    assert changed.split()[-3:] == ["email=show-last-4", "admin", "600"]
    seen = tenant.carbon("policy", "preview", NAME, "--as", "ada")
    assert "region = 'EU'" in seen
    assert seen.splitlines()[-1].split() == ["1", "EU", "xxxxxxn@xxxxxxx.org", "1981-03-04"]
    ok(ada.load(NAME))
    assert "ready" in tenant.carbon("policy", "projections", NAME)
    assert "restricted by regions" in tenant.carbon("access", "explain", "ada", NAME)
    tenant.carbon("policy", "projections", NAME, "--drop")
    assert json.loads(tenant.carbon("policy", "projections", "--json")) == []
    tenant.carbon("principal", "update", "ada", "--attribute", 'areas=["EU", "US"]')
    assert ok(tenant.owner.api("GET", "/principals/ada"))["attributes"] == {"region": "EU", "areas": ["EU", "US"]}
    refused = tenant.server.cli("principal", "update", "ada", "--attribute", "areas=[EU]", "--tenant", tenant.name)
    assert "written as JSON" in refused.stderr
    assert "tag pii in" in tenant.carbon("policy", "create", "--tag", "pii", "--mask", "replace-with-null")
    tenant.carbon("policy", "update", "regions", "--filter", "none")
    assert json.loads(tenant.carbon("policy", "list", NAME, "--json"))[0]["row_filter"] is None
    tenant.carbon("policy", "delete", "regions")
    assert len(json.loads(tenant.carbon("policy", "list", "--json"))) == 1


def test_a_fraction_finer_than_a_decimal_column_is_not_rounded(tenant, owner):
    data = pa.table({"id": [1, 2], "price": [Decimal("2.25"), Decimal("2.26")]})
    owner.catalog().create_table(NAME, data.schema).append(data)
    set_policy(tenant, {"type": "gt-eq", "term": "price", "value": 2.251})
    assert ids_of(tenant.principal(roles=["reader"])) == [2]
