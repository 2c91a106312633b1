"""Namespaces, and how names travel in URLs."""

import uuid

from harness.api import BAD_REQUEST, EXISTS, NO_NAMESPACE, NO_TABLE, message, ok, refusal
from harness.payloads import set_properties
from harness.tenant import id_of, table_path


def test_nested_namespaces_list_level_by_level_and_drop_from_the_inside(tenant, owner):
    made = ok(owner.create_namespace("a.b.c", properties={"team": "x"}))
    assert made == ok(owner.rest("GET", "/namespaces/a%1fb%1Fc"))
    assert made == {"namespace": ["a", "b", "c"], "properties": {"team": "x", "location": tenant.root}}
    assert (owner.namespaces(), owner.namespaces(["a"])) == ([["a"], ["sales"]], [["a", "b"]])
    assert message(owner.create_namespace("a.b")) == "Namespace already exists: a.b"
    assert refusal(owner.rest("GET", "/namespaces?parent=absent")) == NO_NAMESPACE

    assert refusal(owner.rest("DELETE", "/namespaces/a%1Fb")) == (409, "NamespaceNotEmptyException")
    ok(owner.rest("DELETE", "/namespaces/a%1Fb%1Fc"))
    ok(owner.rest("DELETE", "/namespaces/a%1Fb"))
    assert owner.rest("HEAD", "/namespaces/a").status_code == 204
    assert message(owner.rest("GET", "/namespaces/a%1Fb")) == "Namespace does not exist: a.b"


def test_namespace_properties(owner):
    path = "/namespaces/sales/properties"
    ok(owner.rest("POST", path, {"updates": {"a": "1", "b": "2"}}))
    answer = ok(owner.rest("POST", path, {"updates": {"c": "3"}, "removals": ["a", "z"]}))
    assert answer == {"updated": ["c"], "removed": ["a"], "missing": ["z"]}
    assert refusal(owner.rest("POST", path, {"updates": {"b": "9"}, "removals": ["b"]})) == (
        422,
        "UnprocessableEntityException",
    )
    assert {"b": "2", "c": "3"}.items() < ok(owner.rest("GET", "/namespaces/sales"))["properties"].items()


def test_a_namespace_made_again_has_none_of_the_old_grants(tenant, owner):
    who = tenant.holder_of("TABLE_READ_DATA", on={"namespace": ["sales"]})
    assert who.namespaces() == [["sales"]]
    ok(owner.rest("DELETE", "/namespaces/sales"))
    ok(owner.create_namespace("sales"))
    assert who.namespaces() == []


def test_names_are_compared_exactly(tenant, owner):
    ids = {id_of(tenant.table(("sales", name))) for name in ("orders", "Orders", "é", "e\u0301")}
    assert len(ids) == 4
    assert refusal(owner.load("SALES.orders")) == NO_TABLE


def test_a_plus_is_a_space_unless_only_the_plus_exists(tenant, owner):
    plus = id_of(tenant.table(("sales", "a+b")))
    assert id_of(ok(owner.rest("GET", "/namespaces/sales/tables/a+b"))) == plus
    space = id_of(tenant.table(("sales", "a b")))
    assert id_of(ok(owner.rest("GET", "/namespaces/sales/tables/a+b"))) == space
    assert id_of(ok(owner.rest("GET", "/namespaces/sales/tables/a%2Bb"))) == plus


def test_doubled_and_trailing_slashes_are_tolerated(tenant, owner):
    tenant.table()
    assert id_of(ok(owner.rest("GET", "//namespaces//sales/tables/orders/"))) == id_of(ok(owner.load("sales.orders")))


def test_a_table_in_a_missing_namespace_is_a_missing_table(tenant, owner):
    tenant.table()
    assert refusal(owner.load("sales.orders.snapshots")) == NO_TABLE
    assert refusal(owner.create("absent.orders")) == NO_NAMESPACE


def test_rename_conflicts(tenant, owner):
    tenant.table()
    tenant.table("sales.taken")
    taken = owner.rename("sales.orders", "sales.taken")
    assert refusal(taken) == EXISTS
    assert message(taken) == "Cannot rename sales.orders to sales.taken. Table already exists"
    assert refusal(owner.rename("sales.orders", "absent.orders")) == NO_NAMESPACE
    assert refusal(owner.rename("sales.absent", "sales.new")) == NO_TABLE
    assert owner.names_in("sales") == ["orders", "taken"]


def test_an_id_works_wherever_a_name_does(tenant, owner):
    table_id = id_of(tenant.table())
    ok(owner.create_namespace("other"))
    for namespace in (["sales"], ["other"], ["dev", tenant.prefix], [f"dev.{tenant.prefix}"]):
        name = [*namespace, table_id]
        assert id_of(ok(owner.load(name))) == table_id
        assert owner.rest("HEAD", table_path(name)).status_code == 204
        ok(owner.commit(name, set_properties({"through": namespace[0]})))
        assert owner.metadata("sales.orders")["properties"]["through"] == namespace[0]
    assert refusal(owner.load(["absent", table_id])) == NO_TABLE

    reader = tenant.holder_of("TABLE_READ_DATA", on={"table": table_id})
    ok(owner.rename(["other", table_id], "other.moved"))
    assert reader.catalog().load_table(("dev", tenant.prefix, table_id)).location().endswith(table_id)
    assert refusal(tenant.principal().load(["dev", tenant.prefix, table_id])) == NO_TABLE
    ok(owner.drop(["sales", table_id]))
    assert owner.names_in("other") == []


def test_creating_under_an_unused_id_adopts_it(tenant, owner):
    wanted = f"ds_{uuid.uuid4().hex}"
    table = tenant.table(["dev", tenant.prefix, wanted])
    assert (id_of(table), table["metadata"]["location"]) == (wanted, f"{tenant.root}/{wanted}")
    ok(owner.rename(["sales", wanted], "sales.orders"))
    assert refusal(owner.create(["sales", wanted])) == EXISTS
    assert refusal(owner.rename("sales.orders", ["sales", f"ds_{uuid.uuid4().hex}"])) == BAD_REQUEST
    ok(owner.drop("sales.orders"))
    assert refusal(owner.create(["sales", wanted])) == EXISTS


def test_the_tenants_and_a_namespaces_ids_cannot_be_adopted(tenant, owner):
    namespace_id = tenant.ledger(type="namespace.created")[0]["object_id"]
    for digits in ("0" * 32, namespace_id.removeprefix("ns_")):
        assert refusal(owner.create(["sales", f"ds_{digits}"])) == EXISTS
    assert tenant.server.files(tenant.root) == {}


def test_a_plus_never_leads_a_change_to_the_wrong_table(tenant, owner):
    for name in ("a b", "a+b"):
        tenant.table(("sales", name))
    path, java = "/namespaces/sales/tables/a+b", {"X-Client-Version": "Apache Iceberg 1.11.0"}
    assert refusal(owner.rest("DELETE", path)) == BAD_REQUEST
    ok(owner.rest("DELETE", path, headers=java))
    assert refusal(owner.rest("DELETE", path, headers=java)) == NO_TABLE
    assert owner.names_in("sales") == ["a+b"]
    ok(owner.rest("DELETE", path))


def test_both_spellings_of_the_opaque_namespace_are_one(tenant, owner):
    dotted, nested = [f"dev.{tenant.prefix}"], ["dev", tenant.prefix]
    tenant.table([*dotted, "orders"])
    assert refusal(owner.create([*nested, "orders"])) == refusal(owner.create_namespace(dotted)) == EXISTS
    assert owner.names_in(dotted) == owner.names_in(nested) == ["orders"]
    assert owner.namespaces() == [["dev"], ["sales"]]
