"""One tenant in front of a whole upstream."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import (
    CONFLICT,
    FORBIDDEN,
    NO_TABLE,
    UNAVAILABLE,
    at_least,
    eventually,
    message,
    ok,
    refusal,
    succeeded,
)
from harness.background import await_next_second, restart
from harness.cutover import WAREHOUSE, Cutover, outlive_keys, snapshots_in
from harness.payloads import append, finish_staged, set_location, set_properties, snapshot_id
from harness.storage import ALLOWED, DENIED
from harness.tenant import id_of, identifier, ids_in, on_table, rows, space_path, table_path
from harness.upstream import CREDENTIAL, UPSTREAM_KEY, error


@pytest.mark.also_on_minio
def test_clients_read_and_write_and_the_upstream_keeps_the_pointer(upstream, fronted):
    upstream.table_with_rows("sales.eu.old")
    table = fronted.owner.catalog().load_table("sales.eu.old")
    table.append(rows(3))
    made = fronted.table_with_rows("sales.new", (7,))

    assert ids_in(table) == ids_in(upstream.catalog().load_table("sales.eu.old")) == [1, 2, 3]
    assert upstream.catalog().load_table("sales.new").metadata_location == made.metadata_location
    fronted.assert_stamped("sales.new", fronted.owner)
    assert upstream.metadata("sales.eu.old")["snapshots"][-1]["summary"]["carbon.principal"] == fronted.owner.client_id


def test_a_load_is_never_stale_and_the_shadow_lists_the_bypass(upstream, fronted, cutover):
    owner = fronted.owner
    ok(owner.commit("sales.orders", append(owner.metadata("sales.orders"))))
    assert cutover("shadow")["bypasses"] == []
    stale = append(owner.metadata("sales.orders"))
    ok(upstream.commit("sales.orders", bypass := append(upstream.metadata("sales.orders"))))

    assert owner.metadata("sales.orders")["current-snapshot-id"] == snapshot_id(bypass)
    assert refusal(owner.commit("sales.orders", stale)) == CONFLICT
    ok(upstream.commit("sales.orders", set_properties({"a": "b"})))
    assert [each["snapshot_ids"] for each in cutover("shadow")["bypasses"]] == [[str(snapshot_id(bypass))], []]
    assert "Changes that did not pass Carbon: 2" in cutover.run("shadow").stdout


def test_carbon_decides_and_the_upstream_hears_nothing_of_a_refusal(upstream, gateway, fronted):
    upstream.table("sales.invoices")
    reader = fronted.holder_of("TABLE_READ_DATA", on=on_table("sales.orders"))
    before = gateway.changes()

    assert fronted.owner.names_in("sales") == ["invoices", "orders"]
    assert reader.names_in("sales") == ["orders"]
    assert refusal(reader.load("sales.invoices")) == NO_TABLE
    assert refusal(reader.commit("sales.orders", append(reader.metadata("sales.orders")))) == FORBIDDEN
    assert refusal(reader.drop("sales.orders")) == refusal(reader.create("sales.mine")) == FORBIDDEN
    assert gateway.changes() == before


def test_no_secret_of_the_upstream_is_shown(server, gateway, fronted):
    owner = fronted.owner
    answers = [
        owner.load("sales.orders"),
        owner.create("sales.new"),
        owner.commit("sales.orders", set_properties({"a": "b"})),
        owner.rest("GET", table_path("sales.orders") + "/credentials"),
        fronted.operator.api("GET"),
    ]
    shown = repr([*map(ok, answers), fronted.ledger(), server.logged(), server.sql("SELECT * FROM tenants")])
    assert gateway.url in shown
    assert not any(secret in shown for secret in (UPSTREAM_KEY, CREDENTIAL.partition(":")[2], gateway.token))


def test_a_location_outside_the_authorized_paths_is_refused(upstream, fronted):
    upstream.table("sales.outside", location="s3://lakehouse/elsewhere/t")
    assert "s3://lakehouse/elsewhere/t" in message(refused := fronted.owner.load("sales.outside"))
    assert refusal(refused) == FORBIDDEN

    ok(upstream.commit("sales.orders", set_location(f"{WAREHOUSE}/moved")))
    assert fronted.owner.metadata("sales.orders")["location"] == f"{WAREHOUSE}/moved"
    ok(upstream.commit("sales.orders", set_location("s3://lakehouse/elsewhere/u")))
    assert refusal(fronted.owner.load("sales.orders")) == FORBIDDEN


def test_names_and_namespaces_change_on_both_sides(upstream, gateway, fronted):
    owner, table_id = fronted.owner, id_of(ok(fronted.owner.load("sales.orders")))
    ok(owner.create_namespace("sales.eu", properties={"a": "1"}))
    ok(owner.rest("POST", space_path("sales.eu") + "/properties", {"updates": {"b": "2"}, "removals": ["a"]}))
    ok(owner.rename("sales.orders", "sales.eu.deals"))
    ok(owner.create_view("sales.v"))

    properties = ok(upstream.rest("GET", space_path("sales.eu")))["properties"]
    assert (properties["b"], "a" in properties) == ("2", False)
    assert (upstream.names_in("sales.eu"), upstream.names_in("sales", "views")) == (["deals"], ["v"])
    ok(upstream.rename("sales.eu.deals", "sales.again"))
    assert id_of(ok(owner.load("sales.again"))) == table_id
    assert owner.names_in("sales.eu") == []

    ok(owner.drop("sales.again", purge=True))
    ok(owner.rest("DELETE", space_path("sales.eu")))
    assert (upstream.names_in("sales"), upstream.namespaces(["sales"])) == ([], [])
    assert not any("purgeRequested=true" in line for line in gateway.seen)


def test_a_name_that_the_upstream_would_split_is_refused(upstream, fronted):
    assert "several levels" in message(fronted.owner.create_namespace(["sales.eu"]))
    assert upstream.namespaces(["sales"]) == []
    ok(fronted.owner.create(["sales", "a.b c+é"]))
    assert upstream.names_in("sales") == ["a.b c+é", "orders"]


def test_a_staged_create_and_a_transaction_are_forwarded(upstream, fronted):
    owner = fronted.owner
    staged = fronted.table("sales.staged", staged=True)["metadata"]
    assert upstream.names_in("sales") == ["orders"]
    ok(owner.commit("sales.staged", finish_staged(staged)))
    commits = {name: append(owner.metadata(name)) for name in ("sales.orders", "sales.staged")}
    changes = [{"identifier": identifier(name), **commit} for name, commit in commits.items()]
    ok(owner.rest("POST", "/transactions/commit", {"table-changes": changes}))

    for name, commit in commits.items():
        assert snapshots_in(upstream.metadata(name)) == {snapshot_id(commit)}
        fronted.assert_stamped(name, owner)


def test_a_table_that_is_replaced_at_the_upstream_opens_to_no_old_grant_or_key(server, upstream, fronted):
    reader = fronted.holder_of("TABLE_READ_DATA", on=on_table("sales.orders"))
    ok(reader.load("sales.orders"))
    ok(upstream.drop("sales.orders"))
    new = upstream.table("sales.orders")["metadata"]
    assert refusal(reader.load("sales.orders")) == NO_TABLE
    assert "storage key has expired" in message(fronted.owner.load("sales.orders"))
    outlive_keys(server)
    eventually(lambda: fronted.owner.load("sales.orders"), until=succeeded)
    assert refusal(reader.load("sales.orders")) == NO_TABLE
    assert fronted.owner.metadata("sales.orders")["table-uuid"] == new["table-uuid"]


@pytest.mark.parametrize("how", ["commit", "create"])
def test_a_snapshot_that_names_another_place_does_not_widen_the_key(upstream, fronted, how):
    secret, owner = upstream.table_with_rows("hr.pay"), fronted.owner
    name = "sales.orders" if how == "commit" else "sales.new"
    metadata = owner.metadata(name) if how == "commit" else fronted.table(name, staged=True)["metadata"]
    commit = append({**metadata, "location": secret.location()})
    if how == "create":
        made = finish_staged(metadata)
        commit = {**made, "updates": made["updates"] + commit["updates"]}
    ok(owner.commit(name, commit))
    assert owner.key(name).get(secret.metadata_location) == DENIED
    assert owner.key("hr.pay").get(secret.metadata_location) == ALLOWED


def test_a_purge_spares_a_table_that_the_upstream_has_since_put_there(server, upstream, fronted, cutover):
    upstream.table("sales.doomed")
    cutover("front")
    ids = [id_of(ok(fronted.owner.load(name))) for name in ("sales.orders", "sales.doomed")]
    for name in ("sales.orders", "sales.doomed"):
        ok(fronted.owner.drop(name, purge=True))
    await_next_second()
    new = upstream.table_with_rows("sales.orders")
    for each in ids:
        ok(fronted.owner.api("POST", f"/tables/{each}/purge"))
    eventually(
        lambda: {each["type"] for each in fronted.ledger()}, until={"table.purge-withheld", "table.purged"}.issubset
    )
    assert (ids_in(new), server.files(f"{WAREHOUSE}/sales/doomed")) == ([1, 2], {})


def test_a_token_that_has_run_out_is_renewed(upstream, gateway, fronted):
    before = list(gateway.tokens_given)
    ok(fronted.owner.commit("sales.orders", set_properties({"a": "1"})))
    assert gateway.tokens_given == before
    gateway.token = "another"
    ok(fronted.owner.commit("sales.orders", set_properties({"a": "2"})))
    assert gateway.tokens_given == [*before, "another"]
    assert upstream.metadata("sales.orders")["properties"]["a"] == "2"


def test_only_an_operator_names_an_upstream_and_only_at_an_allowed_host(server, gateway, tenant):
    body = {"uri": gateway.url, "credential": CREDENTIAL}
    assert refusal(tenant.owner.api("PATCH", "/upstream", body)) == FORBIDDEN
    assert "--add-host" in Cutover(server, server.tenant()).refused("front", "--upstream", gateway.url)
    assert gateway.seen == []
    ok(tenant.operator.api("PATCH", "/upstream", body))
    assert refusal(tenant.owner.api("POST", "/cutover/browse", {})) == FORBIDDEN
    assert "give it again" in message(tenant.operator.api("PATCH", "/upstream", {"uri": gateway.url + "2"}))


@pytest.mark.parametrize("how", ["stopped", "failing"])
def test_an_upstream_that_is_down_is_named_and_others_are_left_alone(server, gateway, fronted, cutover, how):
    other, commit = server.tenant(), append(fronted.owner.metadata("sales.orders"))
    gateway.stop() if how == "stopped" else gateway.on("", lambda _: error(503, "Down", "For maintenance"))

    for answer in (fronted.owner.load("sales.orders"), fronted.owner.commit("sales.orders", commit)):
        assert refusal(answer) == UNAVAILABLE
        assert f"upstream catalog at {gateway.url}" in message(answer)
    assert gateway.url in cutover.refused("apply")
    assert ids_in(other.table_with_rows()) == [1, 2]
    assert fronted.ledger(type="table.vanished") == []


def test_an_upstream_that_hangs_does_not_use_up_the_server(server, gateway, fronted):
    other, release, before = server.tenant(), threading.Event(), len(gateway.seen)
    gateway.on("", lambda request: release.wait(60) and request.send())
    with ThreadPoolExecutor(100) as pool:
        loads = [pool.submit(fronted.owner.load, "sales.orders") for _ in range(100)]
        eventually(lambda: len(gateway.seen), until=at_least(before + 10))
        assert ids_in(other.table_with_rows()) == [1, 2]
        assert not all(load.done() for load in loads)
        release.set()
    assert {load.result().status_code for load in loads} <= {200, 503}
    ok(fronted.owner.load("sales.orders"))


def test_an_upstream_that_has_stopped_answering_is_tried_by_one_request_at_a_time(server, gateway, fronted):
    restart(server, "--upstream-timeout-seconds", "2")
    eventually(lambda: fronted.owner.load("sales.orders"), until=succeeded)
    release = threading.Event()
    gateway.on("", lambda request: release.wait(60) and request.send())
    assert refusal(fronted.owner.load("sales.orders")) == UNAVAILABLE
    with ThreadPoolExecutor(8) as pool:
        said = [message(each) for each in pool.map(fronted.owner.load, ["sales.orders"] * 8)]
    assert any("has stopped answering" in each for each in said)
    release.set()
    eventually(lambda: fronted.owner.load("sales.orders"), until=succeeded)


def test_a_front_can_be_taken_away_again(upstream, fronted, cutover):
    assert "cutover forget" in cutover.refused("detach", "--yes")
    assert "--yes" in cutover.refused("forget", "--all")
    assert cutover("forget", "--all", "--yes")["forgotten"] == 1
    cutover("detach", "--yes")
    assert (fronted.owner.names_in("sales"), upstream.names_in("sales")) == ([], ["orders"])
