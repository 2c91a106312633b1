"""Several tables in one commit, and requests that carry an Idempotency-Key."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import BAD_REQUEST, CONFLICT, EXISTS, FORBIDDEN, NO_TABLE, UNKNOWN_OUTCOME, VEND, message, ok, refusal
from harness.payloads import SCHEMA, append, finish_staged, set_properties, updates, view_version
from harness.tenant import id_of, identifier, on_table, table_path


def transact(who, commits, **options):
    changes = [{"identifier": identifier(name), **commit} for name, commit in commits]
    return who.rest("POST", "/transactions/commit", {"table-changes": changes}, **options)


def fresh_key():
    return {"Idempotency-Key": str(uuid.uuid4()), **VEND}


def test_a_transaction_lands_whole_under_one_operation_and_only_once(tenant, owner):
    commits = [(name, append(tenant.table(name)["metadata"])) for name in ("sales.a", "sales.b")]
    commits.append(("sales.c", finish_staged(tenant.table("sales.c", staged=True)["metadata"])))
    start = len(tenant.ledger())
    for _ in range(2):
        assert transact(owner, commits).status_code == 204
    entries = tenant.ledger()[start:]
    assert [entry["detail"]["name"] for entry in entries] == ["a", "b", "c"]
    assert len({entry["operation_id"] for entry in entries}) == 1
    tenant.assert_stamped("sales.a", owner)
    tenant.assert_stamped("sales.b", owner)


def test_one_bad_part_refuses_the_whole_transaction(tenant):
    first, second = tenant.table("sales.a"), tenant.table("sales.b")
    tenant.table("sales.closed")
    who = tenant.principal(roles=["reader"])
    for name in ("sales.a", "sales.b"):
        tenant.grant(who, "TABLE_WRITE_DATA", on_table(name))
    good, change = ("sales.a", append(first["metadata"])), set_properties({"a": "b"})
    before = tenant.ledger(), tenant.server.files(tenant.root)
    for bad, expected in [
        (("sales.b", {"requirements": [{"type": "assert-current-schema-id", "current-schema-id": 5}]}), CONFLICT),
        (("sales.b", updates({"action": "set-current-schema", "schema-id": 5})), BAD_REQUEST),
        (("sales.closed", change), FORBIDDEN),
        (("sales.absent", change), NO_TABLE),
        ((["sales", id_of(first)], change), BAD_REQUEST),
    ]:
        assert refusal(transact(who, [good, bad])) == expected
        assert (tenant.ledger(), tenant.server.files(tenant.root)) == before
    ok(transact(who, [good, ("sales.b", append(second["metadata"]))]))


def test_a_transaction_holds_at_most_a_hundred_tables(tenant, owner):
    commits = [(f"sales.t{number}", set_properties({"a": "b"})) for number in range(101)]
    for name, _ in commits:
        tenant.table(name, headers=None)
    assert "max_transaction_tables is 100" in message(transact(owner, commits))
    ok(transact(owner, commits[:100]))
    assert len(tenant.ledger(type="table.committed")) == 100


def test_transactions_that_name_tables_in_opposite_orders_never_mix(tenant, owner):
    names = ["sales.a", "sales.b", "sales.c"]
    for name in names:
        tenant.table(name)

    def write(number):
        ok(
            transact(
                owner, [(name, set_properties({"last": str(number)})) for name in names[:: 1 if number % 2 else -1]]
            )
        )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(40)))
    orders = [
        [e["operation_id"] for e in tenant.ledger(type="table.committed") if e["detail"]["name"] == n] for n in "abc"
    ]
    assert orders[0] == orders[1] == orders[2]
    assert len(orders[0]) == 40


TABLES, ORDERS, RECENT = "/namespaces/sales/tables", table_path("sales.orders"), table_path("sales.recent", "views")
ONCE = {
    "requirements": [{"type": "assert-current-schema-id", "current-schema-id": 0}],
    "updates": [
        {"action": "add-schema", "schema": {"type": "struct", "fields": [{**SCHEMA["fields"][0], "name": "renamed"}]}},
        {"action": "set-current-schema", "schema-id": -1},
    ],
}
CHANGES = {
    "create namespace": ("POST", "/namespaces", {"namespace": ["new"]}),
    "alter namespace": ("POST", "/namespaces/empty/properties", {"removals": ["a"]}),
    "drop namespace": ("DELETE", "/namespaces/empty", None),
    "create": ("POST", TABLES, {"name": "new", "schema": SCHEMA}),
    "stage": ("POST", TABLES, {"name": "new", "schema": SCHEMA, "stage-create": True}),
    "commit": ("POST", ORDERS, ONCE),
    "transaction": (
        "POST",
        "/transactions/commit",
        {"table-changes": [{"identifier": identifier("sales.orders"), **ONCE}]},
    ),
    "rename": (
        "POST",
        "/tables/rename",
        {"source": identifier("sales.orders"), "destination": identifier("sales.new")},
    ),
    "unregister": ("POST", ORDERS + "/unregister", None),
    "drop": ("DELETE", ORDERS, None),
    "create view": (
        "POST",
        "/namespaces/sales/views",
        {"name": "new", "schema": SCHEMA, "view-version": view_version(a="b")},
    ),
    "drop view": ("DELETE", RECENT, None),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_request_with_a_key_runs_once_however_often_it_is_sent(tenant, owner, change):
    tenant.table()
    ok(owner.create_view("sales.recent"))
    ok(owner.create_namespace("empty", properties={"a": "b"}))
    start, key = len(tenant.ledger()), fresh_key()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: ok(owner.rest(*CHANGES[change], headers=key)), range(4)))
    assert answers == [answers[0]] * 4
    assert len(tenant.ledger()) == start + 1


def test_a_key_is_bound_to_its_caller_and_its_request(tenant, owner):
    key = fresh_key()
    ok(owner.create("sales.orders", headers=key))
    assert refusal(tenant.principal(roles=["editor"]).create("sales.orders", headers=key)) == EXISTS
    for response in (owner.create("sales.other", headers=key), owner.drop("sales.orders", headers=key)):
        assert refusal(response) == BAD_REQUEST
        assert "was used for another request" in message(response)
    assert owner.names_in("sales") == ["orders"]


def test_a_refusal_and_a_commit_that_changed_nothing_are_final_too(tenant, owner):
    drop, set_again = fresh_key(), fresh_key()
    assert refusal(owner.drop("sales.orders", headers=drop)) == NO_TABLE
    tenant.table(properties={"a": "old"})
    assert refusal(owner.drop("sales.orders", headers=drop)) == NO_TABLE

    ok(owner.commit("sales.orders", set_properties({"a": "old"}), headers=set_again))
    ok(owner.commit("sales.orders", set_properties({"a": "new"})))
    assert (
        ok(owner.commit("sales.orders", set_properties({"a": "old"}), headers=set_again))["metadata"]["properties"]["a"]
        == "new"
    )


def test_a_replay_outlives_a_crash_and_gives_only_what_the_caller_may_have_now(own_server):
    server = own_server()
    tenant = server.tenant()
    who, key = tenant.principal(), fresh_key()
    create, write = (tenant.grant(who, privilege) for privilege in ("TABLE_CREATE", "TABLE_WRITE_DATA"))
    assert ok(who.create("sales.orders", headers=key))["storage-credentials"]
    server.crash_and_restart()
    tenant.revoke(write)
    assert "storage-credentials" not in ok(who.create("sales.orders", headers=key))
    tenant.revoke(create)
    assert refusal(who.create("sales.orders", headers=key)) == UNKNOWN_OUTCOME
