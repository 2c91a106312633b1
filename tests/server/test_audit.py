"""The ledger and the access events."""

from harness.api import at_least, eventually, message, ok
from harness.payloads import set_properties
from harness.tenant import id_of


def test_every_change_is_one_entry_in_order_and_a_refusal_is_none(tenant, owner):
    start = len(tenant.ledger())
    table_id = id_of(tenant.table())
    ok(owner.commit("sales.orders", set_properties({"a": "b"})))
    assert not owner.create("sales.orders").ok
    ok(owner.rename("sales.orders", "sales.moved"))
    tenant.revoke(tenant.grant(owner, "TABLE_DROP", {"table": table_id}))
    ok(owner.drop("sales.moved"))

    entries = tenant.ledger()[start:]
    types = ["table.created", "table.committed", "table.renamed", "grant.created", "grant.revoked", "table.dropped"]
    assert [(entry["seq"], entry["type"]) for entry in entries] == list(enumerate(types, start + 1))
    assert {(entry["principal"], entry["object_id"]) for entry in entries} == {(owner.client_id, table_id)}
    assert len({entry["operation_id"] for entry in entries}) == len(entries)
    assert entries[2]["detail"] == {
        "namespace": ["sales"],
        "name": "moved",
        "from": {"namespace": ["sales"], "name": "orders"},
    }
    assert ok(owner.api("GET", "/ledger", params={"object_id": table_id}))["entries"] == entries


def test_every_listing_pages_to_the_same_items(tenant, owner):
    for number in range(5):
        tenant.table(f"sales.t{number}")
        tenant.principal()
    for path in ("ledger", "access-events", "principals", "roles", "grants", "tables"):
        key = {"ledger": "entries", "access-events": "events"}.get(path, path)
        whole = ok(owner.api("GET", f"/{path}"))[key]
        paged, page = [], {"next": ""}
        while page["next"] is not None and len(paged) < len(whole):
            page = ok(owner.api("GET", f"/{path}", params={"limit": 2, "after": page["next"]}))
            assert 0 < len(page[key]) <= 2
            paged += page[key]
        assert paged[: len(whole)] == whole
        assert len(whole) > 4


def test_equal_events_are_counted_and_a_cold_load_counts_once(own_server):
    tenant = own_server("--cache-bytes", "0").tenant()
    table_id = id_of(tenant.table())
    reader = tenant.principal(roles=["reader"])
    for _ in range(50):
        ok(reader.load("sales.orders"))
    assert not reader.drop("sales.orders").ok

    loads = tenant.events(principal=reader.client_id, action="table.load", object_id=table_id, outcome="allowed")
    assert sum(event["count"] for event in loads) == 50 > len(loads)
    [refused] = tenant.events(outcome="denied")
    assert (refused["action"], refused["object_id"], refused["missing_privilege"]) == (
        "table.drop",
        table_id,
        "TABLE_DROP",
    )


def test_events_reach_the_database_unasked_and_at_a_clean_stop(own_server):
    server = own_server()
    tenant = server.tenant()

    def stored():
        return server.sql("SELECT sum(last_seq) FROM access_counters")[0][0]

    ok(server.operator.request("GET", "/api/v1/access-events"))
    before = stored()
    ok(tenant.owner.api("GET"))
    eventually(stored, until=at_least(before + 1))

    tenant.owner.namespaces()
    server.stop()
    server.start()
    assert tenant.events(action="namespace.list", principal=tenant.owner.client_id)


def pages(caller, log, **query):
    found, after = [], 0
    while after is not None:
        page = ok(caller.api("GET", f"/{log}", params={"limit": 2, "after": after, **query}))
        found, after = found + page["entries" if log == "ledger" else "events"], page["next"]
    return found


def test_the_ledger_is_read_from_either_end_and_filtered(tenant, owner):
    ids = [id_of(tenant.table(f"sales.t{number}")) for number in range(3)]
    ok(owner.drop("sales.t1"))
    whole = tenant.ledger()
    then, last = whole[-3]["time"], whole[-1]["operation_id"]
    for query, keeps in [
        ({}, lambda entry: True),
        ({"type": "table."}, lambda entry: entry["object_id"] in ids),
        ({"type": "table"}, lambda entry: False),
        ({"type": "table.dropped"}, lambda entry: entry is whole[-1]),
        ({"object_id": ids[1], "principal": owner.client_id}, lambda entry: entry["object_id"] == ids[1]),
        ({"principal": "owner"}, lambda entry: entry["principal"] == owner.client_id),
        ({"principal": "admin"}, lambda entry: entry["principal"] == "admin"),
        ({"operation_id": last}, lambda entry: entry is whole[-1]),
        ({"since": then}, lambda entry: entry["time"] >= then),
        ({"until": then}, lambda entry: entry["time"] <= then),
        ({"until": then[:10]}, lambda entry: entry["time"][:10] <= then[:10]),
    ]:
        expected = list(filter(keeps, whole))
        assert pages(owner, "ledger", **query) == expected, query
        assert pages(owner, "ledger", order="desc", **query) == expected[::-1], query
    for query in ({"order": "up"}, {"since": "yesterday"}, {"until": "2030-01-31T10:00+02:00"}):
        assert next(iter(query)) in message(owner.api("GET", "/ledger", params=query))


def test_access_events_are_read_from_either_end_and_filtered(tenant, owner):
    reader = tenant.principal(roles=["reader"])
    for number in range(5):
        tenant.table(f"sales.t{number}")
        ok(reader.load(f"sales.t{number}"))
        assert not reader.drop(f"sales.t{number}").ok
        if number % 2:
            tenant.events()  # stores them, so that there are several batches
    denied = tenant.events(outcome="denied")
    assert len(denied) == 5
    assert pages(owner, "access-events", outcome="denied") == denied
    assert pages(owner, "access-events", outcome="denied", order="desc") == denied[::-1]
    numbers = [event["seq"] for event in pages(owner, "access-events", order="desc")]
    assert numbers == list(range(numbers[0], 0, -1))
    assert "allowed or denied" in message(owner.api("GET", "/access-events", params={"outcome": "no"}))
