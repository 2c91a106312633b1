"""What an auditor can find out with nothing but a name."""

from harness.api import ok, token_request
from harness.tenant import id_of


def test_a_name_finds_every_table_that_has_had_it(tenant, owner):
    auditor, reader = tenant.principal(roles=["auditor"]), tenant.principal(roles=["reader"])
    first = id_of(tenant.table())
    reader.sql("SELECT id FROM sales.orders")
    ok(owner.drop("sales.orders"))
    ok(owner.api("POST", f"/tables/{first}/purge"))
    second = id_of(tenant.table())
    ok(owner.rename("sales.orders", "sales.renamed"))
    tenant.table("sales.other")

    def look(log, **query):
        return next(iter(ok(auditor.api("GET", log, params={"object": "Sales.Orders", **query})).values()))

    changes = look("/ledger", type="table.created,table.dropped")
    assert [(each["type"], each["object_id"], each["object_name"]) for each in changes] == [
        ("table.created", first, "sales.orders"),
        ("table.dropped", first, "sales.orders"),
        ("table.created", second, "sales.orders"),
    ]
    assert [each["type"] for each in look("/ledger", order="desc", limit=1)] == ["table.renamed"]
    (read,) = look("/access-events", action="table.scan")
    assert (read["principal"], read["object_name"]) == (reader.client_id, "sales.orders")
    assert reader.api("GET", "/ledger", params={"object": "sales.orders"}).status_code == 403
    assert "table.dropped" in tenant.carbon("audit", "ledger", "--table", "sales.orders")


def test_a_refusal_says_why_and_a_wrong_secret_is_one(server, tenant):
    table = id_of(tenant.table())
    reader = tenant.principal(roles=["reader"])
    assert reader.drop("sales.orders").status_code == 403
    assert token_request(server.url, reader.client_id, "wrong").status_code == 401
    refusals = tenant.events(principal=reader.client_id, outcome="denied")
    assert [(each["object_id"], each["reason"]) for each in refusals] == [
        (table, "No grant allows it"),
        (None, "The secret is wrong"),
    ]
