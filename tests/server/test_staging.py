"""A staged create reserves an id and a location, for its own principal and for a time."""

import uuid

import pytest
from harness.api import BAD_REQUEST, CONFLICT, EXISTS, FORBIDDEN, NO_TABLE, eventually, message, ok, refusal
from harness.background import DAY_SECONDS, age_tables, await_jobs
from harness.payloads import append, finish_staged
from harness.storage import ALLOWED, Key
from harness.tenant import id_of, table_path


def test_staging_takes_no_name_and_the_first_commit_wins(tenant, owner):
    first, second = (tenant.table(staged=True) for _ in range(2))
    assert "metadata-location" not in first
    assert (owner.names_in("sales"), tenant.server.files(tenant.root)) == ([], {})
    assert refusal(owner.load(["sales", id_of(first)])) == NO_TABLE

    ok(owner.commit("sales.orders", finish_staged(second["metadata"])))
    lost = owner.commit("sales.orders", finish_staged(first["metadata"]))
    assert refusal(lost) == CONFLICT
    assert message(lost) == "Requirement failed: table already exists"
    assert id_of(ok(owner.load("sales.orders"))) == id_of(second)
    assert refusal(owner.create("sales.orders", staged=True)) == EXISTS


def test_only_the_principal_that_staged_can_refresh_or_commit(tenant):
    stager, other = (tenant.principal(roles=["editor"]) for _ in range(2))
    staged = ok(stager.create("sales.orders", staged=True))
    for name in ("orders", id_of(staged)):
        path = table_path(["sales", name]) + "/credentials"
        assert refusal(other.rest("GET", path)) == NO_TABLE
        [entry] = ok(stager.rest("GET", path))["storage-credentials"]
        assert Key.of(entry["config"]).put(entry["prefix"] + "data/x") == ALLOWED
    assert refusal(other.commit("sales.orders", finish_staged(staged["metadata"]))) == FORBIDDEN
    assert refusal(other.create("sales.mine", location=staged["metadata"]["location"])) == BAD_REQUEST
    ok(stager.commit("sales.orders", finish_staged(staged["metadata"])))


def test_a_failed_attempt_at_a_location_does_not_block_the_next(tenant):
    location = f"{tenant.root}/orders"
    failed = tenant.table(staged=True, location=location)
    assert Key.of(failed["config"]).put(f"{location}/data/x") == ALLOWED
    again = tenant.table(staged=True, location=location)
    assert ok(tenant.owner.commit("sales.orders", finish_staged(again["metadata"])))["metadata"]["location"] == location


def test_an_abandoned_reservation_expires_with_its_files_and_a_refreshed_one_lives(own_server):
    tenant = own_server().tenant()
    kept, abandoned = (tenant.table(name, staged=True) for name in ("sales.kept", "sales.abandoned"))
    location = abandoned["metadata"]["location"]
    assert Key.of(abandoned["config"]).put(f"{location}/data/x") == ALLOWED

    age_tables(tenant.server, DAY_SECONDS // 2)
    ok(tenant.owner.rest("GET", table_path("sales.kept") + "/credentials"))
    age_tables(tenant.server, DAY_SECONDS // 2)
    eventually(lambda: tenant.ledger(type="table.purged", object_id=id_of(abandoned)))
    await_jobs(tenant.server, "expiry", "purge")
    assert tenant.server.files(location) == {}
    late = tenant.owner.commit("sales.abandoned", finish_staged(abandoned["metadata"]))
    assert refusal(late) == BAD_REQUEST
    assert "has expired" in message(late)
    ok(tenant.owner.commit("sales.kept", finish_staged(kept["metadata"])))


@pytest.mark.parametrize("place", ["adopted id", "replaced location"])
def test_a_commit_after_its_reservation_has_expired_is_refused_whatever_it_is_named(own_server, place):
    tenant = own_server("--reservation-seconds", "1", "--key-seconds", "1").tenant()
    tenant.configure(replace_locations=True)
    name = ["sales", f"ds_{uuid.uuid4().hex}" if place == "adopted id" else "orders"]
    fields = {} if place == "adopted id" else {"location": f"{tenant.root}/chosen"}
    metadata = tenant.table(name, staged=True, **fields)["metadata"]
    eventually(lambda: tenant.server.sql("SELECT stage FROM tables"), equals=[])
    late = tenant.owner.commit(name, finish_staged(metadata, *append(metadata)["updates"]))
    assert refusal(late) == BAD_REQUEST
    assert "has expired" in message(late)
    tenant.table(name, **fields)
