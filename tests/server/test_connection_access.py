"""Whom a connection is open to."""

import pytest
from harness.api import FORBIDDEN, NOT_FOUND, ok, refusal
from harness.facts import found

pytestmark = pytest.mark.parametrize("product", ["postgres"])


def test_a_new_connection_is_closed_to_grants_on_the_tenant_until_an_access_manager_opens_it(tenant, owner, origin):
    origin.refresh()
    query, path = f"SELECT count(*) FROM {origin.prefix}.customers", "/connections/crm"
    reader, grantee = tenant.principal(roles=["editor"]), tenant.holder_of("TABLE_READ_DATA", on={"connection": "crm"})

    def assert_closed():
        reader.run(query).fails("NOT_FOUND")
        assert (refusal(reader.api("GET", path)), found(reader, "city")) == (NOT_FOUND, [])
        why = ok(owner.api("POST", "/access/explain", {"principal": reader.client_id, "on": origin.on("customers")}))
        assert not any(line["chains"] for line in why["privileges"])

    assert_closed()
    assert owner.sql(query) == tenant.operator.sql(query) == grantee.sql(query) == [["4"]]

    keeper = tenant.holder_of("CONNECTION_MANAGE")
    assert ok(keeper.api("GET", path))["inherit_grants"] is False
    assert refusal(keeper.api("PATCH", path, {"inherit_grants": True})) == FORBIDDEN
    assert refusal(keeper.api("POST", "/connections", origin.fields(name="open", inherit_grants=True))) == FORBIDDEN
    tenant.carbon("connection", "update", "crm", "--inherit-grants", "true")
    assert (reader.sql(query), found(reader, "city")) == ([["4"]], [f"{origin.prefix}.customers"])
    ok(owner.api("PATCH", path, {"inherit_grants": False}))
    assert_closed()


@pytest.mark.only_on("sqlite")
def test_only_an_access_manager_discards_a_tag_that_a_policy_follows(tenant, owner, origin):
    origin.refresh()
    ok(owner.api("POST", "/labels", {"on": origin.on("customers"), "column": "name", "tags": ["pii"]}))
    policy = {"on": {}, "tag": "pii", "except_roles": ["editor", "admin"], "masks": [{"action": "mask-alphanum"}]}
    ok(owner.api("POST", "/policies", policy))
    ok(owner.api("PATCH", "/connections/crm", {"inherit_grants": True}))
    keeper = tenant.principal(roles=["editor"])
    tenant.grant(keeper, "CONNECTION_MANAGE")
    for refused in (origin.resolve("customers", "discard", by=keeper), keeper.api("DELETE", "/connections/crm")):
        assert refusal(refused) == FORBIDDEN
    ok(origin.resolve("customers", "discard"))
    ok(keeper.api("DELETE", "/connections/crm"))
