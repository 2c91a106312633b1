"""Who may do what: privileges, inheritance, groups and roles."""

import pytest
from harness.api import BAD_REQUEST, EXISTS, FORBIDDEN, NO_NAMESPACE, NO_TABLE, NOT_FOUND, message, ok, refusal
from harness.payloads import append, finish_staged, set_properties
from harness.tenant import id_of, on_table, table_path

SALES = {"namespace": ["sales"]}

DEEDS = {
    "load": lambda who: who.load("sales.orders"),
    "key": lambda who: who.rest("GET", table_path("sales.orders") + "/credentials"),
    "alter": lambda who: who.commit("sales.orders", set_properties({"a": "b"})),
    "append": lambda who: who.commit("sales.orders", append(who.tenant.owner.metadata("sales.orders"))),
    "create": lambda who: who.create("sales.new"),
    "drop": lambda who: who.drop("sales.spare"),
    "create namespace": lambda who: who.create_namespace("sales.new"),
    "alter namespace": lambda who: who.rest("POST", "/namespaces/sales/properties", {"updates": {"a": "b"}}),
    "drop namespace": lambda who: who.rest("DELETE", "/namespaces/empty"),
    "grant": lambda who: who.api("POST", "/grants", {"role": "auditor", "privilege": "TABLE_DROP", "on": SALES}),
    "create principal": lambda who: who.api("POST", "/principals", {"name": "new"}),
    "settings": lambda who: who.api("PATCH", "/settings", {"trash_seconds": 5}),
    "ledger": lambda who: who.api("GET", "/ledger"),
    "access events": lambda who: who.api("GET", "/access-events"),
}
WRITE = {"load", "key", "alter", "append"}
NAMESPACES = {"create namespace", "alter namespace"}
AUDIT = {"ledger", "access events"}


def deeds_of(tenant, who):
    tenant.table()
    tenant.table("sales.spare")
    ok(tenant.owner.create_namespace("empty"))
    outcomes = {deed: attempt(who) for deed, attempt in DEEDS.items()}
    done = {deed for deed, response in outcomes.items() if response.ok}
    for deed in outcomes.keys() - done:
        hidden = "load" not in done and deed in {*WRITE, "drop"}
        assert refusal(outcomes[deed]) == (NO_TABLE if hidden else FORBIDDEN), deed
    return done


@pytest.mark.parametrize(
    ("privilege", "allowed"),
    [
        ("TABLE_READ_PROPERTIES", {"load"}),
        ("TABLE_READ_DATA", {"load", "key"}),
        ("TABLE_WRITE_PROPERTIES", {"load", "alter"}),
        ("TABLE_WRITE_DATA", WRITE),
        ("TABLE_CREATE", {"load", "create"}),
        ("TABLE_DROP", {"load", "drop"}),
        ("NAMESPACE_CREATE", NAMESPACES),
        ("NAMESPACE_DROP", {"drop namespace"}),
        ("CATALOG_MANAGE_CONTENT", {"load", "alter", "create", "drop", "drop namespace", *NAMESPACES}),
        ("CATALOG_MANAGE_ACCESS", {"grant", "create principal", "settings"}),
        ("AUDIT_READ", AUDIT),
        ("ACT_AS", set()),
    ],
)
def test_each_privilege_allows_exactly_its_deeds(tenant, privilege, allowed):
    assert deeds_of(tenant, tenant.holder_of(privilege)) == allowed


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("admin", set(DEEDS)),
        ("reader", {"load", "key"}),
        ("editor", {"create", *WRITE, *NAMESPACES}),
        ("ingest", {"create", "drop", "drop namespace", *WRITE, *NAMESPACES}),
        ("maintenance", WRITE),
        ("auditor", AUDIT),
    ],
)
def test_each_built_in_role_allows_exactly_its_deeds(tenant, role, allowed):
    assert deeds_of(tenant, tenant.principal(roles=[role])) == allowed


def test_a_refusal_names_the_caller_the_object_and_the_privilege(tenant):
    tenant.table()
    response = DEEDS["append"](tenant.principal("analyst", roles=["reader"]))
    assert message(response) == f"{tenant.name}.analyst may not write to sales.orders: it needs TABLE_WRITE_DATA"


def test_what_cannot_be_seen_is_absent_and_a_grant_reveals_only_its_way(tenant):
    ok(tenant.owner.create_namespace("sales.eu.north"))
    ok(tenant.owner.create_namespace("sales.us"))
    for name in ("sales.orders", "sales.eu.mine", "sales.eu.theirs"):
        tenant.table(name)
    who = tenant.principal()
    assert who.namespaces() == []
    assert refusal(who.rest("GET", "/namespaces/sales/tables")) == NO_NAMESPACE
    assert refusal(who.create("sales.new")) == NO_NAMESPACE
    assert who.create_namespace("sales").text == who.create_namespace("absent").text

    tenant.grant(who, "TABLE_READ_DATA", on_table("sales.eu.mine"))
    assert (who.namespaces(), who.namespaces(["sales"]), who.namespaces(["sales", "eu"])) == (
        [["sales"]],
        [["sales", "eu"]],
        [],
    )
    assert (who.names_in("sales"), who.names_in("sales.eu")) == ([], ["mine"])
    assert [table["name"] for table in ok(who.api("GET", "/tables"))["tables"]] == ["mine"]
    assert who.load("sales.eu.theirs").text == who.load("sales.eu.absent").text.replace("absent", "theirs")
    assert who.rest("HEAD", table_path("sales.eu.theirs")).status_code == 404
    assert who.rest("HEAD", table_path("sales.eu.mine")).status_code == 204


def test_a_revoked_grant_fails_the_very_next_request_and_is_an_access_event(tenant):
    table_id = id_of(tenant.table())
    who = tenant.principal()
    for _ in range(20):
        grant = tenant.grant(who, "TABLE_READ_DATA", SALES)
        assert ok(who.load("sales.orders"))["storage-credentials"]
        tenant.revoke(grant)
        assert refusal(who.load("sales.orders")) == NO_TABLE
    for outcome in ("allowed", "denied"):
        events = tenant.events(principal=who.client_id, action="table.load", object_id=table_id, outcome=outcome)
        assert sum(event["count"] for event in events) == 20


def test_rights_flow_through_groups_and_roles_and_stop_at_any_broken_link(tenant, owner):
    tenant.table()
    who = tenant.principal("ada")
    ok(owner.api("POST", "/groups", {"name": "data team"}))
    ok(owner.api("POST", "/roles", {"name": "sellers"}))
    ok(owner.api("POST", "/grants", {"role": "sellers", "privilege": "table_read_data", "on": SALES}))
    links = ["/groups/data%20team/principals/ada", "/roles/sellers/groups/data%20team"]
    for link in links:
        assert refusal(who.load("sales.orders")) == NO_TABLE
        ok(owner.api("PUT", link))
    for link in links:
        ok(who.load("sales.orders"))
        ok(owner.api("DELETE", link))
        assert refusal(who.load("sales.orders")) == NO_TABLE
        ok(owner.api("PUT", link))
    ok(owner.api("DELETE", "/roles/sellers"))
    ok(owner.api("POST", "/roles", {"name": "sellers"}))
    assert refusal(who.load("sales.orders")) == NO_TABLE
    assert ok(owner.api("GET", "/groups/data%20team"))["roles"] == []


def test_creating_grants_nothing_and_data_needs_an_inherited_write(tenant):
    creator = tenant.holder_of("TABLE_CREATE", on=SALES)
    assert "storage-credentials" not in ok(creator.create("sales.plain"))
    staged = ok(creator.create("sales.staged", staged=True))
    assert "storage-credentials" not in staged
    with_data = finish_staged(staged["metadata"], *append(staged["metadata"])["updates"])
    assert refusal(creator.commit("sales.staged", with_data)) == FORBIDDEN
    tenant.grant(creator, "TABLE_WRITE_DATA", SALES)
    assert len(ok(creator.commit("sales.staged", with_data))["metadata"]["snapshots"]) == 1


def test_a_rename_needs_drop_here_and_create_there_and_may_not_widen_access(tenant):
    tenant.table()
    ok(tenant.owner.create_namespace("mine"))
    mine = {"namespace": ["mine"]}
    who = tenant.holder_of("TABLE_CREATE", on=mine)
    tenant.grant(who, "TABLE_READ_PROPERTIES", SALES)
    assert "TABLE_DROP" in message(who.rename("sales.orders", "mine.orders"))
    tenant.grant(who, "TABLE_DROP", SALES)
    assert "TABLE_CREATE" in message(who.rename("sales.orders", "sales.other"))

    tenant.grant(who, "TABLE_READ_DATA", mine)
    widening = who.rename("sales.orders", "mine.orders")
    assert refusal(widening) == FORBIDDEN
    assert "CATALOG_MANAGE_ACCESS" in message(widening)
    assert who.names_in("mine") == []
    tenant.grant(who, "TABLE_READ_DATA", on_table("sales.orders"))
    ok(who.rename("sales.orders", "mine.orders"))


def test_managing_access_to_a_namespace_stays_inside_it(tenant):
    tenant.table()
    steward = tenant.holder_of("CATALOG_MANAGE_ACCESS", on=SALES)
    outside = tenant.grant(tenant.principal(), "AUDIT_READ")

    def grant(on):
        return steward.api("POST", "/grants", {"role": "auditor", "privilege": "TABLE_READ_DATA", "on": on})

    inside = ok(grant(on_table("sales.orders")))
    assert ok(grant(on_table("sales.orders"))) == inside
    assert refusal(grant({})) == FORBIDDEN
    assert refusal(steward.api("DELETE", f"/grants/{outside}")) == FORBIDDEN
    assert refusal(steward.api("PUT", f"/roles/admin/principals/{steward.client_id}")) == FORBIDDEN
    assert len(ok(steward.api("GET", "/grants"))["grants"]) == 2
    ok(steward.api("DELETE", f"/grants/{inside['id']}"))


@pytest.mark.parametrize(
    ("fields", "expected", "cause"),
    [
        ({"privilege": "TABLE_READ_DATTA"}, BAD_REQUEST, 'did you mean "TABLE_READ_DATA"'),
        ({"privilege": "TENANT_MANAGE"}, BAD_REQUEST, "Unknown privilege"),
        ({"privilege": "AUDIT_READ", "on": SALES}, BAD_REQUEST, "cannot be granted on a namespace"),
        ({"on": None}, BAD_REQUEST, 'Missing field "on"'),
        ({"on": {"namespce": ["sales"]}}, BAD_REQUEST, 'did you mean "namespace"'),
        ({"on": {"namespace": ["absent"]}}, NO_NAMESPACE, "absent"),
        ({"group": "g"}, BAD_REQUEST, "exactly one"),
        ({"role": "absent"}, NOT_FOUND, "no role absent"),
    ],
)
def test_a_bad_grant_is_refused_with_the_cause(tenant, fields, expected, cause):
    before = tenant.ledger()
    response = tenant.owner.api("POST", "/grants", {"role": "reader", "privilege": "TABLE_DROP", "on": {}, **fields})
    assert refusal(response) == expected
    assert cause in message(response)
    assert tenant.ledger() == before


def test_a_principal_is_made_whole_or_not_at_all(tenant, owner):
    assert refusal(owner.api("POST", "/principals", {"name": "bot", "roles": ["reader", "absent"]})) == NOT_FOUND
    assert refusal(owner.api("POST", "/principals", {"name": "a:b"})) == BAD_REQUEST
    body = {"name": "bot", "roles": ["reader"], "kind": "agent", "attributes": {"region": "eu", "level": 3}}
    assert body.items() <= ok(owner.api("POST", "/principals", body)).items()
    assert refusal(owner.api("POST", "/principals", body)) == EXISTS


def test_the_admin_role_cannot_be_taken_apart(owner):
    grants = ok(owner.api("GET", "/grants"))["grants"]
    of_admin, of_reader = (next(grant for grant in grants if grant["role"] == role) for role in ("admin", "reader"))
    assert refusal(owner.api("DELETE", f"/grants/{of_admin['id']}")) == BAD_REQUEST
    assert refusal(owner.api("DELETE", "/roles/admin")) == BAD_REQUEST
    ok(owner.api("DELETE", f"/grants/{of_reader['id']}"))


def test_anyone_may_explain_their_own_access_and_only_managers_that_of_others(tenant):
    tenant.table()
    reader = tenant.principal(roles=["reader"])

    def explain(asker, about):
        return asker.api("POST", "/access/explain", {"principal": about, "on": on_table("sales.orders")})

    answer = ok(explain(reader, reader.client_id))
    assert answer == ok(explain(tenant.owner, reader.client_id))
    assert [line["privilege"] for line in answer["privileges"] if line["held"]] == [
        "TABLE_READ_PROPERTIES",
        "TABLE_READ_DATA",
    ]
    assert refusal(explain(reader, "owner")) == refusal(explain(reader, "nobody")) == FORBIDDEN


def test_principals_groups_roles_and_grants_survive_a_crash(own_server):
    server = own_server()
    tenant = server.tenant()
    tenant.table()
    ok(tenant.owner.api("POST", "/groups", {"name": "team", "roles": ["reader"]}))
    member = tenant.principal(groups=["team"], attributes={"a": [1]}, kind="service")
    revoked = tenant.principal()
    tenant.revoke(tenant.grant(revoked, "TABLE_READ_DATA"))
    tenant.configure(trash_seconds=60, replace_locations=True)

    def everything():
        return [
            ok(tenant.owner.api("GET", path))
            for path in ("", "/settings", "/principals", "/groups", "/roles", "/grants", "/tables")
        ]

    before = everything()
    server.crash_and_restart()
    assert everything() == before
    ok(member.load("sales.orders"))
    assert refusal(revoked.load("sales.orders")) == NO_TABLE
